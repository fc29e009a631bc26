"""Post to one tracing tool, again and again while it is down. No error names its URL, which may hold a secret."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from groundstream.errors import GroundstreamError, SettingsError
from groundstream.export.evaluations import Evaluation

log = logging.getLogger(__name__)

# The tool has read the verdicts and will not have them.
REFUSALS = (400, 413, 422)
_ATTEMPT_SECONDS = 20
_LONGEST_WAIT_SECONDS = 30
_LONGEST_ASKED_WAIT_SECONDS = 300


class ExportError(GroundstreamError):
    """A tool cannot be reached, or its address or key is wrong."""


class StoppedError(Exception):
    """The command was told to stop while a tool was down."""


@dataclass(frozen=True)
class Patience:
    seconds: float
    # Waits that long, and says whether to stop.
    wait: Callable[[float], bool]


class Destination:
    name: str
    flag: str
    path: str
    # The settings that hold its credentials.
    keys: str
    needs_trace = True

    def __init__(self, url: str, patience: Patience, headers: Mapping[str, str]) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise SettingsError(f"{self.flag} must look like https://host")
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(self.path) + self.path)
        self._patience = patience
        self._client = httpx.Client(headers={"User-Agent": "groundstream", **headers}, timeout=_ATTEMPT_SECONDS)

    def send(self, evaluations: Sequence[Evaluation]) -> Counter[str]:
        """How many were `written`, `queued` or `refused`."""
        raise NotImplementedError

    def close(self) -> None:
        self._client.close()

    def _post(self, expected: Sequence[int] = REFUSALS, **request: Any) -> httpx.Response:
        """Gives a success, or an answer with an `expected` status."""
        deadline, pause = time.monotonic() + self._patience.seconds, 0.5
        while True:
            asked = ""
            try:
                reply = self._client.post(self._url, **request)
            except httpx.RequestError as error:
                cause = type(error).__name__
            else:
                # A web page is the front of the tool, or a proxy's sign-in, and has taken nothing.
                is_page = reply.headers.get("Content-Type", "").startswith("text/html")
                if (reply.is_success and not is_page) or reply.status_code in expected:
                    return reply
                if reply.status_code < 500 and reply.status_code not in (408, 429):
                    raise self._wrong_setting(reply)
                cause, asked = f"HTTP {reply.status_code}", reply.headers.get("Retry-After", "")
            if (left := deadline - time.monotonic()) <= 0:
                raise ExportError(f"{self.name} did not take the verdicts ({cause}). Check {self.flag}.")
            wait = min(max(pause, float(asked) if asked.isdecimal() else 0), _LONGEST_ASKED_WAIT_SECONDS, left)
            log.warning("%s failed (%s); trying again in %.3g s", self.name, cause, wait)
            if self._patience.wait(wait):
                raise StoppedError
            pause = min(2 * pause, _LONGEST_WAIT_SECONDS)

    def _wrong_setting(self, reply: httpx.Response) -> ExportError:
        setting = self.keys if reply.status_code in (401, 403) else self.flag
        answer = "with a web page" if reply.is_success else f"HTTP {reply.status_code}"
        return ExportError(f"{self.name} answered {answer}. Check {setting}.")

    def _refused(self, evaluations: Sequence[Evaluation], reply: httpx.Response) -> Counter[str]:
        """One bad verdict must not take its batch with it."""
        if len(evaluations) > 1:
            half = len(evaluations) // 2
            return self.send(evaluations[:half]) + self.send(evaluations[half:])
        log.error("%s refused the verdict %r (HTTP %d)", self.name, evaluations[0].id, reply.status_code)
        log.debug("it said %r", reply.text[:500])
        return Counter(refused=1)
