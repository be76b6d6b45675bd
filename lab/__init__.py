"""A lab for robot swarms that must communicate."""

import lazy_loader

# Every robot process imports this file, so each name in __init__.pyi loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("parallel_env")  # `import *` must work without the pettingzoo extra
