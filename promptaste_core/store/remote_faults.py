"""What a remote store's errors mean. Only their codes are shown, because a message can quote the credentials."""

import re
from typing import Any

_WRONG_SET_UP = re.compile("Credential|Token|Profile|ParamValidation")
"""The names of errors by which a client says that it is set up wrongly."""
_PASSING_STATUSES = (408, 409, 412, 429, 499)
_PASSING_CODES = ("RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch", "Throttling")
"""These come with status 400, though the line or the load is at fault."""
_ADVICE = {
    "RequestTimeTooSkewed": "Set this machine's clock.",
    "NotImplemented": "It lacks a part of S3 that is needed, such as writes with If-None-Match.",
    # The answer to a HEAD request has a status and no code.
    "403": "Check that this machine has credentials for it, and that its clock is right.",
}


def code_of(error: Exception) -> str:
    """The store's own code, or else the kind of error."""
    code = str(_s3_response(error).get("Error", {}).get("Code", ""))
    return code if re.fullmatch(r"[A-Za-z0-9.]{1,64}", code) else type(error).__name__


def advice_on(error: Exception) -> str | None:
    """What the user must do, or None if trying again may help."""
    code, status = code_of(error), _s3_response(error).get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if code in _ADVICE:
        return _ADVICE[code]
    if isinstance(error, PermissionError | FileNotFoundError) or _WRONG_SET_UP.search(code):
        return "Check that it exists, and that this machine has credentials for it."
    if status in _PASSING_STATUSES or code in _PASSING_CODES:
        return None
    if 300 <= status < 500 or status == 501:
        return "Check its address and region, and look up that code in the store's manual."
    return None


def is_timeout(error: Exception) -> bool:
    return "Timeout" in type(error).__name__


def _s3_response(error: Exception) -> dict[str, Any]:
    """s3fs raises an OSError from botocore's error, which holds the answer."""
    response = getattr(error.__cause__ or error, "response", None)
    return response if isinstance(response, dict) else {}
