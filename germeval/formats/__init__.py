"""Documents and taxonomies in, and predictions out, in every format.

Other packages import only the names in `__init__.pyi`. Each is loaded when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
