"""A profile: backbones, fitted heads, a threshold, and how they were made. On disk it is a folder of two files."""

import hashlib
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import orjson
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from groundstream.errors import SettingsError
from groundstream.formats.envelope import first_problem
from groundstream.profiles.heads import Adapter, Linear, Trees
from groundstream.readers.base import CLAIMS, LEXICAL, Backbone, Floats, Tuning

_SHIPPED = Path(__file__).parent
_MANIFEST, _HEADS = "profile.json", "heads.safetensors"
_FORMAT = 4
_KINDS = ("trees", "claim_trees", "linear", "adapter", "tuning")

READER = Backbone(
    kind="entailment", name="cross-encoder/nli-deberta-v3-xsmall", revision="a150876415327c80daeff35ca6f68f5ed8cf5c24"
)
BACKBONES: dict[str, dict[str, Backbone]] = {
    "default": {
        "spans": Backbone(
            kind="tuned",
            name="answerdotai/ModernBERT-base",
            revision="8949b909ec900327062f0ebf497f51aef5e6f0c8",
            layers=4,
        ),
        CLAIMS: READER,
        # The heads that copy from the evidence are strongest in layers 18 and 19.
        "attention": Backbone(
            kind="causal",
            name="HuggingFaceTB/SmolLM2-135M-Instruct",
            revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
            layers=19,
            evidence_bytes=1200,
        ),
    },
    "lexical": {},
    "lettuce-qwen": {
        "spans": Backbone(
            kind="classifier",
            name="KRLabsOrg/lettucedect-base-modernbert-en-v1",
            revision="bbd77832f52f9bd87546a3924c032467921f5c34",
        ),
        "attention": Backbone(
            kind="causal", name="Qwen/Qwen2.5-0.5B", revision="060db6499f32faf8b98477b0a26969ef7d8b9987"
        ),
    },
}


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1, 2, 3, 4] = 1
    name: str
    backbones: dict[str, Backbone]
    threshold: float = Field(ge=0, le=1, description="A turn whose score is above this is flagged.")
    entropy_threshold: float = Field(default=1.5, ge=0, description="A call token above this, in nats, is uncertain.")
    varentropy_threshold: float = Field(default=4.0, ge=0)
    provenance: dict[str, Any]
    precisions: dict[str, float] = Field(description="How often each kind of finding was right in the fit.")
    blocks: dict[str, list[str]] = Field(description="The feature blocks that each model branch's head reads.")
    lexical_features: list[str]
    connectives: dict[str, float]
    # Format 2 adds these. They are left out where empty, so a profile of format 1 keeps its version.
    hints: list[str] = Field(default=[], exclude_if=operator.not_, description="What a tuned model is told of a word.")
    bands: dict[str, tuple[float, float]] = Field(
        default={},
        exclude_if=operator.not_,
        max_length=1,
        description="The costliest branch runs where the others' score lies between these.",
    )
    # Format 3 adds these.
    claim_features: list[str] = Field(default=[], exclude_if=operator.not_)
    claim_connectives: dict[str, float] = Field(default={}, exclude_if=operator.not_)
    # Format 4 adds this.
    report_lift: float = Field(
        default=0.0,
        ge=0,
        le=1,
        exclude_if=operator.not_,
        description="How far a plain report's logit moves up towards that of the word heads.",
    )


@dataclass(frozen=True)
class Profile:
    manifest: Manifest
    # The lexical branch's word heads, for contradiction and overgeneration.
    trees: tuple[Trees, ...]
    # `<branch>.word`, `<branch>.turn`, and the same two for each blend.
    linear: dict[str, Linear]
    adapters: dict[str, Adapter] = field(default_factory=dict)
    # The changes to the weights of each tuned backbone.
    tunings: dict[str, Mapping[str, Floats]] = field(default_factory=dict)
    # The head that scores a claim from the checks. `linear` then has `claims.turn`, and with models `claims.claim`.
    # Format 4 adds a second, for invented details, and `claims.first`, which weighs the two beside the doubts.
    claim_trees: tuple[Trees, ...] = ()

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(orjson.dumps(self.manifest.model_dump(), option=orjson.OPT_SORT_KEYS))
        for name, array in sorted(self._arrays()):
            digest.update(name.encode() + array.tobytes())
        return digest.hexdigest()[:8]

    @property
    def voters(self) -> list[str]:
        """The branches that count towards the score. A model with no head votes only if it is a classifier."""
        backbones = self.manifest.backbones.items()
        return [
            LEXICAL,
            *(name for name, model in backbones if name in self.manifest.blocks or model.kind == "classifier"),
        ]

    def tuning(self, branch: str) -> Tuning | None:
        weights = self.tunings.get(branch)
        return Tuning(self.manifest.hints, self.manifest.connectives, weights) if weights else None

    def changed(self, **fields: Any) -> "Profile":
        return replace(self, manifest=self.manifest.model_copy(update=fields))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        heads = safetensors.numpy.save(dict(self._arrays()))
        manifest = {**self.manifest.model_dump(), "heads_sha256": hashlib.sha256(heads).hexdigest()}
        (folder / _HEADS).write_bytes(heads)
        (folder / _MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))

    def _arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        kinds: dict[str, dict[Any, Any]] = {
            "trees": dict(enumerate(self.trees)),
            "claim_trees": dict(enumerate(self.claim_trees)),
            "linear": self.linear,
            "adapter": self.adapters,
            "tuning": self.tunings,
        }
        for kind, heads in kinds.items():
            for name, head in heads.items():
                for part, array in (head if kind == "tuning" else asdict(head)).items():
                    yield f"{kind}/{name}/{part}", np.ascontiguousarray(array)


def blend_name(branches: Iterable[str]) -> str:
    return "blend:" + "+".join(sorted(branches))


def load_profile(profile: str | Path) -> Profile:
    """A shipped profile by name, or a folder that `fit` or `calibrate` wrote."""
    if profile == "lettuce-qwen":
        return unfitted(str(profile), BACKBONES["lettuce-qwen"])
    folder = _SHIPPED / profile if profile in BACKBONES else Path(profile)
    if not (folder / _MANIFEST).is_file():
        raise SettingsError(
            f"no profile {str(profile)!r}: use {', '.join(BACKBONES)} or a folder that holds {_MANIFEST}"
        )
    try:
        return _read(folder)
    except ValidationError as error:
        raise SettingsError(f"the profile in {folder} is damaged: {first_problem(error)}") from None
    except (OSError, ValueError, TypeError, KeyError, safetensors.SafetensorError) as error:
        raise SettingsError(f"the profile in {folder} is damaged: {error}") from None


def unfitted(name: str, backbones: dict[str, Backbone]) -> Profile:
    """The shipped lexical heads beside backbones that have none."""
    provenance = {"lexical_heads": "those of the lexical profile", "model_heads": "not fitted"}
    # The claim heads have no place for these models' votes, so the word heads score the turn.
    lexical = replace(load_profile("lexical"), claim_trees=())
    return lexical.changed(name=name, backbones=backbones, threshold=0.5, provenance=provenance)


def _read(folder: Path) -> Profile:
    stored = dict(orjson.loads((folder / _MANIFEST).read_bytes()))
    if isinstance(found := stored.get("format"), int) and found > _FORMAT:
        raise SettingsError(f"the profile in {folder} has format {found}; upgrade groundstream to open it")
    manifest, data = Manifest.model_validate(stored), (folder / _HEADS).read_bytes()
    if hashlib.sha256(data).hexdigest() != stored.get("heads_sha256"):
        raise ValueError(f"{_HEADS} is not the file that {_MANIFEST} was written with")
    heads: dict[str, dict[str, dict[str, Any]]] = {kind: {} for kind in _KINDS}
    for key, array in safetensors.numpy.load(data).items():
        kind, name, part = key.split("/")
        heads[kind].setdefault(name, {})[part] = array
    return Profile(
        manifest,
        tuple(Trees(**parts) for _, parts in sorted(heads["trees"].items())),
        {name: Linear(**parts) for name, parts in heads["linear"].items()},
        {name: Adapter(**parts) for name, parts in heads["adapter"].items()},
        dict(heads["tuning"]),
        tuple(Trees(**parts) for _, parts in sorted(heads["claim_trees"].items())),
    )
