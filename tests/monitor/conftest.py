import shutil
from contextlib import closing

import pytest
from selenium import webdriver

from tests.monitor.browsing import Page
from tests.monitor.watch import Watch
from tests.monitor.webhook import webhook_server
from tests.services.browser import find_browser
from tests.services.servers import Alertmanager


@pytest.fixture(scope="session")
def program():
    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        return found or pytest.skip(f"needs {names[0]}: see docs/development.md")

    return find


@pytest.fixture
def watch(services, tmp_path):
    with closing(Watch(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], tmp_path)) as own:
        yield own


@pytest.fixture
def webhook():
    with webhook_server() as own:
        yield own


@pytest.fixture
def alertmanager(program, tmp_path):
    server = Alertmanager(tmp_path / "alertmanager", program("prometheus-alertmanager", "alertmanager")).start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    program, driver = find_browser() or pytest.skip("needs a browser, which `make test` sets up")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    # The sandbox does not start as root, which CI is.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as own:
        yield own


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
