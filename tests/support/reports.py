"""Printing the reports of a package's modules: those named on the command line, or all."""

import importlib
import pkgutil
import sys

from thermowatch.cli.output import print_report


def print_reports(package):
    every_name = [module.name for module in pkgutil.iter_modules(package.__path__) if not module.name.startswith("_")]
    for name in sys.argv[1:] or every_name:
        print_report(importlib.import_module(f"{package.__name__}.{name}").report())
