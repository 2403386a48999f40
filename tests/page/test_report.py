"""One replay's report, as its readers use it."""

import base64
import csv
import json
import re
import subprocess
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.cli.calling import call
from tests.page.browser import HTML, chart, chosen, colour_at, colour_count, place, tab, tile, visit
from tests.page.firefox import firefox
from tests.support.replay import HOUR_S, START_S
from tests.support.servers import program, wait_for
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import load_kind
from thermowatch.formats.times import iso_time

HOURS, HOT, PLATES = 72, "household_tank", "liquid_exchanger"
SILENT_H = {"tank": (30, 42), HOT: (0, 24)}
FAULTS = (
    f"{HTML}:dead,field=T07,start=2h,lasts=2h",
    f"{HTML}:error_code,field=T07,start=8h,lasts=3h",
    f"{PLATES}:fouling,start=36h,ramp=8h,lasts=16h,size=0.35",
)
NAMES = ("p.toml", "feed\udcfc.jsonl", "r.html", "out.jsonl", "days.csv")  # the second is not UTF-8
BLIND_COLOUR = "#d28cff"


def at(hours):
    return iso_time(START_S + hours * HOUR_S)


def hours(text):
    return (datetime.fromisoformat(text).timestamp() - START_S) / HOUR_S


def is_sent(line):
    message = json.loads(line)
    from_h, to_h = SILENT_H.get(message.get("topic", "").removeprefix("plant/"), (0, 0))
    return not from_h <= (message.get("time", 0) - START_S) / HOUR_S < to_h


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A tank that falls silent, a hot one that starts late, plates that foul for a time, and a message of nonsense."""
    folder = tmp_path_factory.mktemp("report")
    plant, feed, report, out, days = (folder / name for name in NAMES)
    text = example_plant(["tank", HOT, PLATES], "feed").replace('period = "1m"', 'period = "5m"')
    plant.write_text('timezone = "Asia/Tokyo"\n' + text.replace("[assets.tank]", f'[assets."{HTML}"]'))
    assert call("simulate", plant, "--out", feed, "--duration", f"{HOURS}h", *(f"--fault={f}" for f in FAULTS)) == 0
    lines = list(filter(is_sent, feed.read_text().splitlines()))
    lines.insert(1, json.dumps({"time": START_S, "topic": "plant/tank", "text": "{nonsense"}))
    feed.write_text("\n".join(lines) + "\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("thermowatch.page.report.MAX_CYCLES", 3)
        assert call("replay", plant, feed, "--report", report, "--out", out, "--days", days) == 0
    results = {(each["asset"], each["time"]): each for each in map(json.loads, out.read_text().splitlines())}
    return SimpleNamespace(
        url=report.as_uri(), results=results, days=list(csv.DictReader(days.read_text().splitlines()))
    )


@pytest.fixture(scope="module")
def shared(browser, run):
    with tab(browser, run.url, 1400, 900) as both:
        yield both


@pytest.fixture
def page(shared):
    page, complaints = shared
    complaints.clear()
    yield page
    assert complaints == [] and page.locator("img").count() == 0


@pytest.fixture
def overview(page):
    visit(page, units="si")


def found(page, asset):
    return page.locator("#found tr").filter(has=page.get_by_role("link", name=asset, exact=True))


@pytest.mark.usefixtures("overview")
def test_it_opens_with_what_the_run_found(page, run):
    expect(page.locator("#run dd")).to_have_text(
        ["1 Jul 2026, 00:00 to 4 Jul 2026, 00:00 (3 days), in UTC", "feed?.jsonl", "p.toml, with 3 assets"]
    )
    expect(page.locator("#run tbody tr").first).to_contain_text(re.compile("^tank(?!accepted).*1.*JSON"))
    charged_mwh = sum(float(day["charged_joules"]) for day in run.days if day["asset"] == HTML) / 3.6e9
    for text in (f"Charged {charged_mwh:.{int(charged_mwh < 100)}f} MWh known for 83%", "bad signal, 2 times"):
        expect(found(page, HTML)).to_contain_text(text)
    expect(found(page, HTML)).to_contain_text(re.compile(r"T07: error code.* in 36 results from 1 Jul 2026, 08:00"))
    expect(found(page, HTML)).to_contain_text("T07: stale")
    expect(found(page, HTML)).to_contain_text("Lost unknown")
    expect(found(page, PLATES)).to_contain_text("fouling")


@pytest.mark.usefixtures("overview")
def test_an_asset_is_blind_until_it_is_first_heard(page):
    expect(found(page, HOT)).to_contain_text(
        re.compile("(blind|critical)for 66% of the runfirst heard 2 Jul 2026, 00:00")
    )
    visit(page, asset=HOT, at=at(12))
    expect(page.locator("article .pill")).to_have_text("blind")
    expect(tile(page, "State of charge")).to_have_text("—")
    assert colour_at(chart(page, "Condition"), 1 / 6) == BLIND_COLOUR


def test_a_silence_is_blind_for_all_its_length_and_hovering_tells_its_time(page):
    visit(page, asset=HTML)
    is_blind = [colour_at(chart(page, "Condition"), hour / HOURS) == BLIND_COLOUR for hour in (29, 31, 36, 41.5, 43)]
    assert is_blind == [False, True, True, True, False]
    power = chart(page, "Power")
    page.mouse.move(*place(power, 38.5 / HOURS))
    gap = r"2 Jul 2026, 14:[23]\d\sno data for 11\.\d h, from 2 Jul 2026, 06:\d\d to 2 Jul 2026, 18:00"
    expect(power.locator(".readout")).to_have_text(re.compile(gap))


@pytest.mark.usefixtures("overview")
def test_the_log_has_an_alarms_last_and_worst_sentence_and_leads_to_its_time(page, run):
    alarms = [
        a for (asset, _), r in run.results.items() if asset == PLATES for a in r["alarms"] if a["name"] == "fouling"
    ]
    percents = [int(re.search(r"(\d+)%", alarm["message"])[1]) for alarm in alarms]
    assert min(percents) < percents[0] and min(percents) < percents[-1]
    page.get_by_role("searchbox").fill("fouling")
    expect(page.locator("h2")).to_have_text([PLATES])
    expect(page.locator("#logged")).to_have_text("1 alarm for this filter and span")
    expect(page.locator(".alarm .message")).to_contain_text(alarms[-1]["message"])
    assert int(re.search(r"(\d+)%", page.locator(".worst").inner_text())[1]) <= min(percents) + 1
    page.locator(".alarm time").click()
    expect(page.locator("article.whole .raised")).to_have_text(f"fouling: {alarms[0]['message']}")
    assert chosen(page).items() >= {"asset": PLATES, "at": alarms[0]["since"], "filter": "fouling"}.items()
    page.go_back()
    expect(page.locator("#findings")).to_be_visible()


@pytest.mark.usefixtures("overview")
def test_a_span_is_chosen_by_button_drag_key_or_field_and_all_charts_share_it(page):
    def span_h():
        return [hours(chosen(page)[end]) for end in ("from", "to")]

    page.get_by_role("button", name="24 h").click()
    expect(page.get_by_label("From")).to_have_value("2026-07-03T00:00")
    page.get_by_role("button", name="Earlier").click()
    assert span_h() == [36, 60]
    heat = page.locator(".heat").first
    page.mouse.move(*place(heat, 0.25))
    page.mouse.down()
    page.mouse.move(*place(heat, 0.75), steps=2)
    page.mouse.up()
    assert span_h() == pytest.approx([42, 54], abs=0.1)
    page.get_by_label("From").fill("2026-07-02T20:00")
    page.get_by_label("To", exact=True).fill("2026-07-03T04:00")
    page.locator(".stack").first.focus()
    for key, wanted_h in (("+", [46, 50]), ("Shift+ArrowRight", [48, 52]), ("-", [46, 54])):
        page.keyboard.press(key)
        assert span_h() == wanted_h
    for card in page.locator("article").all():
        page.mouse.move(*place(chart(card, "Condition"), 0.505))
        expect(chart(card, "Condition").locator(".readout")).to_contain_text("3 Jul 2026, 02:00")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page.locator("article header time")).to_have_text(["3 Jul 2026, 05:45"] * 3)
    page.keyboard.press("Escape")
    assert chosen(page) == {"units": "si"}


def test_a_moment_has_the_values_reasons_and_profile_of_its_result(page, run):
    visit(page, asset=HTML)
    profile = chart(page, "Profile").locator("canvas")
    last = profile.evaluate("canvas => canvas.toDataURL()")
    page.mouse.click(*place(chart(page, "State of charge"), 3.04 / HOURS))
    result = run.results[HTML, at(hours(chosen(page)["at"]) * 12 // 1 / 12)]
    assert abs(hours(result["time"]) - 3) < 0.1 and profile.evaluate("canvas => canvas.toDataURL()") != last
    charge, (low, high) = result["values"]["state_of_charge_ratio"], result["intervals"]["state_of_charge_ratio"]
    shown = re.fullmatch(
        r"(.*) %, 90% interval (.*)\sto\s(.*)", chart(page, "State of charge").locator(".then").inner_text()
    )
    assert list(map(float, shown.groups())) == pytest.approx([100 * charge, 100 * low, 100 * high], abs=0.06)
    expect(chart(page, "Time left").locator(".then")).to_have_text(result["unknown"]["time_left_seconds"])
    expect(page.locator(".signals p:not(.raised)")).to_have_text("T07: stale")


def test_every_value_has_a_past_on_one_axis_and_there_are_days_cycles_trends_and_a_forecast(page, run):
    visit(page, asset=HTML)
    captions = " ".join(page.locator(".charts figcaption").all_inner_texts())
    assert [value.title for value in load_kind("tank").values if value.title not in captions] == []
    assert all(colour_count(chart(page, title).locator("canvas")) > 20 for title in ("Usable energy", "Time left"))
    edges = page.locator(".charts .stack .u-over:visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect()).map(box => `${box.left} ${box.right}`)"
    )
    assert len(edges) > 8 and len(set(edges)) == 1
    expect(page.locator(".trend figcaption b")).to_contain_text(["Thermocline thickness", "Thickness over baseline"])
    ahead = run.results[HTML, at(HOURS - 1 / 12)]["values"]["forecast_state_of_charge_ratio"]
    shown = [float(re.search(r": (\S+) %", line)[1]) for line in page.locator(".ahead p").all_inner_texts()]
    assert shown == pytest.approx([100 * ratio for ratio in ahead], abs=0.06)

    days, rows = [day for day in run.days if day["asset"] == HTML], page.locator(".days tbody tr")
    expect(page.locator(".days h3")).to_contain_text("Asia/Tokyo")
    shown = [float(text.split()[0]) for text in rows.locator("td:nth-child(3)").all_inner_texts()]
    assert shown == pytest.approx([float(day["discharged_joules"]) / 3.6e9 for day in days], abs=0.06)
    widths = np.array(
        rows.locator("td:nth-child(3) .bar").evaluate_all("all => all.map(bar => parseFloat(bar.style.width))")
    )
    assert widths / widths.max() == pytest.approx(np.array(shown) / max(shown), abs=0.01)
    expect(rows.first.locator("td").nth(2)).to_have_text("unknown")
    expect(rows.first.locator("td").last).to_have_text("62%")
    expect(page.locator(".cycles tbody tr")).to_contain_text(["charging", "discharging"])
    rows.nth(1).get_by_role("link").click()
    expect(page.get_by_label("From")).to_have_value("2026-07-01T15:00")
    expect(page.locator(".cycles h3")).to_contain_text("without any that are too early for this report to hold")


def test_a_day_that_ends_after_the_run_shows_its_last_values(page):
    visit(page, asset=HTML)
    last = tile(page, "State of charge").inner_text()
    page.locator(".days tbody a").last.click()
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-07-04T15:00")
    expect(page.locator("article header time")).to_have_text("3 Jul 2026, 23:55")
    assert tile(page, "State of charge").inner_text() == last != "—"
    expect(page.locator(".cycles h3")).to_have_text(re.compile(r"\d cycles? in this span$"))


def test_other_units_leave_all_in_its_place_and_give_a_hot_tank_no_tons(page):
    visit(page, asset=HTML)
    page.get_by_text("All values").click()
    scrolled = page.evaluate("scrollY")
    page.get_by_role("button", name="US", exact=True).dispatch_event("click")
    expect(tile(page, "Usable energy")).to_contain_text("ton-h")
    expect(page.locator("article details table")).to_be_visible()
    assert page.evaluate("scrollY") == pytest.approx(scrolled, abs=40) and scrolled > 500
    assert chosen(page) == {"units": "us", "asset": HTML}
    visit(page, units="us", asset=HOT)
    expect(tile(page, "Usable energy")).to_contain_text("kBtu")
    assert not re.search(r"\bton|°C|kW", page.locator("body").inner_text())


def test_a_released_address_works_in_an_open_tab(page):
    visit(page, units="us", filter="liquid")
    expect(page.locator("h2")).to_have_text([PLATES])
    expect(page.get_by_role("searchbox")).to_have_value("liquid")
    expect(tile(page, "Heat rate")).to_contain_text(re.compile("MBH|MMBtu/h"))
    visit(page, **{"asset": "none", "range": "__proto__", "from": "x", "to": at(1), "at": "275000-01-01", "page": "-3"})
    expect(page.locator("h2")).to_have_count(3)


def test_on_a_phone_a_finger_chooses_a_span_and_a_moment(browser, run):
    options = {"has_touch": True, "is_mobile": True, "timezone_id": "Europe/Berlin"}
    with tab(browser, run.url, 360, 740, **options) as (page, complaints):
        expect(page.locator("#zone")).to_have_text("Times are in Europe/Berlin")
        for asset in (None, HOT):
            if asset:
                page.locator("h2").get_by_role("link", name=asset).tap()
                expect(page.locator("article.whole")).to_be_visible()
            controls = page.locator(":is(button, input, select, summary, a):visible")
            assert min(controls.evaluate_all("all => all.map(each => each.getBoundingClientRect().height)")) >= 44
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        heat, session = page.locator(".heat"), page.context.new_cdp_session(page)
        for kind, shares in (("touchStart", [0.5]), ("touchMove", [0.6]), ("touchMove", [0.75]), ("touchEnd", [])):
            points = [dict(zip("xy", place(heat, share), strict=True)) for share in shares]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        wait_for(lambda: "to" in chosen(page), "the span")
        assert [hours(chosen(page)[end]) for end in ("from", "to")] == pytest.approx([36, 54], abs=0.5)
        page.touchscreen.tap(*place(heat, 8.5 / 18))
        expect(page.locator("article header time")).to_contain_text("2 Jul 2026, 22:")
        assert complaints == []


def check_paper(pdf):
    """Each asset starts a page with its charts in colour, no page is blank, and no word lies on another."""
    boxes = subprocess.run([program("pdftotext"), "-bbox", pdf, "-"], capture_output=True, text=True, check=True).stdout
    subprocess.run([program("pdftoppm"), "-r", "30", "-png", pdf, pdf.with_name("sheet")], check=True)
    starts = []
    for sheet, picture in zip(boxes.split("<page ")[1:], sorted(pdf.parent.glob("sheet*")), strict=True):
        found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', sheet)
        left, top, right, bottom = np.array([each[:4] for each in found], float).T
        across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
        down = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
        assert len(found) > 15 and ((across > 2) & (down > 3)).sum() <= len(found)
        assert right.max() < float(re.match(r'width="(.*?)"', sheet)[1]) - 20
        pixels = np.asarray(Image.open(picture).convert("RGB"))
        assert np.median(pixels) == 255
        if (first := found[np.lexsort((left, top.round(-1)))[0]][4]) in (HOT, PLATES):
            starts.append(first)
            assert (np.ptp(pixels, axis=2) > 40).mean() > 0.02
    assert sorted(starts) == [HOT, PLATES] and "found" in boxes.split("<page ")[1]


@pytest.mark.usefixtures("overview")
def test_it_prints_whole_and_is_then_as_it_was(page, tmp_path):
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    check_paper(tmp_path / "report.pdf")
    expect(page.locator("article.brief")).to_have_count(3)


def test_firefox_draws_it_follows_a_drag_and_prints_it(run, tmp_path):
    with firefox(tmp_path, f"{run.url}#asset={HOT}") as browser:
        assert browser.evaluate("document.querySelector('h2').textContent") == HOT
        image = "document.querySelector('.heat canvas').getContext('2d').getImageData(0, 0, 600, 150)"
        assert browser.evaluate(f"new Set(new Uint32Array({image}.data.buffer)).size") > 100
        box = browser.evaluate("document.querySelector('.heat .u-over').getBoundingClientRect()")
        browser.drag(*((box["x"] + share * box["width"], box["y"] + 20) for share in (0.5, 0.6, 0.75)))
        span = browser.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")
        assert [hours(span[end]) for end in ("from", "to")] == pytest.approx([36, 54], abs=0.3)
        browser.evaluate("location.hash = 'units=si'")
        wait_for(lambda: browser.evaluate("document.querySelectorAll('h2').length") == 3, "the overview")
        pdf = browser.ask("browsingContext.print", context=browser.context, background=True)["data"]
        assert browser.complaints == []
    (tmp_path / "report.pdf").write_bytes(base64.b64decode(pdf))
    check_paper(tmp_path / "report.pdf")
