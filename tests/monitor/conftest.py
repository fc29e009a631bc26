import shutil
from contextlib import closing

import pytest

from tests.monitor.watch import Watch
from tests.monitor.webhook import webhook_server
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
