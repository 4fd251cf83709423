"""Pages from --html in Chromium. These need Playwright, and CTest does not run them."""

import shutil

import pytest

pytest.register_assert_rewrite("analyzing")
from analyzing import Analyzer  # noqa: E402


@pytest.fixture
def analyzer(gprof):
    return Analyzer(gprof)


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def visit(browser, analyzer):
    """Opens HTML as a local file. The test fails on any error, warning or other request."""
    contexts, faults = [], []

    def opened(html, width=1280, **options):
        url = analyzer.file(html, f"page-{len(contexts)}.html").as_uri()
        viewport = {"width": width, "height": 800}
        contexts.append(browser.new_context(offline=True, viewport=viewport, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.goto(url)
        return page

    opened.faults = faults
    yield opened
    for context in contexts:
        context.close()
    assert faults == []
