"""Reports of results that are made up, where a replay would take too long."""

from contextlib import closing

from thermowatch.engine.engine import Engine
from thermowatch.history.layout import layout_of
from thermowatch.history.passing import PassingHistory
from thermowatch.page.report import report_html


def write_report(path, plant, results):
    engine = Engine(plant)
    layouts = {name: layout_of(monitor) for name, monitor in engine.monitors.items()}
    with closing(PassingHistory(engine)) as history:
        for result in results:
            history.add(result)
        path.write_bytes(report_html(history.finish(), layouts, path.with_name("plant.toml"), [], []))
    return path.as_uri()
