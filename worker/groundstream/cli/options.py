"""Flags that several commands share. Each group reaches its command as one frozen settings object."""

import os
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from groundstream.cli.terminal import set_log_format, set_log_level
from groundstream.settings import (
    FusionMode,
    JudgeMode,
    JudgeSettings,
    KafkaSettings,
    Limits,
    Precision,
    ScoringSettings,
    WorkerSettings,
)

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

POSITIVE = click.IntRange(min=1)
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def option(flag: str, *names: str, **attributes: Any) -> Decorator:
    """A flag that can also be set as `GROUNDSTREAM_<FLAG>`."""
    variable = "GROUNDSTREAM_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, **attributes)


def _bundle(name: str, settings: type, *options: Decorator, prefix: str = "") -> Decorator:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(**values: Any) -> Any:
            own = {f.name: values.pop(prefix + f.name) for f in fields(settings) if prefix + f.name in values}
            return command(**values, **{name: settings(**own)})

        for add in reversed(options):
            bundled = add(bundled)  # type: ignore[assignment]
        return bundled

    return decorate


def pairs(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    if any("=" not in text for text in given):
        raise click.BadParameter("write each as KEY=VALUE")
    return tuple((key, value) for key, _, value in (text.partition("=") for text in given))


def _weights(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    return {name: click.FloatRange(0, 1)(text, parameter, context) for name, text in pairs(context, parameter, given)}


def default_feature_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "groundstream" / "features"


def _kafka_options(servers: Decorator) -> Decorator:
    return _bundle(
        "kafka",
        KafkaSettings,
        servers,
        option(
            "--kafka-option",
            "options",
            multiple=True,
            metavar="KEY=VALUE",
            callback=pairs,
            help="A kafka-python setting, such as security_protocol=SSL. Repeat for more.",
        ),
        option(
            "--connect-timeout-seconds",
            type=click.FloatRange(min=0, min_open=True),
            default=KafkaSettings.connect_timeout_seconds,
            help="How long to try the brokers at start.",
        ),
    )


def optional_kafka_options(meaning: str) -> Decorator:
    """`kafka.bootstrap_servers` is empty unless it is given."""
    return _kafka_options(option("--bootstrap-servers", default="", show_default=False, help=meaning))


kafka_options = _kafka_options(
    option("--bootstrap-servers", default=KafkaSettings.bootstrap_servers, help="Brokers, as HOST:PORT,HOST:PORT.")
)
limit_options = _bundle(
    "limits",
    Limits,
    option("--max-record-bytes", type=POSITIVE, default=Limits.max_record_bytes, help="Refuse larger records."),
    option("--max-depth", type=click.IntRange(1, 250), default=Limits.max_depth, help="Refuse deeper nesting."),
    option("--max-answer-chars", type=POSITIVE, default=Limits.max_answer_chars, help="Refuse longer answers."),
    option("--max-messages", type=POSITIVE, default=Limits.max_messages, help="Refuse longer conversations."),
)

profile_option = option(
    "--profile", default="default", help="default, lexical, lettuce-qwen, or a folder from `fit` or `calibrate`."
)
redis_options = (
    option("--redis-url", help="Share normalized results through Redis. Without it, they are cached in process."),
    option("--cache-ttl-seconds", type=POSITIVE, default=ScoringSettings.cache_ttl_seconds, help="Life of an entry."),
)
decision_options = (
    option(
        "--fusion",
        type=click.Choice(get_args(FusionMode)),
        default=ScoringSettings.fusion,
        help="`mean` flags when the branches' plain mean passes 0.5.",
    ),
    option("--threshold", type=click.FloatRange(0, 1), help="Flag scores above this.  [default: the profile's]"),
)
check_options = (
    option("--check", "checks", multiple=True, metavar="MODULE:NAME", help="Add a check of your own. Repeat for more."),
    option("--disable", multiple=True, metavar="NAME", help="Turn off a check that `groundstream checks` lists."),
)
rule_options = (
    option(
        "--rules",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A TOML file that mutes findings and sets thresholds. It is read again when it changes.",
    ),
    option(
        "--excerpts",
        type=click.Choice(["on", "off"], case_sensitive=False),
        default="on",
        callback=lambda _context, _parameter, choice: choice == "on",
        help="`off` keeps the question and the evidence out of verdicts.",
    ),
)
job_options = (
    option(
        "--record-timeout",
        type=click.FloatRange(min=0),
        default=ScoringSettings.record_timeout,
        metavar="SECONDS",
        help="Give up on a record after this long. 0 never does.",
    ),
    option(
        "--jobs",
        type=click.IntRange(0, 256),
        metavar="N",
        help="Processes that score. 0 uses this one, with no deadline.  [default: one for each core]",
    ),
)
risk_option = option(
    "--risk-weight",
    "risk_weights",
    multiple=True,
    metavar="SIGNAL=WEIGHT",
    callback=_weights,
    help="The weight of a risk signal, or of one that transcripts name in `signals`.",
)
_SHARE = click.FloatRange(0, 1)
judge_options = _bundle(
    "judge",
    JudgeSettings,
    option("--judge-url", help="An OpenAI-compatible endpoint. Its key is GROUNDSTREAM_JUDGE_API_KEY."),
    option("--judge-model", help="The model that judges."),
    option("--judge-mode", type=click.Choice(get_args(JudgeMode)), default=JudgeSettings.mode, help="Turns to judge."),
    option("--judge-sample-rate", type=_SHARE, default=JudgeSettings.sample_rate, help="For the mode `sample`."),
    option("--judge-reliable-from", type=_SHARE, default=JudgeSettings.reliable_from, help="Least reliable score."),
    option(
        "--judge-timeout-seconds",
        type=click.FloatRange(min=0, min_open=True),
        default=JudgeSettings.timeout_seconds,
        help="The longest that a batch waits for the judge.",
    ),
    option("--judge-retries", type=click.IntRange(min=0), default=JudgeSettings.retries, help="For each turn."),
    option("--judge-concurrency", type=POSITIVE, default=JudgeSettings.concurrency, help="Calls at once."),
    option("--judge-calls-per-minute", type=POSITIVE, default=JudgeSettings.calls_per_minute, help="For each worker."),
    option("--judge-max-tokens", type=POSITIVE, default=JudgeSettings.max_tokens, help="The longest reply."),
    prefix="judge_",
)
feature_cache_option = click.option(
    "--feature-cache", type=FOLDER, help="Keep model features in this folder (joblib files), and reuse them."
)


def scoring_options(*extra: Decorator) -> Decorator:
    """Gives the command `profile` and `scoring`."""
    bundle = _bundle(
        "scoring",
        ScoringSettings,
        profile_option,
        option("--device", default=ScoringSettings.device, help="auto, cpu, cuda, cuda:N or mps."),
        option(
            "--precision",
            type=click.Choice(get_args(Precision)),
            default=ScoringSettings.precision,
            help="`auto` takes bf16 or int8 where the hardware is fast at it.",
        ),
        option(
            "--no-cascade",
            "cascade",
            is_flag=True,
            callback=lambda _context, _parameter, is_given: not is_given,
            help="Run every model pass, even where cheaper signals settle the verdict.",
        ),
        option("--token-budget", type=POSITIVE, help="Tokens in one model call.  [default: by device]"),
        *check_options,
        *rule_options,
        *job_options,
        *extra,
    )
    return lambda command: limit_options(bundle(command))


def verdict_options(command: Command) -> Command:
    """Everything that shapes a verdict."""
    return judge_options(scoring_options(*decision_options, *redis_options, risk_option)(command))


def topic_options(command: Command) -> Command:
    for add in (
        option("--dead-letter-topic", default=WorkerSettings.dead_letter_topic, help="Where refused records go."),
        option("--output-topic", default=WorkerSettings.output_topic, help="Where verdicts go."),
        option("--input-topic", default=WorkerSettings.input_topic, help="Where transcripts arrive."),
    ):
        command = add(command)
    return command


no_text_option = option("--no-text", is_flag=True, help="Keep answers, values and payloads out of what is published.")
schema_registry_option = option(
    "--schema-registry-url",
    help="A Confluent Schema Registry, for records in Avro or Protobuf. Credentials go in the URL.",
)


def log_options(command: click.Command) -> click.Command:
    option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default="info",
        expose_value=False,
        callback=lambda _context, _parameter, level: set_log_level(level),
        help="At `debug`, errors come with tracebacks, which can quote transcripts.",
    )(command)
    option(
        "--log-format",
        type=click.Choice(["text", "json"]),
        default="text",
        expose_value=False,
        callback=lambda _context, _parameter, name: set_log_format(name),
        help="`json` writes one object on each line.",
    )(command)
    return command
