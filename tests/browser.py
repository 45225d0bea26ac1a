"""The fixtures that open pages in a real browser."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

# The headless shell comes first, as it opens a page in a third of the time.
CHROMIUMS = "chromium-headless-shell", "chromium", "chromium-browser"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    # With fewer helper processes, a page loads in a fifth less time. Each tab still has its own.
    "--disable-software-rasterizer",
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
]
IS_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, or Firefox with TEST_BROWSER=firefox.

    Firefox ESR 153 needs Playwright 1.60, since 1.66 sends a command that it lacks.
    Playwright keeps an event loop running in this thread, so no later test can call `asyncio.run` in it.
    """
    from playwright.sync_api import sync_playwright

    names = ("firefox", "firefox-esr") if IS_FIREFOX else CHROMIUMS
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"None of {', '.join(names)} is on PATH")
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            yield playwright.firefox.launch(executable_path=executable, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def new_page(browser):
    """Opens a tab in a named profile with empty storage. An uncaught error in a script fails the test.

    Chromium's profiles are wiped and used again, since their cached scripts halve the time of a page load.
    """
    profiles = {}

    @contextmanager
    def open_tab(profile, **options):
        context = profiles.pop(profile, None) or browser.new_context(**options)
        errors, addresses = [], set()
        listeners = {
            "weberror": lambda event: errors.append(event.error),
            "page": lambda tab: tab.on("framenavigated", lambda frame: addresses.add(frame.url)),
        }
        for event, listener in listeners.items():
            context.on(event, listener)
        try:
            yield context.new_page()
        finally:
            if IS_FIREFOX:
                context.close()
            else:
                _wipe(context, addresses)
                for event, listener in listeners.items():
                    context.remove_listener(event, listener)
                profiles[profile] = context
        assert not errors

    return open_tab


def _wipe(context, addresses):
    *others, last = context.pages
    for tab in others:
        tab.close()
    # A page that is still running could store something again.
    last.goto("about:blank")
    devtools = context.new_cdp_session(last)
    for origin in {f"http://{urlsplit(url).netloc}" for url in addresses if url.startswith("http:")}:
        stores = "cookies,local_storage,indexeddb"
        devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": stores})
    last.close()
    context.unroute_all(behavior="ignoreErrors")


@pytest.fixture
def page(new_page):
    with new_page("editor") as tab:
        yield tab


@pytest.fixture
def colleague(new_page):
    """A page in another editor's browser."""
    with new_page("colleague") as tab:
        yield tab


@pytest.fixture
def german(new_page):
    """A page in a browser that is set to German."""
    with new_page("german", locale="de-DE") as tab:
        yield tab
