"""Token log probabilities, as OpenAI and Gemini give them."""

from typing import Any

from groundstream.formats.access import Record, either, peek, text
from groundstream.transcripts import Token

# OpenAI writes -9999 for a token that is outside its top twenty.
_SENTINEL = -1000


def read_tokens(logprobs: Any) -> list[Token]:
    entries = peek(logprobs.get("content") if isinstance(logprobs, dict) else logprobs)
    return [_token(entry, peek(entry.get("top_logprobs")), "logprob") for entry in entries]


def read_gemini_tokens(result: Record) -> list[Token]:
    chosen, top = peek(either(result, "chosenCandidates")), peek(either(result, "topCandidates"))
    rivals = [peek(step.get("candidates")) for step in top] + [[]] * (len(chosen) - len(top))
    return [_token(entry, own, "logProbability") for entry, own in zip(chosen, rivals, strict=False)]


def _token(chosen: Record, rivals: list[Record], key: str) -> Token:
    # The chosen token is usually among the rivals too, and must count once.
    is_listed = any(rival.get("token") == chosen.get("token") for rival in rivals)
    values = (either(entry, key) for entry in (rivals if is_listed else [chosen, *rivals]))
    known = (min(float(value), 0.0) for value in values if isinstance(value, int | float) and value > _SENTINEL)
    return Token(text(chosen.get("token")), tuple(known))
