"""Run the app, the sinks and the page until a signal or the first failure."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError

from groundstream.errors import BrokerError, GroundstreamError
from groundstream.monitor.app import MonitorApp
from groundstream.monitor.delivery import keep_delivering
from groundstream.monitor.feedback import Feedback
from groundstream.monitor.page.board import Board
from groundstream.monitor.page.following import keep_following
from groundstream.monitor.page.server import serving
from groundstream.monitor.settings import MonitorSettings, is_loopback
from groundstream.monitor.sinks import open_sinks
from groundstream.monitor.vitals import MonitorVitals
from groundstream.stream.clients import describe

log = logging.getLogger(__name__)

_STOP_SECONDS = 10


def run_monitor(
    settings: MonitorSettings, on_serving: Callable[[str], None] | None = None, stopping: Callable[[], bool] = bool
) -> None:
    """`on_serving` is given the page's address. Call it from the main thread."""
    for name in ("faust", "mode", "aiokafka", "aiohttp", "asyncio"):
        # They log every retry, and whole records. What matters reaches the user as one error.
        logging.getLogger(name).setLevel(logging.WARNING if log.isEnabledFor(logging.DEBUG) else logging.CRITICAL)
    # `asyncio.run` would wait for Faust's tasks, some of which ignore being cancelled.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    try:
        loop.run_until_complete(_run(settings, on_serving, stopping))
    except (KafkaError, ProducerSendError) as error:
        raise BrokerError(f"Kafka failed the monitor: {describe(error)}") from None


async def _run(
    settings: MonitorSettings, on_serving: Callable[[str], None] | None, stopping: Callable[[], bool]
) -> None:
    signalled, sinks = _stop_on_signal(), open_sinks(settings)
    names = [sink.name for sink in sinks]
    vitals = MonitorVitals(names, settings.stall_seconds)
    feedback = Feedback(settings)
    async with AsyncExitStack() as stack:
        work = [feedback.keep_following()]
        if settings.http_port is not None:
            board = Board(settings, feedback.marks)
            address = await stack.enter_async_context(serving(settings, board, vitals, feedback))
            log.info("the page is at %s", address)
            if on_serving:
                on_serving(address)
            work.append(keep_following(settings, board))
            if not settings.page_url and is_loopback(settings.http_host):
                settings = replace(settings, page_url=address)
        app = MonitorApp(settings, names, vitals, feedback.marks)
        work += [_keep_running(app, feedback), app.keep_sending()]
        work += [keep_delivering(app, sink, vitals) for sink in sinks]
        tasks = [app.failure, *map(asyncio.ensure_future, work)]
        ended: set[asyncio.Future[None]] = set()
        while not (ended or signalled.is_set() or stopping()):
            ended, _ = await asyncio.wait(tasks, timeout=0.1, return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            app.fail(task.exception() or GroundstreamError("the monitor stopped unasked"))
        # Nothing is lost if this is cut short. Leaving the group in good order only spares the others a wait.
        await asyncio.wait([asyncio.ensure_future(_leave(app))], timeout=_STOP_SECONDS)
        for task in tasks[1:]:
            task.cancel()
        await asyncio.wait(tasks[1:], timeout=1)
    if ended:
        app.failure.result()
    log.info("stopped")


async def _keep_running(app: MonitorApp, feedback: Feedback) -> None:
    await feedback.loaded.wait()
    await app.start()
    while not app.crashed:
        await asyncio.sleep(0.2)
    raise app.crash_reason


async def _leave(app: MonitorApp) -> None:
    with suppress(Exception):
        await app.finish()
        await app.consumer.leave()


def _stop_on_signal() -> asyncio.Event:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def handle(number: int) -> None:
        stop.set()
        # A second signal ends the process at once.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, handle, number)
    return stop
