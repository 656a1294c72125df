"""Tools for plugin authors: descriptions of what plugins offer, and new plugin packages."""
