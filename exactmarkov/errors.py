"""Every error and warning that the package raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class ExactMarkovError(Exception):
    """The base of all errors raised by exactmarkov."""


class InputError(ExactMarkovError, ValueError):
    """The input is not what was asked for. The message names the place and the remedy."""


class UndefinedError(ExactMarkovError):
    """The quantity does not exist: it is not unique, or there is no limit."""


class UndecidedError(ExactMarkovError):
    """The answer varies with the parameters, or could not be proved."""


class LimitError(ExactMarkovError):
    """The input or the answer is larger than a stated limit."""


class InputLimitError(LimitError, InputError):
    """The input itself is past a limit, so it is both bad input and too large."""


class RoundingWarning(UserWarning):
    """A row of floats missed its sum only by binary rounding, and was rescaled exactly."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place, if there is one, before the message of any ``InputError`` raised inside."""
    try:
        yield
    except InputError as error:
        raise (type(error)(f"{place}: {error}") if place else error) from None
