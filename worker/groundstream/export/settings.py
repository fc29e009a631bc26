"""Where verdicts go, frozen once loaded."""

import re
from dataclasses import dataclass, field

from groundstream.errors import SettingsError


@dataclass(frozen=True)
class ExportSettings:
    langfuse_url: str | None = field(default=None, repr=False)
    langfuse_public_key: str | None = field(default=None, repr=False)
    langfuse_secret_key: str | None = field(default=None, repr=False)
    phoenix_url: str | None = field(default=None, repr=False)
    phoenix_api_key: str | None = field(default=None, repr=False)
    otlp_url: str | None = field(default=None, repr=False)
    otlp_headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    no_text: bool = False

    def __post_init__(self) -> None:
        if not (self.langfuse_url or self.phoenix_url or self.otlp_url):
            raise SettingsError("say where the verdicts go, with --langfuse-url, --phoenix-url or --otlp-url")
        if self.langfuse_url and bool(self.langfuse_public_key) != bool(self.langfuse_secret_key):
            raise SettingsError("Langfuse needs both LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY")
        if self.phoenix_api_key and not re.fullmatch(r"[!-~]+", self.phoenix_api_key):
            raise SettingsError("Phoenix's key must be printable ASCII with no spaces")
        for name, value in self.otlp_headers:
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[!-~]([ -~]*[!-~])?", value)):
                raise SettingsError("each --otlp-header must be NAME=VALUE, in printable ASCII")
