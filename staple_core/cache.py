"""Where results that can be made again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`$STAPLE_CACHE`, or else the user's cache folder. It may not exist, and may be deleted."""
    if chosen := os.environ.get("STAPLE_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("staple")
