"""Kernels in a package of their own, run by a new process each time, as after an upgrade."""

import os
import subprocess
import sys

HEAD = "from thermowatch.physics.compiled import kernel\n"


def run(folder, constant, **variables):
    package = folder / "own"
    package.mkdir(exist_ok=True)
    (package / "inner.py").write_text(f"{HEAD}@kernel\ndef inner(): return {constant}\n")
    if not (package / "outer.py").exists():
        (package / "outer.py").write_text(f"{HEAD}from own.inner import inner\n@kernel\ndef outer(): return inner()\n")
        (package / "__pycache__").touch()  # as in an installed copy, nothing can be kept beside the code
    code = "from own.outer import outer; print(outer(), outer.stats.cache_hits.total())"
    environment = {name: text for name, text in os.environ.items() if "CACHE" not in name} | variables
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_kernel_is_kept_until_one_that_it_calls_changes(tmp_path):
    runs = [run(tmp_path, constant, HOME=str(tmp_path)) for constant in (1, 1, 2)]
    assert runs == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_user_with_no_home_can_run_kernels(tmp_path):
    (tmp_path / "no folder").touch()
    assert run(tmp_path, 1, HOME=str(tmp_path / "no folder")) == ["1", "0"]
