"""Scores in Langfuse, which replaces a score that has the same id and timestamp."""

import base64
import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

from groundstream.export.destination import Destination, ExportError, Patience
from groundstream.export.evaluations import NAME, Evaluation

log = logging.getLogger(__name__)


class Langfuse(Destination):
    name, flag, path = "Langfuse", "--langfuse-url", "/api/public/scores"
    keys = "LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY"

    def __init__(self, url: str, patience: Patience, public_key: str | None, secret_key: str | None) -> None:
        credentials = base64.b64encode(f"{public_key}:{secret_key}".encode()).decode()
        super().__init__(url, patience, {"Authorization": f"Basic {credentials}"} if public_key else {})
        # Earlier servers take one score a request, and refuse a list.
        self._takes_lists: bool | None = None

    def send(self, evaluations: Sequence[Evaluation]) -> Counter[str]:
        if self._takes_lists is False:
            return sum(map(self._send_bare, evaluations), Counter())
        reply = self._post(json=[_score(own) for own in evaluations])
        if reply.status_code == 400 and self._takes_lists is None:
            counts = sum(map(self._send_bare, evaluations), Counter[str]())
            self._takes_lists = None if counts["refused"] else False
            return counts
        if not reply.is_success:
            return self._refused(evaluations, reply)
        self._takes_lists = True
        try:
            rejected = int(reply.json()["rejected"]) if reply.status_code == 207 else 0
        except (ValueError, LookupError, TypeError):
            raise ExportError("Langfuse took only some scores, and did not say how many") from None
        if rejected:
            log.error("Langfuse refused %d of %d scores", rejected, len(evaluations))
            log.debug("it said %r", reply.text[:500])
        return Counter(written=len(evaluations) - rejected, refused=rejected)

    def _send_bare(self, evaluation: Evaluation) -> Counter[str]:
        reply = self._post(json=_score(evaluation))
        return Counter(written=1) if reply.is_success else self._refused([evaluation], reply)


def _score(own: Evaluation) -> dict[str, Any]:
    value: dict[str, Any] = {"name": NAME, "dataType": "NUMERIC", "value": own.groundedness}
    if own.groundedness is None:
        # Any number would read as a judgement.
        value = {"name": f"{NAME}_status", "dataType": "CATEGORICAL", "value": own.label}
    place = {"traceId": own.trace.trace_id, "observationId": own.trace.span_id} if own.trace else {}
    about = {"timestamp": own.time.isoformat().replace("+00:00", "Z"), "comment": own.explanation}
    return {"id": own.id, **{name: id for name, id in place.items() if id}, **value, **about, "metadata": own.details}
