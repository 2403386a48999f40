"""Importing this loads the whole product, and what it loads only at the first unit and the first kernel."""

import gc
import importlib
import pkgutil

import thermowatch


def _load():
    for module in pkgutil.walk_packages(thermowatch.__path__, "thermowatch."):
        importlib.import_module(module.name)
    from thermowatch.engine.units import is_unit
    from thermowatch.physics.moist_air import wet_bulb_c

    is_unit("m")
    wet_bulb_c(20.0, 0.01, 101_325.0)


gc.disable()  # all of it lives for ever, so a collection would find nothing, now or later
_load()
gc.freeze()
gc.enable()
