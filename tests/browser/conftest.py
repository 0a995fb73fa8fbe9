import pytest
from playwright.sync_api import expect, sync_playwright

import programs


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=programs.find("chromium"))


@pytest.fixture
def page(browser, local):
    """A tab on the start page. A script error, or a request to another host, fails the test."""
    faults = []

    def check_console(message):
        # Refused input is answered with an error status, which Chromium logs.
        if message.type == "error" and "status of 422" not in message.text:
            faults.append(message.text)

    with browser.new_context(base_url=local.url) as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", check_console)
        tab.on("request", lambda r: r.url.startswith(local.url) or faults.append(r.url))
        tab.goto("/")
        yield tab
    assert faults == []
