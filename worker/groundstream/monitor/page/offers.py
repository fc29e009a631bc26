"""The rules that would mute a verdict."""

import json
import re

from groundstream.monitor.readings import Reading

_RULES = 20
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


def offered_rules(reading: Reading, tenant: str | None, agent: str | None) -> dict[str, str] | None:
    """As TOML: for findings `like` its own, and for those with the `same` words too."""
    if reading.status != "hallucinated":
        return None
    who = {"tenant": tenant, "agent": agent}
    reason = {"reason": f"False alarm in verdict {reading.id}."}
    found = [({"tool": own.tool, "check": own.check, "type": own.type}, own.text) for own in reading.spans]
    for call in reading.calls:
        found += [({"tool": call.name, "type": own.type}, "") for own in call.findings if own.type != "uncertain_call"]
    like = (who | keys | reason for keys, _ in found)
    same = (who | keys | {"text": text and "^" + _SPECIAL.sub(r"\\\g<0>", text) + "$"} | reason for keys, text in found)
    tables = {"like": map(_table, like), "same": map(_table, same)}
    return {name: "\n".join(list(dict.fromkeys(own))[:_RULES]) for name, own in tables.items()} if found else None


def _table(keys: dict[str, str | None]) -> str:
    return "[[mute]]\n" + "".join(f"{key} = {_string(value)}\n" for key, value in keys.items() if value)


def _string(text: str) -> str:
    if "\\" in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    # TOML reads JSON's escapes, and wants one more.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
