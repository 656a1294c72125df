"""The plugins that ship with staple. They use only what a third party's can."""
