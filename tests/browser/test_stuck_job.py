"""A waiting page says why its job is held up."""

import pytest
from playwright.sync_api import expect

from servers import celery_service

pytestmark = pytest.mark.needs("chromium", "postgres", "redis-server")


def test_the_page_says_that_no_worker_runs(browser, create_database, example_file, compiled_core):
    with celery_service(create_database(), workers=1) as service, browser.new_page() as page:
        service.worker.terminate()
        service.worker.wait(20)
        dataset = service.upload(example_file.read_bytes())
        fit = service.fit(dataset, {"formula": "score ~ ses + (1 | school)"}, wait=0)
        page.goto(f"{service.url}/fits/{fit['id']}")
        expect(page.get_by_text("No worker is able to take jobs")).to_be_visible()
        service.start_worker()
        expect(page.locator("#result")).to_be_visible()
