import os
import re
import subprocess
import sys

import pytest

from tests.support.commands import json_lines, parsed_lines, run
from tests.support.places import ROOT
from tests.support.server import serving
from tests.support.transcripts import WRONG


def wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A new repository of what a commit would hold, so that a file which git ignores is missed here too."""
    git = ["git", "--git-dir", folder / "copy.git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "init", "-q", "--bare", folder / "copy.git"], check=True)
    for command in (["add", "pyproject.toml", "README.md", "LICENSE", "worker"], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, "--work-tree", ROOT, *command], cwd=ROOT, check=True)
    return f"git+{(folder / 'copy.git').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_score_and_serve_outside_the_checkout(tmp_path, source):
    site = tmp_path / "site"
    only_this = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *only_this, source(tmp_path)], check=True)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import groundstream; print(groundstream.__file__)"], **outside
    )
    assert str(site) in where.decode()
    done = run("score", "-", "--profile", "lexical", "--report", "page.html", stdin=json_lines([WRONG]), **outside)
    with serving(tmp_path, program=[site / "bin/groundstream"], PYTHONPATH=str(site)) as server:
        (verdict,) = server.client.post("/v1/score", json=WRONG).json()["verdicts"]
    assert ([verdict], verdict["status"]) == (parsed_lines(done.stdout), "hallucinated")
    assert "$198.50" in (tmp_path / "page.html").read_text()
    assert 0 < (site / "groundstream/profiles/default/heads.safetensors").stat().st_size < 25_000_000
    assert (site / "groundstream/samples.jsonl").is_file()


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
