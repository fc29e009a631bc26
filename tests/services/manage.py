"""`up` starts Kafka and Redis, `down` stops them, and `around COMMAND…` runs a command while they are up."""

import os
import shutil
import signal
import subprocess
import sys
import time

from servers import STATE, Kafka, Redis, require_programs

ENVIRONMENT = STATE.with_name(".services.env")
RUN = STATE / "run"
SERVERS = {"GROUNDSTREAM_BOOTSTRAP_SERVERS": Kafka, "GROUNDSTREAM_REDIS_URL": Redis}


def is_ours(pid):
    """A process id is reused, so only one that still names our folder is ours."""
    shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True, check=False)
    return str(RUN) in shown.stdout


def running():
    pids = (int(file.read_text()) for file in RUN.glob("*.pid"))
    return [pid for pid in pids if is_ours(pid)]


def up():
    """Whether they had to be started."""
    if ENVIRONMENT.exists() and len(running()) == len(SERVERS):
        return False
    require_programs()
    down()
    lines = []
    try:
        for variable, kind in SERVERS.items():
            server = kind(RUN / kind.__name__.lower()).start()
            server.folder.with_suffix(".pid").write_text(str(server.process.pid))
            lines.append(f"{variable}={server.address}\n")
    except RuntimeError as error:
        down()
        sys.exit(str(error))
    ENVIRONMENT.write_text("".join(lines))
    return True


def down():
    # Their data is thrown away, so there is nothing to shut down cleanly for.
    for pid in running():
        os.kill(pid, signal.SIGKILL)
    while running():
        time.sleep(0.1)
    shutil.rmtree(RUN, ignore_errors=True)
    ENVIRONMENT.unlink(missing_ok=True)


def around(command):
    was_started = up()
    try:
        return subprocess.call(command)
    finally:
        if was_started:
            down()


match sys.argv[1:]:
    case ["up"]:
        up()
        print(ENVIRONMENT.read_text() + "To use them in this shell: export $(cat .services.env)")
    case ["down"]:
        down()
    case ["around", *command] if command:
        sys.exit(around(command))
    case _:
        sys.exit(__doc__)
