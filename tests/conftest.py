import os

import pytest
from hypothesis import settings

# Tests run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def toy(monkeypatch):
    from tests.support.toy import register_toy

    register_toy(monkeypatch)
