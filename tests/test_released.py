"""What earlier releases wrote. These files never change."""

from importlib import import_module

import pytest
from groundstream import Pipeline
from groundstream.moved import MOVED
from groundstream.profiles.profile import load_profile

from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG

FORMAT_1 = ROOT / "tests/released/format-1"
FORMAT_2 = ROOT / "tests/released/format-2"
FORMAT_3 = ROOT / "tests/released/format-3"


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


def test_a_profile_of_format_2_keeps_its_version_and_is_saved_as_it_was(tmp_path):
    profile = load_profile(FORMAT_2)
    profile.save(tmp_path)
    assert (profile.manifest.format, profile.version) == (2, "07ad9082")
    assert all((tmp_path / file.name).read_bytes() == file.read_bytes() for file in FORMAT_2.iterdir())


@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_a_profile_of_format_2_keeps_its_cascade_and_weighs_later_kinds_of_finding():
    zoned = {"context": {"start": "2026-05-12T01:00:00Z"}, "answer": "It starts at 01:00 Tokyo time."}
    right, wrong, late = Pipeline.load(FORMAT_2).score([RIGHT, WRONG, zoned])
    assert (right.status, [span.evidence.path for span in wrong.spans]) == ("grounded", ["$.price"])
    assert [wrong.signals[name].state for name in ("lexical", "spans", "attention")] == ["scored", "scored", "skipped"]
    assert ([claim.state for claim in wrong.claims], [span.check for span in late.spans]) == (
        ["contradicted"],
        ["zones"],
    )


def test_a_profile_of_format_3_keeps_its_version_and_its_scores(tmp_path):
    profile = load_profile(FORMAT_3)
    profile.save(tmp_path)
    assert (profile.manifest.format, profile.version) == (3, "e999d760")
    assert all((tmp_path / file.name).read_bytes() == file.read_bytes() for file in FORMAT_3.iterdir())
    scores = [verdict.score for verdict in Pipeline.load(profile).score([RIGHT, WRONG])]
    assert scores == pytest.approx([0.051, 0.9243], abs=0.02)


def test_each_module_that_moved_is_found_under_its_old_name():
    for old, new in MOVED.items():
        assert import_module(f"groundstream.{old}") is import_module(f"groundstream.{new}")
