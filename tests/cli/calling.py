"""The command, called in this process."""

import sys

import pytest

from thermowatch.cli.main import main


def call(*arguments):
    """The exit status. What it prints is left for `capsys`."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", ["thermowatch", *map(str, arguments)])
        main()
    return ending.value.code or 0


def squeezed(capsys):
    """What was printed, with each run of spaces as one."""
    return " ".join("".join(capsys.readouterr()).split())
