"""Many assets, a long run, and every kind's sentences."""

import dataclasses
import re
import string

import pytest
from playwright.sync_api import expect

from tests.page.browser import chart, chosen, colour_at, place, tab, tile, visit
from tests.page.made import write_report
from tests.support import toy as toy_kind
from tests.support.replay import DAY_S, START_S
from thermowatch.contract import Chart, Total, Value
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.result import Result
from thermowatch.formats.times import iso_time
from thermowatch.page import report

SIZE = (1200, 700)


@pytest.fixture(autouse=True)
def new_kind(monkeypatch):
    values = (*toy_kind.TOY.values, Value("sound_ratio", "Soundness", ""))
    declared = {"values": values, "charts": (Chart("T", ("t_celsius",)),), "health": ("sound_ratio",)}
    monkeypatch.setattr(toy_kind, "TOY", dataclasses.replace(toy_kind.TOY, **declared))
    toy_kind.register_toy(monkeypatch)


def result(asset, minute, celsius=20.0, alarm=None, sound=1.0, why="not wired"):
    time_s = START_S + 60 * minute
    alarms = [{"name": "hot", "severity": "warning", "since": iso_time(time_s), "message": alarm}] * bool(alarm)
    values = {"t_celsius": celsius, "flow_per_second": None, "sound_ratio": sound}
    return Result(asset, "toy", time_s, "ok", values, {}, {"flow_per_second": why}, {}, alarms)


def test_many_assets_of_a_new_kind_are_listed_by_condition_or_health(browser, tmp_path):
    plant = parse_plant('[sources.s]\n[assets."a{}"]\nkind = "toy"\neach = { from = 1, to = 210 }\nsignals.t = "t"')
    results = (
        result(name, minute, alarm="It is hot." * (name == "a205" and minute == 1), sound=0.5 if name == "a208" else 1)
        for minute in range(3)
        for name in list(plant.assets)[:-1]
    )
    with tab(browser, write_report(tmp_path / "report.html", plant, results), *SIZE) as (page, complaints):
        rows, names = page.locator(".row"), page.locator(".row a")
        assert names.all_inner_texts() == ["a210", "a205", *(f"a{n}" for n in range(1, 199))]
        assert page.locator("#list").bounding_box()["height"] < 200 * 24
        expect(page.locator("#counts .pill")).to_have_text(["1 blind", "1 warning", "208 ok"])
        expect(rows.first).to_contain_text("no data; never heard")
        expect(rows.nth(1)).to_contain_text("hotSoundness 100 %T 20.0 °C")

        page.locator("#next").focus()
        for _ in range(2):
            page.keyboard.press("Enter")
        expect(page.locator("#showing")).to_have_text("201 to 210 of 210, worst first")
        expect(page.locator("#next")).to_be_focused()
        page.get_by_label("Sort by").select_option("health")
        assert names.all_inner_texts()[:2] == ["a208", "a205"]
        names.first.press("Enter")
        expect(page.locator("h2")).to_have_text("a208")
        page.keyboard.press("Enter")  # on the way back, which has the focus
        expect(names.first).to_be_focused()

        page.get_by_role("searchbox").fill("toy WARN")
        page.locator("#layout").get_by_text("Cards").click()
        page.locator("#units").get_by_text("US").click()
        page.reload()
        expect(page.locator("h2")).to_have_text(["a205"])
        expect(tile(page, "T")).to_have_text("68.0°F")
        assert complaints == []


def test_a_thinned_report_keeps_each_spike_counts_each_alarm_and_says_which_result_it_shows(
    browser, monkeypatch, tmp_path
):
    monkeypatch.setattr(report, "MAX_ROWS", 100)
    results = (
        result("a", minute, 90.0 if minute == 1234 else 20 + minute % 60 / 10, "Hot." * (minute > 3000 and minute % 2))
        for minute in range(6000)
    )
    url = write_report(tmp_path / "report.html", parse_plant(toy_kind.toy_plant()), results)
    with tab(browser, f"{url}#asset=a", *SIZE) as (page, complaints):
        expect(page.locator("#logged")).to_have_text("1,500 alarms in this span; the latest 200 are listed")
        page.mouse.click(*place(chart(page, "T"), 1234 / 6000))
        page.mouse.move(*place(chart(page, "T"), 1236 / 6000))
        expect(chart(page, "T").locator(".readout")).to_have_text(
            "1 Jul 2026, 20:00 to 1 Jul 2026, 21:00 T: 20.0 to 90.0 °C"
        )
        expect(page.locator(".thinning")).to_contain_text("one result in every 60 min")
        expect(page.locator(".thinning")).to_contain_text("the nearest, at 1 Jul 2026, 21:00")
        expect(tile(page, "T")).to_have_text("20.0°C")
        assert colour_at(chart(page, "Condition"), 0.75) == "#ffa630"
        page.locator(".alarm a").nth(2).click()
        expect(tile(page, "T")).to_have_text("25.5°C")
        visit(
            page,
            asset="a",
            at=chosen(page)["at"],
            **{"from": iso_time(START_S + 60 * 5990), "to": iso_time(START_S + 60 * 5999)},
        )
        red, _, blue = bytes.fromhex(colour_at(chart(page, "T"), 0.1)[1:])
        assert blue - red > 150, "a span within one step shows its range"
        assert chosen(page)["at"] == iso_time(START_S + 60 * 5995)
        assert complaints == []


def test_a_part_of_a_month_is_named_by_its_days_and_no_bar_hides_a_figure(browser, monkeypatch, tmp_path):
    values, total = (
        (Value("heat_watts", "Heat", "", headline=True),),
        Total("all_joules_total", "All", "", "heat_watts"),
    )
    kind = dataclasses.replace(toy_kind.TOY, values=values, totals=(total,), charts=(), health=())
    monkeypatch.setattr(toy_kind, "TOY", kind)
    toy_kind.register_toy(monkeypatch)
    heat = {"heat_watts": 123.456e6, "all_joules_total": 0.0}
    results = (Result("a", "toy", START_S + DAY_S * day, "ok", heat, {}, {}, {}, []) for day in range(21, 92))
    plant = parse_plant(toy_kind.toy_plant(asset='period = "24h"'))
    with tab(browser, f"{write_report(tmp_path / 'report.html', plant, results)}#asset=a", *SIZE) as (page, complaints):
        expect(page.locator(".days tbody th")).to_have_text(
            [re.compile(r"^22\s?.\s?31 Jul 2026"), "Aug 2026", re.compile("^Sept? 2026")]
        )
        expect(page.locator(".barred span")).to_have_text(["29,630 MWh", "91,850 MWh", "88,890 MWh"])
        visit(page, asset="a", units="us")
        expect(page.locator(".barred span").first).to_have_text("101,100 MMBtu")
        assert page.locator(".barred span").evaluate_all(
            "all => all.every(each => each.scrollWidth <= each.clientWidth)"
        )
        assert complaints == []


class Twelve(string.Formatter):
    def get_value(self, key, args, kwargs):
        return 12.0


def test_every_kinds_sentences_and_reasons_are_put_in_us_units(browser, tmp_path):
    known = {
        "Water at 12.0 °C is 4.5 K past -1.5 °C.": "Water at 53.6 °F is 8.1 °F past 29.3 °F.",
        "1.25 m thick, 2.0 times 0.5 to 1.0 m, for 3.0 h.": "4.10 ft thick, 2.0 times 1.6 to 3.3 ft, for 3.0 h.",
        "It wastes 1,035.1 kW, or 35.1 kW.": "It wastes 3.532 MMBtu/h, or 119.8 MBH.",
        "It loses 1.2e+03 W/K and 0.52 kg/s.": "It loses 2,275 Btu/h·°F and 4,127 lb/h.",
        "probe 5 m (stale), T2 m, 4 m/s, 3 min": "probe 5 m (stale), T2 m, 4 m/s, 3 min",
    }
    declared = [Twelve().format(alarm.message) for name in KIND_NAMES for alarm in load_kind(name).alarms]
    results = [result("a", at, alarm=text, why="it is under 5 °C") for at, text in enumerate([*known, *declared])]
    plant = parse_plant(toy_kind.toy_plant(signals='t = "probe 5 m"'))
    with tab(browser, write_report(tmp_path / "report.html", plant, results), *SIZE) as (page, complaints):
        visit(page, units="us", asset="a")
        shown = page.locator(".message").evaluate_all("all => all.map(each => each.firstChild.data.trim()).reverse()")
        assert shown[: len(known)] == list(known.values())
        assert len(shown) == len(results) and not re.search(
            r"\d (°C|K|[ck]?m|[kM]?W|kg|L)\b", " ".join(shown[len(known) :])
        )
        expect(chart(page, "Flow").locator(".then")).to_have_text("it is under 41 °F")
        assert complaints == []
