import pytest

from tests.stream.conftest import cluster  # noqa: F401
from tests.support.server import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("serve"), "--max-record-bytes", 100_000, "--max-queue", 100) as own:
        yield own
