"""The detectors. Model passes are imported only when a profile names them, since they import torch."""

from importlib import import_module

from groundstream.errors import SettingsError
from groundstream.readers.base import Backbone, Detector, ModelPass, Tuning
from groundstream.readers.windowed import WindowedDetector
from groundstream.settings import ScoringSettings

_PASSES = {
    "tuned": ("encoder", "EncoderPass"),
    "encoder": ("encoder", "EncoderPass"),
    "classifier": ("encoder", "ClassifierPass"),
    "causal": ("causal", "CausalPass"),
}


def load_detector(backbone: Backbone, settings: ScoringSettings, tuning: Tuning | None = None) -> Detector:
    if backbone.kind == "entailment":
        from groundstream.readers.runtime import Runtime
        from groundstream.readers.verifier import ClaimReader

        return ClaimReader(backbone, Runtime.choose(settings), tuning.weights if tuning else {})
    if backbone.kind == "tuned":
        from groundstream.readers.runtime import Runtime
        from groundstream.readers.tuned import TunedDetector

        if tuning is None:
            raise SettingsError(f"this profile has not tuned {backbone.name}; run `groundstream fit` with it first")
        return TunedDetector(backbone, Runtime.choose(settings), tuning)
    model = load_pass(backbone, settings)
    if settings.feature_cache:
        from groundstream.readers.stored import StoredPass

        model = StoredPass(model, backbone, settings.feature_cache)
    return WindowedDetector(model, backbone.evidence_bytes)


def load_pass(backbone: Backbone, settings: ScoringSettings) -> ModelPass:
    from groundstream.readers.runtime import Runtime

    module, name = _PASSES[backbone.kind]
    model: ModelPass = getattr(import_module(f"{__name__}.{module}"), name)(backbone, Runtime.choose(settings))
    return model
