"""`python -m pretrain [KIND...]`"""

import importlib
import pkgutil
import sys

import pretrain

every_kind = [module.name for module in pkgutil.iter_modules(pretrain.__path__) if not module.name.startswith("_")]
for kind in sys.argv[1:] or every_kind:
    importlib.import_module(f"pretrain.{kind}").build()
