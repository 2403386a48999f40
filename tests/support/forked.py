"""The command in a process of its own, forked from one that has done its imports, which take seconds."""

import contextlib
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import subprocess
import sys
from pathlib import Path

from thermowatch.cli.main import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as tests use. Its output is added to the files at these paths."""

    def __init__(self, arguments, out_path, error_path, cwd=".", env=None):
        with contextlib.chdir(Path(__file__).parents[2]):  # the server looks for what it preloads where it starts
            multiprocessing.forkserver.ensure_running()
        for path in (out_path, error_path):
            path.touch()
        self.args = ["thermowatch", *map(str, arguments)]
        given = (self.args, out_path, error_path, cwd, dict(os.environ if env is None else env))
        self._process = _context.Process(target=_run, args=given, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, out_path, error_path, cwd, env):
    for stream, path in ((sys.stdout, out_path), (sys.stderr, error_path)):
        with path.open("ab") as file:
            os.dup2(file.fileno(), stream.fileno())
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # also if the tests run under nohup
    sys.dont_write_bytecode = True  # a test may limit the size of its files, and Python would keep half of one
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = arguments
    main()
