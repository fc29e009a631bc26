from contextlib import closing

import pytest

from tests.support.cluster import Cluster


@pytest.fixture
def cluster(services, tmp_path):
    with closing(Cluster(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], tmp_path)) as own:
        yield own
