"""Keep a model pass's features on disk with joblib, so that a second fit runs no model."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import joblib
import orjson

from groundstream.linking.windows import Window
from groundstream.readers.base import Backbone, ModelPass, TokenFeatures

# Part of every key. Raise it whenever a model pass computes something else.
_FEATURES_VERSION = 2


class StoredPass:
    """joblib files are pickles, so the folder is private and only files of the same owner are read."""

    def __init__(self, model: ModelPass, backbone: Backbone, folder: Path) -> None:
        self.pooling = model.pooling
        self.number_format = model.number_format
        self._model = model
        local = sorted((file.name, file.stat().st_mtime_ns) for file in Path(backbone.name).glob("*.safetensors"))
        identity = [_FEATURES_VERSION, backbone.model_dump(exclude={"evidence_bytes"}), model.number_format, local]
        self._folder = folder / _digest(identity)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def run(self, windows: Sequence[Window]) -> list[TokenFeatures]:
        files = [
            self._folder / f"{_digest([window.evidence, window.answer, window.question])}.joblib" for window in windows
        ]
        found = {file: features for file in set(files) if (features := _load(file))}
        missing = {file: window for file, window in zip(files, windows, strict=True) if file not in found}
        for file, features in zip(missing, self._model.run(list(missing.values())), strict=True):
            partial = file.with_suffix(f".{os.getpid()}.partial")
            joblib.dump((features.offsets, features.blocks), partial)
            partial.replace(file)
            found[file] = features
        return [found[file] for file in files]


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value)).hexdigest()[:32]


def _load(file: Path) -> TokenFeatures | None:
    try:
        if hasattr(os, "getuid") and file.stat().st_uid != os.getuid():
            return None
        return TokenFeatures(*joblib.load(file))
    except Exception:
        # Absent or damaged: either way the features are computed again.
        return None
