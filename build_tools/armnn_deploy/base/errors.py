"""The errors that users see. The command line turns each into a message and an exit status."""

import difflib
from collections.abc import Iterable


class DeployError(Exception):
    """A step went wrong. `hint` says what to do about it."""

    exit_status = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InputError(DeployError):
    """The call, its input or the machine's set-up is unusable."""

    exit_status = 2


class HostError(InputError):
    """The machine failed us. It says nothing about the model or the program, and is not stored."""

    def __init__(self, trouble: str, hint: str = "") -> None:
        super().__init__(
            trouble,
            hint
            or "That is no fault of your model or program. Check the machine's free memory and "
            "limits, and the space in TMPDIR; then run the command again.",
        )


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint for a mistyped name: the nearest choice, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5):
        return f"Did you mean {by_folded[nearest[0]]}?"
    return f"Choose from: {', '.join(sorted(by_folded.values()))}."
