"""What every reader is: a model that takes a batch, and describes each word of it by a row of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from groundstream.linking.windows import Window

Floats = NDArray[np.floating[Any]]
Pooling = Literal["mean", "max", "min"]

LEXICAL = "lexical"
# The claim reader's branch, and the heads that score claims.
CLAIMS = "claims"


class Backbone(BaseModel):
    """A model on the Hugging Face Hub or in a folder, and how much of it to run."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["tuned", "encoder", "classifier", "causal", "entailment"]
    name: str
    revision: str | None = None
    layers: int | None = Field(default=None, ge=1, description="Stop the model after this many layers.")
    evidence_bytes: int = Field(default=2400, ge=600)


@dataclass(frozen=True)
class Tuning:
    """What a fit adds to a `tuned` backbone: the word features that it is told, and the changes to its weights."""

    hints: Sequence[str]
    connectives: Mapping[str, float]
    weights: Mapping[str, Floats]


@dataclass(frozen=True)
class Reading:
    """Named blocks of features, each with one row per word."""

    blocks: dict[str, Floats]
    coverage: float = 1.0


class Detector(Protocol):
    """A model. A word pass turns `Exhibit`s into `Reading`s, and the claim reader `Pair`s into `PairReading`s."""

    def read(self, exhibits: Sequence[Any], /) -> Sequence[Any]: ...


@dataclass(frozen=True)
class TokenFeatures:
    """Named blocks with one row per token of a window's answer, and each token's range in that text."""

    offsets: NDArray[np.int64]
    blocks: dict[str, Floats]


class ModelPass(Protocol):
    @property
    def pooling(self) -> dict[str, Pooling]:
        """How the tokens of one word combine, for each block."""

    @property
    def number_format(self) -> str: ...

    def run(self, windows: Sequence[Window]) -> list[TokenFeatures]: ...
