"""The errors that users see: as a 4xx in the API, a form's error, or one line of a command."""


class InputError(ValueError):
    """What a user gave cannot be used.

    Args:
        message: The cause, with the line or value at fault.
        field: The field at fault, if there is one. A nested one is dotted: `sources.0.url`.
        index: Which item of a batch is at fault, counting from 0.
        code: A fixed word for the kind of fault, which the API passes on to programs.
    """

    def __init__(
        self, message: str, *, field: str = "", index: int | None = None, code: str = "invalid"
    ) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field
        self.index = index
        self.code = code


class Busy(RuntimeError):
    """The work cannot be done just now, and nothing was written. Trying again is safe."""
