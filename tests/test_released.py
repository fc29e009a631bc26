"""What earlier releases wrote. These files never change."""

import pytest
from groundstream import Pipeline
from groundstream.profiles.profile import load_profile

from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG

FORMAT_1 = ROOT / "tests/released/format-1"


def test_a_profile_of_format_1_keeps_its_version_and_is_saved_as_it_was(tmp_path):
    profile = load_profile(FORMAT_1)
    profile.save(tmp_path)
    assert profile.version == "20172f12"
    assert all((tmp_path / file.name).read_bytes() == file.read_bytes() for file in FORMAT_1.iterdir())


@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_a_profile_of_format_1_runs_every_pass():
    right, wrong = Pipeline.load(FORMAT_1).score([RIGHT, WRONG])
    assert (right.status, [span.evidence.path for span in wrong.spans]) == ("grounded", ["$.price"])
    assert {wrong.signals[name].state for name in ("lexical", "spans", "attention")} == {"scored"}
