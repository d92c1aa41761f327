"""A real browser."""

import shutil

import pytest
from helpers import need


@pytest.fixture
def browser():
    """Playwright holds this thread's event loop, so it must end before any trial runs."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    need(path, "needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """Afterwards it must have asked for nothing but itself, and run nothing hostile."""
    page, events = browser.new_context(offline=True).new_page(), []
    page.set_default_timeout(10_000)
    for kind in ("console", "pageerror", "dialog", "request"):
        page.on(kind, lambda event, kind=kind: events.append((kind, str(event))))
    yield page
    assert page.locator("img:not(.pictures img)").count() == 0
    assert "\u202e" not in page.inner_text("body")
    assert [kind for kind, _ in events] == ["request"], events
