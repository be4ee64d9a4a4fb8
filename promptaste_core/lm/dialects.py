"""How servers that follow OpenAI's API differ: in their replies, their errors and the options that they take."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from promptaste.schemas.endpoint import REFUSED, Reply

CUT = ("length", "model_length")
FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt", "data_inspection_failed")
UNSUPPORTED = ("unsupported_parameter", "unsupported_value")
TOKENS_WITH_REASONING = 16_000
"""Models that want `max_completion_tokens` count their reasoning in it."""


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def read_completion(answer: bytes) -> Reply:
    """Raises a ValidationError if it is none."""
    choice = _Completion.model_validate_json(answer).choices[0]
    message, reason = choice.message, choice.finish_reason or ""
    if not message:  # Gemini leaves it out when it blocks a request, and when thinking took all the tokens.
        return Reply(content="", cut=True) if reason in CUT else REFUSED
    if message.refusal or reason.startswith(FILTERED):
        return REFUSED
    content = message.content or ""
    if isinstance(content, list):  # Mistral gives the thinking as further parts.
        content = "".join(part.text for part in content if part.type == "text")
    return Reply(content=content, cut=reason in CUT)


@dataclass(frozen=True)
class Objection:
    """A server's error. `code` and `parameter` are single names, whereas `message` may quote the request."""

    status: int
    code: str
    parameter: str
    message: str

    @classmethod
    def of(cls, status: int, text: str) -> "Objection":
        try:
            body = json.loads(text)
        except ValueError:
            body = text
        if isinstance(body, list) and body:  # As Gemini wraps it.
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error", body)
        if not isinstance(body, dict):
            return cls(status, "", "", str(body or ""))
        code = _name(body.get("code")) or _name(body.get("type")) or _name(body.get("status"))
        return cls(status, code, _name(body.get("param")), str(body.get("message", body)))

    @property
    def is_refusal(self) -> bool:
        """Whether a content filter stopped the request. DeepSeek's has no code of its own."""
        return self.status == 400 and (self.code in FILTERED or self.message.startswith("Content Exists Risk"))

    @property
    def is_out_of_credit(self) -> bool:
        return self.code == "insufficient_quota" or self.status == 402


def _name(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"[\w.\[\]-]{1,64}", value, re.ASCII) else ""


def other_options(options: dict[str, Any], defaults: dict[str, Any], objection: Objection) -> dict[str, Any] | None:
    """What to try in place of the options that a server rejects. No value that the user chose is given up."""
    name = objection.parameter
    if objection.code not in UNSUPPORTED or name not in options:
        return None
    others = {key: value for key, value in options.items() if key != name}
    is_default = name in defaults and options[name] == defaults[name]
    if name == "max_tokens":
        return {"max_completion_tokens": TOKENS_WITH_REASONING if is_default else options[name]} | others
    return others if is_default else None


def rejects_format(objection: Objection) -> bool:
    """DeepSeek names the parameter only in its message."""
    return objection.status in (400, 422) and "response_format" in f"{objection.parameter} {objection.message}"
