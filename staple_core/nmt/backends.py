"""The back ends that ship."""
