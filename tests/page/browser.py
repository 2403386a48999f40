"""Headless Chromium, with a note of all that a page should never do."""

from contextlib import closing, contextmanager
from urllib.parse import parse_qsl, urlencode

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import program

# Each window would draw its own address bar as a web page, at a second of CPU. This list replaces Playwright's.
_UNUSED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "AimEnabled,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    "PreconnectToSearch"
)
_FLAGS = [
    f"--disable-features={_UNUSED_FEATURES}",
    "--kiosk",
    "--disable-gpu",
    "--disable-gpu-rasterization",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_OF_OUR_READING = "readback operations using getImageData"  # which only the tests do
HTML = "</script><img src=x onerror=alert(1)><b>"
expect.set_options(timeout=60_000)  # only so that a broken test does not hang


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def tab(browser, url, width=1920, height=1080, **options):
    """The page, and a list that gathers its console messages, errors, dialogs and outside requests."""
    options = {"viewport": {"width": width, "height": height}, "timezone_id": "UTC"} | options
    page, complaints, ours = browser.new_page(**options), [], (url.partition("#")[0], "data:")
    page.on("console", lambda message: _OF_OUR_READING in message.text or complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url.startswith(ours) or complaints.append(asked.url))
    with closing(page):
        page.goto(url)
        yield page, complaints


@contextmanager
def opened(url, **options):
    with chromium() as browser, tab(browser, url, **options) as both:
        yield both


def visit(page, /, **choices):
    """As when an address is pasted into a tab that shows the page already."""
    seen = "new Promise(done => addEventListener('hashchange', () => setTimeout(done), {once: true}))"
    page.evaluate(
        f"hash => {{ if (location.hash === hash) return; location.hash = hash; return {seen} }}",
        f"#{urlencode(choices)}",
    )


def chosen(page):
    return dict(parse_qsl(page.evaluate("location.hash")[1:]))


def chart(parent, title):
    """The first, which is not the long trend's."""
    return parent.locator(f"figure:has(figcaption > b:text-is('{title}'))").first


def place(figure, share):
    """Of a point at this share of a chart's span."""
    over = figure.locator(".u-over")
    over.evaluate("node => node.scrollIntoView({block: 'center'})")
    box = over.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def colour_at(figure, share):
    read = """(figure, share) => {
        const [canvas, over] = ['canvas', '.u-over'].map(each => figure.querySelector(each));
        const [x, y] = [over.offsetLeft + share * over.clientWidth, over.offsetTop + over.clientHeight / 2];
        return [...canvas.getContext('2d').getImageData(x, y, 1, 1).data];
    }"""
    return "#" + bytes(figure.evaluate(read, share)[:3]).hex()


def tile(card, title):
    return card.locator(f".tile:has(> span:text-is('{title}')) .figure")


def colour_count(canvas):
    return canvas.evaluate(
        "c => new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)).size"
    )
