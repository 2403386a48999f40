"""The command with a demo that runs four times as fast, and crawls once it gets SIGUSR1, which spares the CPU.

Its faults stay, so that checks need not race their end.
"""

import signal
import time

from thermowatch.cli import demo
from thermowatch.cli.main import main
from thermowatch.sim.plant import simulate


def _crawling_when_told(*arguments, **options):
    for moment in simulate(*arguments, **options):
        yield moment
        if told:
            time.sleep(0.25)


if __name__ == "__main__":
    told = []
    signal.signal(signal.SIGUSR1, lambda *_: told.append(True))
    demo.SPEED *= 4
    demo.STORY = [fault.replace("lasts=", "lasts=99") for fault in demo.STORY]
    demo.simulate = _crawling_when_told
    main()
