import os
import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.commands import json_lines, parsed_lines, run
from tests.support.places import ROOT
from tests.support.transcripts import WRONG


def test_the_wheel_scores_with_its_own_heads_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import groundstream; print(groundstream.__file__)"], **outside
    )
    assert str(tmp_path) in where.decode()
    done = run("score", "-", "--profile", "lexical", stdin=json_lines([WRONG]), **outside)
    assert parsed_lines(done.stdout)[0]["status"] == "hallucinated"
    assert 0 < (tmp_path / "site/groundstream/profiles/default/heads.safetensors").stat().st_size < 25_000_000
    assert (tmp_path / "site/groundstream/samples.jsonl").is_file()


@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_the_demo_shows_each_samples_status():
    done = run("demo")
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^(\w+)  (\S+) turn", done.stdout, re.MULTILINE) == [
        ("grounded", "right-answer"),
        ("hallucinated", "wrong-digits"),
        ("hallucinated", "added-claim"),
        ("hallucinated", "swapped-values"),
        ("grounded", "right-total"),
        ("hallucinated", "offer-with-no-tool"),
        ("unverifiable", "no-evidence"),
    ]
