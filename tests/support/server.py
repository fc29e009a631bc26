"""The real `groundstream serve`, on a free port."""

import os
import re
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

from tests.support.commands import GROUNDSTREAM, wait_until


@contextmanager
def serving(folder, *flags, program=GROUNDSTREAM, profile="lexical", **environment):
    log, output = folder / "serve.log", folder / "serve.out"
    command = [*program, "serve", "--profile", profile, "--http-port", "0", *map(str, flags)]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GROUNDSTREAM_")}
    with log.open("wb") as errors, output.open("wb") as verdicts:
        process = subprocess.Popen(command, stdout=verdicts, stderr=errors, cwd=folder, env=inherited | environment)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"listening on (http://\S+:(\d+))", log.read_text())

    try:
        url, port = wait_until(address, "the server", 600).groups()
        with httpx.Client(base_url=url, timeout=180, trust_env=False) as client:
            yield SimpleNamespace(url=url, port=int(port), client=client, process=process, log=log, output=output)
        assert "Traceback" not in log.read_text(), log.read_text()
    finally:
        process.kill()
        process.wait()
