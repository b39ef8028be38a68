"""Errors whose message is meant for the user."""

from collections.abc import Collection, Iterable

from pydantic import ValidationError


class DamagemapError(Exception):
    """Something that the user can put right. The message says what and how."""


class PhotoError(DamagemapError):
    """A photo that cannot be had or read."""


class PluginError(DamagemapError):
    """A plugin that is missing or breaks its contract."""


class PostponedError(DamagemapError):
    """A service that cannot be asked now. A later run asks again."""


class InputError(DamagemapError, ValueError):
    """A file or a record that cannot be read. The message is the cause, without the place."""


class NotFoundError(DamagemapError):
    """A post, photo or event that is not in the database."""


def require_known(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        choices = f"choose from {', '.join(known)}" if known else "there is none yet"
        raise DamagemapError(f"There is no {kind} {unknown[0]!r}: {choices}.")


def describe(error: BaseException) -> str:
    """The cause of an error, on one line."""
    if isinstance(error, ValidationError):
        return "; ".join(
            ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
            for fault in error.errors()
        )
    message = " ".join(str(error).split())
    return message if isinstance(error, DamagemapError) else f"{type(error).__name__}: {message}"


def cause_of(error: BaseException) -> str:
    if isinstance(error, KeyError):
        return f"the field {error} is missing"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return describe(error)
