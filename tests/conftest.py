import gc
import importlib
import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", max_examples=50, derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", max_examples=3000, deadline=None, database=None)  # for --hypothesis-profile
settings.load_profile("seeded")

# Tests hold long lists of rows and results, and by default up to a fifth of their time goes on looking for cycles.
gc.set_threshold(1_000_000)
# Tests run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collectstart():
    """Hypothesis draws on the constants of whatever modules are loaded. With all of them loaded, a test's examples do
    not depend on which tests ran before it. The process that only hands tests to workers never comes here."""
    importlib.import_module("tests.support.preloaded")


@pytest.fixture
def toy(monkeypatch):
    from tests.support.toy import register_toy

    register_toy(monkeypatch)
