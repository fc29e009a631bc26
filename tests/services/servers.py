"""Real Kafka, Redis and Alertmanager on loopback. Only the standard library is used, so no install comes first."""

import hashlib
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
STATE = Path(__file__).parents[2] / ".services"
_PACKAGES = {
    "ps": ("procps", "procps"),
    "java": ("default-jre-headless", "openjdk"),
    "mvn": ("maven", "maven"),
    "redis-server": ("redis-server", "redis"),
}
_START_SECONDS = 120


def require_programs():
    missing = [program for program in _PACKAGES if not shutil.which(program)]
    debian, brew = ([_PACKAGES[program][side] for program in missing] for side in (0, 1))
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        print("installing", *debian, file=sys.stderr)
        quiet = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, "stdout": subprocess.DEVNULL}
        subprocess.run(["apt-get", "update", "-qq"], check=False, **quiet)
        subprocess.run(["apt-get", "install", "-y", "-qq", *debian], check=True, **quiet)
    elif missing:
        sys.exit(
            f"Kafka and Redis need {', '.join(missing)}. Install with one of:\n"
            f"  sudo apt-get install {' '.join(debian)}\n  brew install {' '.join(brew)}"
        )
    shown = subprocess.run(["java", "-version"], capture_output=True, text=True, check=False).stderr
    if not (version := re.search(r'version "(\d+)', shown)) or int(version[1]) < 17:
        sys.exit("Kafka needs Java 17 or later as `java`. Install openjdk-17-jre-headless, or `brew install openjdk`.")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [own.getsockname()[1] for own in sockets]
    for own in sockets:
        own.close()
    return ports


class Server:
    """`start` returns once the server answers. Its data outlives a restart."""

    request, reply = b"", b""

    def __init__(self, folder, port):
        self.folder, self.port, self.process = folder, port, None
        folder.mkdir(parents=True, exist_ok=True)

    def command(self):
        raise NotImplementedError

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        return self

    def answers(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=2) as connection:
                connection.sendall(self.request)
                return self.reply in connection.recv(64)
        except OSError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    request, reply = b"PING\r\n", b"\r\n"

    def __init__(self, folder, *flags):
        super().__init__(folder, *free_ports(1))
        self._flags = [str(flag) for flag in flags]
        self.address = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder), *self._flags]
        return ["redis-server", *place, "--save", "", "--set-proc-title", "no", "--pidfile", str(self.folder / "pid")]


class Alertmanager(Server):
    request, reply = b"GET /-/ready HTTP/1.0\r\n\r\n", b"200 OK"

    def __init__(self, folder, program):
        super().__init__(folder, *free_ports(1))
        self._program, self._config = program, folder / "alertmanager.yaml"
        self._config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
        self.address = f"http://127.0.0.1:{self.port}"

    def command(self):
        place = [f"--web.listen-address=127.0.0.1:{self.port}", "--cluster.listen-address="]
        return [self._program, *place, f"--config.file={self._config}", f"--storage.path={self.folder}"]


class Kafka(Server):
    # An ApiVersions request, and the correlation id that its reply repeats.
    request, reply = struct.pack(">ihh4sh", 10, 18, 0, b"ping", -1), b"ping"

    def __init__(self, folder, listeners="", settings=None, format_flags=()):
        port, controller = free_ports(2)
        super().__init__(folder, port)
        self.address = f"127.0.0.1:{port}"
        self._java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{_kafka_jars()}/*"]
        self._properties = folder / "server.properties"
        standard = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{controller}{listeners}",
            "advertised.listeners": f"PLAINTEXT://{self.address}{listeners}",
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 3,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        }
        self._properties.write_text("".join(f"{key}={value}\n" for key, value in (standard | (settings or {})).items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "Z3JvdW5kc3RyZWFtLWRldg", "-c", str(self._properties)]
        _run([*self._java, *storage, *format_flags])

    def command(self):
        return [*self._java, "kafka.Kafka", str(self._properties)]


def _kafka_jars():
    folder = STATE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    if not folder.is_dir():
        print("fetching Apache Kafka from Maven Central", file=sys.stderr)
        partial = folder.with_suffix(".partial")
        _run(["mvn", "-B", "-q", "-f", str(POM), "dependency:copy-dependencies", f"-DoutputDirectory={partial}"])
        partial.rename(folder)
    return folder


def _run(command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}")
