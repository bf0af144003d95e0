"""Analyses of birth–death chains of symbolic or infinite size, under the names of the public functions.

They are listed in ``__init__.pyi``. Each is imported on first use, so that finite chains never load them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
