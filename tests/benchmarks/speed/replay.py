"""The host's part alone: reading, linking, checks, briefs, heads and verdicts, with the passes' results replayed.

No device can take one job past this rate. Tokenizing is replayed too, since a worker does it in the models' process.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from groundstream import Pipeline


class Recorder:
    def __init__(self, detector):
        self.detector, self.replies = detector, []

    def read(self, batch):
        self.replies.append(self.detector.read(batch))
        return self.replies[-1]


class Replayer:
    def __init__(self, replies):
        self.replies = iter(replies)

    def read(self, batch):
        return next(self.replies)


def replayed(pipeline, work):
    """`work(pipeline)` gives measurements and scores. It runs with the models, then in a new process without them."""
    recorders = {name: Recorder(detector) for name, detector in pipeline._detectors.items()}
    real, scores = work(Pipeline(pipeline.profile, recorders, pipeline.settings))
    replayers = {name: Replayer(own.replies) for name, own in recorders.items()}
    with ProcessPoolExecutor(1, get_context("spawn")) as cold:
        runs, again = cold.submit(_replay, work, pipeline.profile, replayers, pipeline.settings).result()
    assert again == scores, "the replay gave other scores than the models did"
    return {name: run | {"spent": real[name]["seconds"]} for name, run in runs.items()}


def _replay(work, profile, replayers, settings):
    return work(Pipeline(profile, replayers, settings))
