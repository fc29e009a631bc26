"""Settings, frozen once loaded. The command line fills them from flags and `GROUNDSTREAM_*` variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from groundstream.errors import SettingsError

Precision = Literal["auto", "fp32", "bf16", "int8"]
FusionMode = Literal["calibrated", "mean"]

JudgeMode = Literal["uncertain", "flagged", "sample", "all"]

SEED = 1241
HELD_OUT_SHARE = 0.2
TUNING_CLAIMS = 64_000
READER_CLAIMS = 13_000


@dataclass(frozen=True)
class Limits:
    """Past any of these, a record is refused before it is scored."""

    max_record_bytes: int = 8 * 1024 * 1024
    max_depth: int = 200
    max_answer_chars: int = 100_000
    max_messages: int = 5_000


@dataclass(frozen=True)
class JudgeSettings:
    """The judge is off until it has a `url`. Its key is read from the environment, and is never a setting."""

    url: str | None = field(default=None, repr=False)
    model: str | None = None
    mode: JudgeMode = "uncertain"
    sample_rate: float = 0.05
    reliable_from: float = 0.8
    # For all of a batch's calls together, retries included.
    timeout_seconds: float = 20.0
    retries: int = 2
    concurrency: int = 8
    calls_per_minute: int = 60
    max_tokens: int = 2000

    def __post_init__(self) -> None:
        if bool(self.url) != bool(self.model):
            raise SettingsError("the judge needs both a URL (--judge-url) and a model (--judge-model)")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise SettingsError("the judge's URL must look like https://host/v1")
        if self.mode not in get_args(JudgeMode):
            raise SettingsError(f"the judge's mode must be one of {', '.join(get_args(JudgeMode))}")


@dataclass(frozen=True)
class ScoringSettings:
    device: str = "auto"
    precision: Precision = "auto"
    fusion: FusionMode = "calibrated"
    # None takes the profile's threshold, and a budget that suits the device.
    threshold: float | None = None
    token_budget: int | None = None
    redis_url: str | None = field(default=None, repr=False)
    cache_ttl_seconds: int = 3600
    limits: Limits = Limits()
    # Where model features are kept between runs, if anywhere.
    feature_cache: Path | None = None
    risk_weights: Mapping[str, float] = field(default_factory=dict)
    judge: JudgeSettings = JudgeSettings()
    # Skip a model pass where cheaper signals settle the verdict.
    cascade: bool = True
    # Checks to add, each an object or `module:name`, and the names of those to turn off.
    checks: Sequence[Any] = ()
    disable: Sequence[str] = ()
    rules: Path | None = None
    # Whether verdicts quote the question and the evidence.
    excerpts: bool = True
    # These two are for a `Pool`, which the commands score in. A `Pipeline` alone runs in its caller's thread.
    # Seconds for each record, or 0 for no deadline.
    record_timeout: float = 30.0
    # None takes one for each core, and 0 scores in the caller's process.
    jobs: int | None = None

    def __post_init__(self) -> None:
        for name, choices in (("precision", get_args(Precision)), ("fusion", get_args(FusionMode))):
            if getattr(self, name) not in choices:
                raise SettingsError(f"{name} must be one of {', '.join(choices)}")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise SettingsError("threshold must be between 0 and 1")
        if not self.record_timeout >= 0:
            raise SettingsError("the record timeout must be a number of seconds, or 0 for none")
        if self.jobs is not None and self.jobs < 0:
            raise SettingsError("the number of jobs cannot be negative")
        if not all(0 <= weight <= 1 for weight in self.risk_weights.values()):
            raise SettingsError("a risk weight must be between 0 and 1")


@dataclass(frozen=True)
class KafkaSettings:
    bootstrap_servers: str = "localhost:9092"
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    connect_timeout_seconds: float = 15.0


@dataclass(frozen=True)
class WorkerSettings:
    kafka: KafkaSettings = KafkaSettings()
    input_topic: str = "transcripts"
    output_topic: str = "verdicts"
    dead_letter_topic: str = "transcripts.dlq"
    group: str = "groundstream"
    create_topics: bool = False
    partitions: int = 12
    max_batch_records: int = 256
    stall_seconds: int = 600
    no_text: bool = False
    schema_registry_url: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # A worker that read its own output would feed on it for ever.
        if self.input_topic in (self.output_topic, self.dead_letter_topic):
            raise SettingsError("the input topic must differ from the output and dead-letter topics")
