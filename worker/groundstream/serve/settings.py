"""The server's own settings."""

from dataclasses import dataclass, field

from groundstream.errors import SettingsError


@dataclass(frozen=True)
class ServeSettings:
    host: str = "127.0.0.1"
    http_port: int = 8000
    token: str | None = field(default=None, repr=False)
    # Records that may wait or be scored at once.
    max_queue: int = 1024

    def __post_init__(self) -> None:
        # An empty one most likely comes from a variable that was not set, and must not open the server.
        if self.token is not None and (not self.token or self.token != self.token.strip()):
            raise SettingsError("--token cannot be empty, or begin or end with a space")
        if not self.host:
            raise SettingsError("--host cannot be empty; 0.0.0.0 listens on every address")
