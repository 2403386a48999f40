"""The two sorts of error that are told in one plain message, and never with a traceback."""


class BadInput(ValueError):
    """A bad plant file, file or call. The message names the place and the cause."""


class Failure(RuntimeError):
    """The broker, the storage folder or a port cannot be used."""
