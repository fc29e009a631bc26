"""Span annotations in Phoenix, which replaces one that has the same span, name and identifier."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from groundstream.export.destination import REFUSALS, Destination, Patience
from groundstream.export.evaluations import NAME, Evaluation


class Phoenix(Destination):
    name, flag, path, keys = "Phoenix", "--phoenix-url", "/v1/span_annotations", "PHOENIX_API_KEY"

    def __init__(self, url: str, patience: Patience, api_key: str | None) -> None:
        super().__init__(url, patience, {"Authorization": f"Bearer {api_key}"} if api_key else {})

    def send(self, evaluations: Sequence[Evaluation]) -> Counter[str]:
        reply = self._post((*REFUSALS, 404), json=_body(evaluations), params={"sync": "true"})
        if reply.status_code != 404:
            return Counter(written=len(evaluations)) if reply.is_success else self._refused(evaluations, reply)
        # It names the spans that it lacks. A verdict can outrun its span, so Phoenix is asked to wait for those.
        words = set(reply.text.replace(",", " ").split())
        if not (early := [own for own in evaluations if _span_id(own) in words]):
            raise self._wrong_setting(reply)
        waiting = self._post(json=_body(early), params={"sync": "false"})
        counts = Counter(queued=len(early)) if waiting.is_success else self._refused(early, waiting)
        rest = [own for own in evaluations if _span_id(own) not in words]
        return counts + self.send(rest) if rest else counts


def _span_id(own: Evaluation) -> str:
    # With no blank inside it, it can be told in Phoenix's list of missing spans.
    return "".join(filter(str.isalnum, own.trace.span_id)) if own.trace else ""


def _body(evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    annotations = [
        {
            "span_id": _span_id(own),
            "name": NAME,
            "annotator_kind": "CODE",
            "identifier": own.id,
            "result": {"label": own.label, "score": own.groundedness, "explanation": own.explanation},
            "metadata": own.details,
        }
        for own in evaluations
    ]
    return {"data": annotations}
