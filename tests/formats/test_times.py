import pytest

from tests.formats.feeds import TEN_S
from thermowatch.formats.base import Rejected
from thermowatch.formats.source import Source
from thermowatch.formats.times import MessageTimes, Times

CHICAGO = "America/Chicago"
FIRST_ONE_AM_S = 1_793_512_800.0  # 2026-11-01T01:00 CDT; the hour comes again as CST


@pytest.mark.parametrize(
    "stamp",
    [
        *(1782900000 * 1000**power for power in range(4)),
        "1782900000.0",
        "1782900000000",
        "2026-07-01T10:00:00Z",
        "2026-07-01t10:00:00z",
        "2026-07-01T10:00:00.0000000Z",
        "2026-07-01 12:00+02:00",
        "2026-07-01T04:00:00.000Z-0600",
        "2026-07-01 10:00:00 +0000 UTC",
        "2026-07-01T05:00:00-05:00[America/Chicago]",
        "20260701T100000Z",
        "2026-07-01 05:00:00",
        "2026-07-01 5:00",
        "2026/07/01 05:00:00",
        "2026-07-01 05:00:00 AM",
        "01-Jul-26 10:00:00 AM UTC",
        "1 jul 2026 05:00:00 CDT",
        "Wed, 01 Jul 2026 10:00:00 GMT",
        "July 1st, 2026 at 5:00 a.m.",
        "Jul 1, 2026 3:30 PM GMT+5:30",
    ],
)
def test_spellings_of_one_instant(stamp):
    assert Times(Source(timezone=CHICAGO)).instants_s(stamp) == (TEN_S,)


@pytest.mark.parametrize(
    ("settings", "stamp"),
    [
        ({"time_format": "%d/%m/%Y %H:%M"}, "01/07/2026 10:00"),
        ({"time_format": "%m/%d/%Y %H:%M"}, "7/1/2026 10:00:00 AM"),
        ({"time_format": "%m/%d/%Y %H:%M"}, "2026-07-01T10:00:00Z"),
        ({"time_format": "%Y%m%d%H%M"}, 202607011000),
        ({"start": "2026-07-01T09:00:00Z"}, 3600),
        ({"start": "2026-07-01T12:00:00", "time_unit": "min"}, "-120"),
        ({"time_unit": "excel"}, 46204.416667),
        ({"time_unit": "excel"}, "46204 10:00:00"),
        ({"timezone": "Australia/Lord_Howe"}, "2026-07-01 20:30"),
        ({"timezone": "Pacific/Kiritimati"}, "2026-07-01 24:00:00"),
    ],
)
def test_settings_for_what_a_stamp_does_not_say(settings, stamp):
    assert Times(Source(**{"timezone": "UTC", **settings})).instants_s(stamp) == (TEN_S,)


def test_twelve_o_clock():
    times = Times(Source(timezone="UTC"))
    assert [times.instants_s(f"1 Jul 2026 12:00 {half}")[0] - TEN_S for half in ("AM", "PM")] == [-36000, 7200]


@pytest.mark.parametrize(
    ("zone", "stamp", "words"),
    [
        (None, "2026-07-01 05:00:00", "set `timezone`"),
        (None, "1 Jul 2026 05:00 CST", "several zones"),
        (CHICAGO, "1 Jul 2026 05:00 EDT", "not on EDT"),
        (CHICAGO, "01/07/2026 05:00", "`time_format`"),
        (CHICAGO, "25/07/2026 05:00", "`time_format`"),  # or the feed would fail on the first of next month
        (CHICAGO, "2026-03-08 02:30", "clock change skips"),
        (CHICAGO, "08/26  00:01:00", "no year"),
        (CHICAGO, "18:00", "no date"),
        *((CHICAGO, bad, "not a time") for bad in ("2026-02-30 05:00", "2026-07-01 10.30", "", True, [], "9" * 200)),
        *((CHICAGO, far, "before 1970, or far") for far in (-1, 1e30, "0001-01-01T00:00:00Z")),
    ],
)
def test_a_doubtful_stamp_is_refused_with_the_cause(zone, stamp, words):
    with pytest.raises(Rejected, match=words):
        Times(Source(timezone=zone) if zone else Source()).instants_s(stamp)


@pytest.mark.parametrize("arrival", [lambda at_s: at_s + 2, lambda at_s: 2e9 + at_s / 1e5], ids=["live", "played"])
def test_each_true_instant_comes_once_through_a_clock_change(arrival):
    times = MessageTimes(Source(timezone=CHICAGO))
    clock = ["00:30", "00:45", *["01:00", "01:15", "01:30", "01:45"] * 2, "02:00"]
    true_s = [FIRST_ONE_AM_S - 1800 + 900 * step for step in range(len(clock))]
    assert [times.time_s(f"2026-11-01T{c}:00", arrival(at_s)) for c, at_s in zip(clock, true_s, strict=True)] == true_s


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"time_format": "dd/mm/yyyy"}, "no pattern"),
        ({"time_format": "%d/%M/%Y %H:%M"}, "no pattern"),
        ({"time_format": "%d/%m/%Y %I:%M"}, "needs %p"),
        ({"start": "2026-07-01T00:00:00"}, "needs an offset"),
        ({"encoding": "ansi-ish"}, "no text encoding"),
        ({"rebirth": True}, "sparkplug"),
        ({"format": "sparkplug", "topic": "plant/#"}, "spBv1.0"),
    ],
)
def test_settings_that_cannot_work(settings, words):
    with pytest.raises(ValueError, match=words):
        Source(**settings)


def test_a_date_with_no_year_is_the_first_from_the_start_on():
    times = Times(Source(timezone="UTC", start="2025-12-30T00:00:00Z"))
    stamps = ("12/31 24:00:00", "01/13 00:00", "13.01. 00:00")
    assert [times.instants_s(stamp)[0] - 1_767_225_600 for stamp in stamps] == [0, 12 * 86_400, 12 * 86_400]
    with pytest.raises(Rejected, match="set `time_format`"):
        times.instants_s("07/01 10:00")
    ordered = Source(timezone="UTC", start="2026-01-01T00:00:00Z", time_format="%m/%d/%Y %H:%M")
    assert Times(ordered).instants_s("07/01 10:00") == (TEN_S,)
