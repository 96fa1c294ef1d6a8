"""The errors that users see. Each door turns them into a 4xx, a form error or one line."""


class InputError(ValueError):
    """What a user gave cannot be used. The message names the line or value, and the cause."""

    def __init__(
        self, message: str, *, field: str = "", index: int | None = None, code: str = "invalid"
    ) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field
        self.index = index  # which item of a batch
        self.code = code


class Busy(RuntimeError):
    """The work cannot be done just now, and nothing was written. Trying again is safe."""
