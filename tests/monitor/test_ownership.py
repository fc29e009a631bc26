"""A monitor that wakes outside its group races its own heartbeat, so a real broker shows this only now and then."""

import asyncio
from types import SimpleNamespace

from groundstream.monitor.app import MonitorApp
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.tallies import Batch
from groundstream.monitor.vitals import MonitorVitals


def test_a_monitor_whose_commit_is_refused_counts_nothing():
    applied = []

    async def wake():
        async def refuse(_offsets):
            app.consumer_generation_id += 1
            return False

        app = MonitorApp(MonitorSettings(), [], MonitorVitals([], 60))
        app.consumer = SimpleNamespace(commit_offsets=refuse)
        app.shards = {0: SimpleNamespace(apply=lambda batch, _now: applied.append(batch))}
        generation = app._ready_generation = app.consumer_generation_id
        value = Batch(id="stale").encode()
        await app._count(SimpleNamespace(topic="t", partition=0, offset=7, generation_id=generation, value=value))
        return app.is_ready

    assert (asyncio.run(wake()), applied) == (False, [])
