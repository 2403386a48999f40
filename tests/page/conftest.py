import pytest

from tests.page.browser import chromium


@pytest.fixture(scope="package")
def browser():
    """Not for the session, since Playwright keeps an event loop running that other tests would meet."""
    with chromium() as launched:
        yield launched
