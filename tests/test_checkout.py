"""A checkout made with Git's Windows defaults."""

import subprocess
from pathlib import Path

import pytest

from tests.support.servers import program

ROOT = Path(__file__).parent.parent


def test_a_checkout_that_asks_for_crlf_has_the_same_bytes(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no Git checkout")
    for asks in ("true", "false"):
        git = [program("git"), "-c", f"safe.directory={ROOT}", "-c", f"core.autocrlf={asks}", "-C", ROOT]
        subprocess.run([*git, "checkout-index", "--all", f"--prefix={tmp_path / asks}/"], check=True)
    names = [path.relative_to(tmp_path / "false") for path in (tmp_path / "false").rglob("*") if path.is_file()]
    assert {Path("deploy/mosquitto/start.sh"), Path(".ci/run"), Path("Makefile")} <= set(names)
    assert not [n for n in names if (tmp_path / "true" / n).read_bytes() != (tmp_path / "false" / n).read_bytes()]
