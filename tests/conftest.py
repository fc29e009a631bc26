import os

import pytest
from groundstream import Pipeline
from groundstream.errors import ModelUnavailableError
from hypothesis import HealthCheck, settings

from tests.support.places import ROOT
from tests.support.skips import EXCUSES, NO_MODEL, NO_SERVICES

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not any(excuse in str(report.longrepr) for excuse in EXCUSES):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GROUNDSTREAM_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def lexical():
    return Pipeline.load("lexical")


@pytest.fixture(scope="session")
def default():
    try:
        return Pipeline.load("default")
    except ModelUnavailableError as error:
        pytest.skip(f"{NO_MODEL}: {error}")


@pytest.fixture(params=["lexical", pytest.param("default", marks=pytest.mark.models)])
def pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def services():
    if not (file := ROOT / ".services.env").exists():
        pytest.skip(NO_SERVICES)
    return dict(line.split("=", 1) for line in file.read_text().split())


@pytest.fixture
def redis_url(services):
    return services["GROUNDSTREAM_REDIS_URL"]
