"""The one exception that is meant for users."""


class PromptasteError(Exception):
    """Bad input or settings. The message says what to change; trying again would not help."""
