from pathlib import Path

import pytest

from tests.support.skips import NO_SHARED

ROOT = Path(__file__).parents[2]


def shared(name):
    if not (file := ROOT.parent / "shared" / name).exists():
        pytest.skip(NO_SHARED)
    return file
