"""The fixtures that open pages in a real browser."""

import os
import shutil
from contextlib import contextmanager
from functools import cache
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


class Profile:
    """A Chromium profile that is wiped and used again, since its cached scripts halve a page's load time."""

    def __init__(self, context):
        self.context, self.origins = context, set()
        self.blank_tab = context.new_page()
        self.devtools = context.new_cdp_session(self.blank_tab)
        context.on("page", lambda tab: tab.on("framenavigated", self._note_origin))

    def _note_origin(self, frame):
        if frame.url.startswith("http:"):
            self.origins.add(f"http://{urlsplit(frame.url).netloc}")

    def __enter__(self):
        return self.context

    def __exit__(self, *_):
        for tab in self.context.pages:
            if tab is not self.blank_tab:
                tab.close()
        self.context.unroute_all(behavior="ignoreErrors")
        while self.origins:
            stores = {"origin": self.origins.pop(), "storageTypes": "cookies,local_storage,indexeddb"}
            self.devtools.send("Storage.clearDataForOrigin", stores)


@pytest.fixture(scope="session")
def new_page(browser):
    """Opens a tab in a named profile with empty storage. An uncaught error in a script fails the test."""

    @cache
    def profile(name, **options):
        # Drawing a spinner would take half of a core for as long as a test waits.
        return Profile(browser.new_context(reduced_motion="reduce", **options))

    @contextmanager
    def open_tab(name, **options):
        errors = []

        def note_error(event):
            errors.append(event.error)

        with browser.new_context(**options) if IS_FIREFOX else profile(name, **options) as context:
            context.on("weberror", note_error)
            yield context.new_page()
        context.remove_listener("weberror", note_error)
        assert not errors

    return open_tab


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
