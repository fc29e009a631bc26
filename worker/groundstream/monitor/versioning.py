"""All that the monitor keeps in Kafka is JSON that names the version of its format."""

from typing import Self

import orjson
from pydantic import BaseModel

from groundstream.errors import GroundstreamError

# A new field with a default needs no new version. Any other change does, and `decode` must then upgrade the old ones.
FORMAT_VERSION = 1


class NewerFormatError(GroundstreamError):
    """To read on would miscount, and to write would damage what a later release stored."""


class Part(BaseModel):
    """A piece of a versioned record."""


class Versioned(Part):
    version: int = FORMAT_VERSION

    def encode(self) -> bytes:
        return orjson.dumps(self.model_dump(mode="json", exclude_defaults=True) | {"version": self.version})

    @classmethod
    def decode(cls, value: bytes) -> Self:
        """Raises `ValueError` for anything that no monitor wrote."""
        fields = orjson.loads(value)
        version = fields.get("version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise NewerFormatError(
                f"this group's topics hold format {version}, from a later release, and this one reads up to "
                f"{FORMAT_VERSION}. Upgrade, or start afresh with another --group."
            )
        return cls.model_validate(fields)
