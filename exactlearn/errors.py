"""The ways in which exactlearn refuses. Each message names the cause and the way out."""


class ExactLearnError(Exception):
    """The base of every error that exactlearn raises on purpose."""


class InvalidModel(ExactLearnError, ValueError):
    """The model or the question is not well formed."""


class Undefined(ExactLearnError):
    """The quantity does not exist."""


class NoClosedForm(ExactLearnError):
    """No rule gives the exact value."""


class TooLarge(ExactLearnError):
    """The work would not finish in reasonable time or memory."""


class InternalError(ExactLearnError):
    """A fault of exactlearn's own, raised from its cause. No other refusal's handler catches it."""


class StaleFile(ExactLearnError):
    """A file of results no longer says what its script computes."""
