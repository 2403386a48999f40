"""The long form of the test with kills. It needs Mosquitto."""

import tempfile
from pathlib import Path

from tests.support.chaos import run_through_kills
from thermowatch.contract import Table

KILLS, BROKER_RESTARTS = 200, 10


def report():
    with tempfile.TemporaryDirectory() as folder:
        counts = run_through_kills(Path(folder), KILLS, BROKER_RESTARTS)
    title = f"Through {KILLS} kills and {BROKER_RESTARTS} broker restarts, MQTT and the history equal a replay"
    return [Table(title, ("Messages", "Results", "Results sent again"), [counts])]
