"""Seeds that depend on what is being made, never on what ran before."""

import hashlib
import json


def derive(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:7])
