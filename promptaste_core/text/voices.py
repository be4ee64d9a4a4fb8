"""Whose words a text holds: the customer's, a machine's translation of them, or the company's reply."""

from promptaste.text.language import ENGLISH, Language

_TRANSLATION, _ORIGINAL = "(Translated by Google)", "(Original)"


def is_reply(text: str, language: Language = ENGLISH) -> bool:
    return bool(language.reply.match(text))


def versions(text: str, language: Language = ENGLISH) -> list[str]:
    """The customer's words: their translation, if the text has one, and then the original.

    What comes before a version is blanked rather than cut, so that offsets hold.
    """
    if any(map(text.__contains__, language.reply_signs)):
        reply = language.pasted_reply.search(text, 1)
        text = text[: reply.start()] if reply else text
    before, marker, after = text.partition(_TRANSLATION)
    if not marker:
        return [text]
    translation, marker, original = after.partition(_ORIGINAL)
    return [
        " " * (len(text) - len(after)) + translation,
        " " * (len(text) - len(original)) + original if marker else before,
    ]
