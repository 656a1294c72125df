"""Every acceptable translation of a sentence.

The public names are listed in `__init__.pyi` and imported on first use, so that a command pays
only for what it runs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
