"""Fork copies of this process as it was at one moment.

A process that runs Kafka's or a server's threads cannot be forked safely, and a fresh interpreter would be slow to
start and would lack checks that were given as objects. So one quiet copy is made early, and it forks the others.
"""

import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recvfds, sendfds
from typing import NoReturn

from groundstream.errors import PoolError

log = logging.getLogger(__name__)

_START, _QUIT = "start", "quit"


class Template:
    def __init__(self, main: Callable[[Connection], None]) -> None:
        """Each copy runs `main` with a connection to the process that asked for it."""
        self._socket, theirs = socket.socketpair()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        self._pid = os.fork()
        if not self._pid:
            self._socket.close()
            _run_and_exit(lambda: _fork_on_request(theirs, main))
        theirs.close()
        self._requests = Connection(os.dup(self._socket.fileno()))
        self._lock = threading.Lock()

    def start(self) -> tuple[int, Connection]:
        with self._asking():
            self._requests.send(_START)
            (descriptor,) = recvfds(self._socket, 1)
            return self._requests.recv(), Connection(descriptor)

    def end(self, pid: int) -> str:
        """Kill a copy if it still runs, and say how it ended."""
        with self._asking():
            self._requests.send(pid)
            return ending(self._requests.recv())

    def close(self) -> None:
        """Kills every copy."""
        with self._lock:
            with suppress(OSError):
                self._requests.send(_QUIT)
            self._requests.close()
            self._socket.close()
        os.waitpid(self._pid, 0)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (EOFError, OSError):
                raise PoolError("the process that starts the jobs has ended") from None


def ending(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return "SIGKILL, as when memory runs out"
    return f"exit status {exit_code}" if exit_code >= 0 else signal.strsignal(-exit_code) or f"signal {-exit_code}"


def leave_signals_and_output_to_the_parent() -> None:
    """Ctrl-C and a service manager signal every process, while the parent still needs this one to finish."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # What a user's check prints must not land among the verdicts.
    os.dup2(2, 1)


def _fork_on_request(channel: socket.socket, main: Callable[[Connection], None]) -> None:
    leave_signals_and_output_to_the_parent()
    # A collection would write to every inherited object, and so copy the memory that all could share.
    gc.freeze()
    requests, copies = Connection(os.dup(channel.fileno())), set[int]()
    try:
        while (request := requests.recv()) != _QUIT:
            if request == _START:
                ours, theirs = socket.socketpair()
                if not (pid := os.fork()):
                    for inherited in (requests, channel, theirs):
                        inherited.close()
                    _run_and_exit(lambda: main(Connection(ours.detach())))  # noqa: B023
                copies.add(pid)
                with ours, theirs:
                    sendfds(channel, [theirs.fileno()])
                requests.send(pid)
            else:
                copies.remove(request)
                requests.send(_kill(request))
    finally:
        # Also when the parent was killed, or a copy that is stuck would outlive it.
        for pid in copies:
            _kill(pid)


def _kill(pid: int) -> int:
    """No copy is reaped before this, so its id cannot have passed to another process."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _run_and_exit(work: Callable[[], None]) -> NoReturn:
    """A fork must never return into its parent's code, nor run its exit handlers."""
    status = 1
    try:
        with suppress(EOFError, ConnectionError):
            work()
        status = 0
    except BaseException as error:
        log.warning("a job ended on %s", type(error).__name__)
        log.debug("the job's error", exc_info=error)
    finally:
        os._exit(status)
