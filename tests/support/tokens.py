"""Unsigned JWTs, which Kafka's own OAUTHBEARER validator takes."""

import base64
import json
import time


def _token(seconds):
    parts = ({"alg": "none"}, {"sub": "ida", "iat": int(time.time()) - 600, "exp": int(time.time()) + seconds})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class Provider:
    def token(self):
        return _token(3600)


def expired():
    return _token(-300)
