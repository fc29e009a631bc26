"""Conversations as training sets hold them: ShareGPT's `from` and `value`, and the text of a ChatML template."""

import re
from collections.abc import Iterable, Iterator

from groundstream.formats.access import Record, call, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.text_calls import written_calls

_ASSISTANTS = ("gpt", "chatgpt", "bard", "bing")
_CALLS = ("function_call", "function-call", "tool_call")
_RESULTS = ("observation", "tool", "function", "function_response", "function-response", "tool_response")
_CHATML = re.compile(r"<\|im_start\|>(\w+)\s(.*?)(?:<\|im_end\|>|(?=<\|im_start\|>)|\Z)", re.DOTALL)


def is_sharegpt_message(message: Record) -> bool:
    return ("from" in message and "value" in message) or message.get("role") in (*_CALLS, "observation")


def sharegpt_drafts(messages: Iterable[Record]) -> Iterator[Draft]:
    for message in messages:
        speaker = text(message.get("from", message.get("role"))).lower()
        value = message.get("value", message.get("content"))
        if speaker in _CALLS:
            draft = Draft.by("assistant")
            for asked in written_calls(text(value)):
                draft.ask(asked)
        elif speaker in _RESULTS:
            draft = Draft.by("tool")
            draft.answer(call(None, None, None), value)
        else:
            draft = Draft.by("assistant" if speaker in _ASSISTANTS else speaker)
            add_content(draft, value)
        yield draft


def chatml_messages(template: object) -> list[Record]:
    is_chatml = isinstance(template, str) and "<|im_start|>" in template[:100]
    found = _CHATML.findall(str(template)) if is_chatml else []
    return [{"from": speaker, "value": said.strip()} for speaker, said in found]
