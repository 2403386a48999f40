import os
import subprocess
import sys

START = """
import numba.core.event
from thermowatch.engine.kinds import load_kind
from thermowatch.service.kernels import warm_up

with numba.core.event.install_recorder("numba:compile") as compiled:
    warm_up([load_kind("exchanger")])
print(len(compiled.buffer))
"""


def test_a_first_start_fills_the_cache_without_compiling_in_the_service(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", START], env=env, capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == "0" and any(tmp_path.rglob("*.nbc"))
