"""A model that can be made to hang or crash, and a pipeline that only asks it."""

import os

from groundstream import Pipeline

from tests.support.misbehaving import misbehave


class Model:
    def read(self, answers):
        for answer in answers:
            misbehave(answer)
        return [os.getpid()] * len(answers)


def open_models():
    return {"fake": Model()}


class Asking(Pipeline):
    """Each verdict's metadata names the process in which the model ran."""

    def score_turns(self, turns):
        turns = list(turns)
        pids = self._detectors["fake"].read([turn.answer for turn in turns])
        verdicts = Pipeline(self.profile, {}, self.settings).score_turns(turns)
        return [own.model_copy(update={"metadata": {"model": pid}}) for own, pid in zip(verdicts, pids, strict=True)]

    def warm_up(self):
        self._detectors["fake"].read(["A sample."])
