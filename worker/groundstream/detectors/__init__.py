"""The detectors. Model passes are imported only when a profile names them, since they import torch."""

from importlib import import_module

from groundstream.detectors.base import Backbone, ModelPass
from groundstream.settings import ScoringSettings

_PASSES = {
    "encoder": ("encoder", "EncoderPass"),
    "classifier": ("encoder", "ClassifierPass"),
    "causal": ("causal", "CausalPass"),
}


def load_pass(backbone: Backbone, settings: ScoringSettings) -> ModelPass:
    from groundstream.detectors.runtime import Runtime

    module, name = _PASSES[backbone.kind]
    model: ModelPass = getattr(import_module(f"{__name__}.{module}"), name)(backbone, Runtime.choose(settings))
    return model
