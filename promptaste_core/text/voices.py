"""Whose words a text holds: the customer's, a machine's translation of them, or the company's reply."""

import re

_THANKS = (
    r"(?:thank(?:s| you)(?: so| very)?(?: much)? for (?:your (?:\w+ )?(?:review|feedback|comments?|rating|words)"
    r"|taking (?:the )?time|writing|choosing|staying|sharing|reaching out|bringing this)"
    r"|we(?: are|['\u2019]re)(?: so| very| truly| really)? (?:sorry|glad|delighted|thrilled|pleased|happy)"
    r"(?: to (?:hear|read|learn)|(?: that)? your?\b)"
    r"|we (?:sincerely )?apologi[sz]e\b)"
)
_OPENS_REPLY = re.compile(rf"(?:(?:dear|hi|hello)\b[^.,!:\n]{{0,40}}[.,!:\s]+)?{_THANKS}", re.IGNORECASE)
_PASTED_REPLY = re.compile(
    rf"Dear [^,!:\n]{{1,40}}[,!:\n]\s*(?i:[^.!\n]{{0,60}}?{_THANKS})"
    r"|Re(?:sponse|ply) from (?:the )?(?:owner|host|management|property|seller)\b"
    r"|(?:Owner|Management|Property|Developer|Company)(?:'s)? [Rr]e(?:sponse|ply):"
)
_TRANSLATION, _ORIGINAL = "(Translated by Google)", "(Original)"


def is_reply(text: str) -> bool:
    return bool(_OPENS_REPLY.match(text))


def versions(text: str) -> list[str]:
    """The customer's words: their translation, if the text has one, and then the original.

    What comes before a version is blanked rather than cut, so that offsets hold.
    """
    if "Dear " in text or "esponse" in text or "eply" in text:  # Far quicker than the pattern.
        reply = _PASTED_REPLY.search(text, 1)
        text = text[: reply.start()] if reply else text
    before, marker, after = text.partition(_TRANSLATION)
    if not marker:
        return [text]
    translation, marker, original = after.partition(_ORIGINAL)
    return [
        " " * (len(text) - len(after)) + translation,
        " " * (len(text) - len(original)) + original if marker else before,
    ]
