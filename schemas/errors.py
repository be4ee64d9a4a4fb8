"""The exceptions that are meant for users."""


class PromptasteError(Exception):
    """The message says what to do. Unless it is an outage, input or settings are at fault, and no retry would help."""


class OutageError(PromptasteError):
    """A service that the run needs is down or busy, so trying again may help."""
