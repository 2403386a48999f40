"""What is shown between results, by a clock that the test sets."""

from types import SimpleNamespace

import pytest

from tests.support.replay import DAY_S, START_S
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Tick
from thermowatch.service import view

pytestmark = pytest.mark.usefixtures("toy")
SECOND = 't = "t"\n[sources.w]\ntopic = "other"\ntime = "time"\n[assets.b]\nkind = "toy"\nsource = "w"\nsignals.t = "t"'


class Watched:
    def __init__(self, monkeypatch, clock):
        self.life_s = self.offset_s = 0.0
        monkeypatch.setattr(view, "time", SimpleNamespace(time=self.wall_s, monotonic=lambda: self.life_s))
        self.engine = Engine(parse_plant(toy_plant(f'clock = "{clock}"', asset='source = "s"', signals=SECOND)))
        self.view = view.View(self.engine)

    def wall_s(self):
        return START_S + self.life_s + self.offset_s

    def send(self, topic, stamp_s):
        self.take(Message(topic, b'{"time": %f, "t": 5}' % (START_S + stamp_s), self.wall_s()))

    def take(self, record):
        for result in self.engine.take(record):
            self.view.add(result)

    def wait(self, life_s):
        self.life_s += life_s
        self.take(Tick(self.wall_s()))

    def statuses(self):
        return [result.status for result in self.view.results()]


def test_a_slow_source_is_not_blinded_by_a_fast_one(monkeypatch):
    watched = Watched(monkeypatch, "feed")
    for second in range(600):
        if second % 60 == 0:
            watched.send("plant/a", second)
        watched.send("other", 60 * second)
        watched.wait(1)
        assert second < 65 or watched.statuses() == ["ok", "ok"]


def test_files_of_different_years_are_current_when_played_one_after_the_other(monkeypatch):
    watched = Watched(monkeypatch, "feed")
    for topic, from_s in (("plant/a", -700 * DAY_S), ("other", 0)):
        for minute in range(300):
            watched.send(topic, from_s + 60 * minute)
            watched.wait(0.01)
    watched.wait(5)
    assert watched.statuses() == ["ok", "ok"]


def test_a_gateway_whose_clock_has_stopped_goes_blind_on_the_feeds_clock(monkeypatch):
    watched = Watched(monkeypatch, "feed")
    for second in range(0, 600, 60):
        watched.send("plant/a", 0)
        watched.send("other", second)
        watched.wait(60)
    assert watched.statuses() == ["blind", "ok"]


@pytest.mark.parametrize("clock", ["wall", "feed"])
def test_a_clock_set_back_while_nothing_comes_makes_no_result_younger(monkeypatch, clock):
    watched = Watched(monkeypatch, clock)
    watched.send("plant/a", 0)
    watched.wait(5)
    assert watched.statuses()[0] == "ok"
    watched.life_s, watched.offset_s = 245, -240
    assert watched.statuses()[0] == "blind"
