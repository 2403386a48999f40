"""`python -m tests.evaluation [NAME...]`"""

import importlib
import pkgutil
import sys

from tests import evaluation
from thermowatch.cli.output import print_report

every_name = [module.name for module in pkgutil.iter_modules(evaluation.__path__) if not module.name.startswith("_")]
for name in sys.argv[1:] or every_name:
    print_report(importlib.import_module(f"tests.evaluation.{name}").report())
