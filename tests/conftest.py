import importlib
import os
import pkgutil

import pytest
from hypothesis import settings

import thermowatch

# Tests run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", max_examples=3000, deadline=None, database=None)  # for --hypothesis-profile
settings.load_profile("seeded")

# Hypothesis draws on the constants of whatever modules are loaded. With all of them loaded, a test's examples do not
# depend on which tests ran before it.
for module in pkgutil.walk_packages(thermowatch.__path__, "thermowatch."):
    importlib.import_module(module.name)


@pytest.fixture
def toy(monkeypatch):
    from tests.support.toy import register_toy

    register_toy(monkeypatch)
