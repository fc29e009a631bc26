"""The detectors. Model passes are imported only when a profile names them, since they import torch."""

from importlib import import_module

from groundstream.detectors.base import Backbone, Detector, ModelPass
from groundstream.detectors.windowed import WindowedDetector
from groundstream.settings import ScoringSettings

_PASSES = {
    "encoder": ("encoder", "EncoderPass"),
    "classifier": ("encoder", "ClassifierPass"),
    "causal": ("causal", "CausalPass"),
}


def load_detector(backbone: Backbone, settings: ScoringSettings) -> Detector:
    model = load_pass(backbone, settings)
    if settings.feature_cache:
        from groundstream.detectors.stored import StoredPass

        model = StoredPass(model, backbone, settings.feature_cache)
    return WindowedDetector(model, backbone.evidence_bytes)


def load_pass(backbone: Backbone, settings: ScoringSettings) -> ModelPass:
    from groundstream.detectors.runtime import Runtime

    module, name = _PASSES[backbone.kind]
    model: ModelPass = getattr(import_module(f"{__name__}.{module}"), name)(backbone, Runtime.choose(settings))
    return model
