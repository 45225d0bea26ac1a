"""Files texts under a taxonomy, with probabilities that can be trusted.

The public names stand in `__init__.pyi`. Each is imported when it is first used, so that the command
starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
