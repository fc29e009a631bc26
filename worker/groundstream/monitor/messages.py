"""An alert in the words and shapes that Slack and Alertmanager take."""

import re
from typing import Any

from groundstream.events import Alert, AlertExample
from groundstream.monitor.patterns import Pattern
from groundstream.monitor.readings import clipped, json_text, rfc_3339

_NAMES = {
    "hallucinated": "GroundstreamHallucinating",
    "unverifiable": "GroundstreamUnverifiable",
    "dead_letters": "GroundstreamDeadLetters",
}
# Alertmanager resolves an alert that is not sent again within this long.
LEASE_SECONDS = 300
_LINE_CHARS = 400
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# Chat tools that copy Slack's webhooks act on these in plain text too.
_MENTION = re.compile(r"@(?=(?:all|channel|everyone|here)\b)", re.IGNORECASE)


def summary(alert: Alert) -> str:
    who = alert.agent or "An unnamed agent"
    who += f" of {alert.tenant}" if alert.tenant else ""
    if alert.kind == "dead_letters":
        figures = f"{alert.count} of {alert.total} records were dead letters"
        who = "The workers"
    else:
        figures = f"{alert.count} of {alert.total} turns were {alert.kind}"
    if alert.reason == "quiet":
        return _line(f"{who}: traffic has stopped, so the {alert.kind.replace('_', ' ')} alert ends")
    limit = f"over the limit of {_percent(alert.threshold)}" if alert.state == "firing" else "back to normal"
    return _line(f"{who}: {figures} ({_percent(alert.rate)}), {limit}")


def details(alert: Alert) -> list[str]:
    lines = [f"Window: {alert.window.start} to {alert.window.end}", *map(_example, alert.examples)]
    if top := alert.pattern:
        wording = "".join(text for text, _ in Pattern(top.type, top.check, top.tool, top.field).wording())
        times = "once" if top.count == 1 else f"{top.count:,} times"
        lines.insert(0, _line(f"Top pattern: it {wording}, {times} since {top.since}"))
    return lines


def slack_message(alert: Alert) -> dict[str, Any]:
    """Only `&`, `<` and `>` are escaped in Slack. The flags turn off formatting, mentions by name and previews."""
    text = "\n".join([f"[{alert.state.upper()}] {summary(alert)}", *details(alert)])
    escaped = _MENTION.sub("@\u200b", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    flags = dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False)
    if alert.url:
        escaped += f"\n<{alert.url.replace('&', '&amp;')}|See the records behind it>"
    return {"text": escaped, **flags, "alert": alert.to_dict()}


def alertmanager_entry(alert: Alert, now: float) -> dict[str, Any]:
    labels = {"alertname": _NAMES[alert.kind], "kind": alert.kind, "severity": "warning"}
    labels |= {name: value for name, value in (("tenant", alert.tenant), ("agent", alert.agent)) if value}
    # A window's times come from the agent's clock, so they cannot say when an alert starts or ends.
    ends = rfc_3339(now + LEASE_SECONDS) if alert.state == "firing" else alert.time
    return {
        "labels": labels,
        "annotations": {
            "summary": summary(alert),
            "description": "\n".join(details(alert)),
            "incident": alert.incident,
        },
        "startsAt": alert.time,
        "endsAt": ends,
    } | ({"generatorURL": alert.url} if alert.url else {})


def _example(example: AlertExample) -> str:
    parts = []
    for span in example.spans:
        said = json_text(span.text, 120) if span.text else "a span"
        if span.evidence:
            place = span.evidence.path or span.evidence.source
            truth = f"is {json_text(span.evidence.value, 120)}" if span.text else "differs"
            parts.append(f"{said}, but {place} {truth}")
        else:
            parts.append(f"{said} ({span.type})")
    return _line(f"• {example.transcript_id or example.id}: {'; '.join(filter(None, (*parts, example.note)))}")


def _line(text: str) -> str:
    """One line, so that no transcript can forge another."""
    return clipped(_UNPRINTABLE.sub(" ", text), _LINE_CHARS)


def _percent(share: float) -> str:
    return f"{share * 100:.3g}%"
