"""Headless Chromium, with a note of all that a page should never do."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import program

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
HTML = "</script><img src=x onerror=alert(1)><b>"
expect.set_options(timeout=60_000)  # only so that a broken test does not hang


@contextmanager
def opened(url, width=1920, height=1080):
    """The page, and a list that gathers its console messages, errors, dialogs and outside requests."""
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        page, complaints = browser.new_page(viewport={"width": width, "height": height}, timezone_id="UTC"), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith((url, "data:")) or complaints.append(asked.url))
        page.goto(url)
        yield page, complaints
        browser.close()


def tile(card, title):
    return card.locator(".tile").filter(has=card.page.get_by_text(title, exact=True)).locator(".figure")


def colour_count(canvas):
    return canvas.evaluate(
        "c => new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)).size"
    )
