"""The errors that commands show as one line, without a traceback."""

from dataclasses import fields
from typing import Any


class PllonnError(Exception):
    """Something that the user can put right. The message names the cause."""


class InputError(PllonnError, ValueError):
    """A file, array or setting that cannot be used."""


class ToolError(PllonnError):
    """A compiler, simulator or FPGA tool that is missing or has failed."""


class DeviceError(PllonnError):
    """A core, or the link to it, that does not answer as it should."""


def require_within(name: str, value: float, lowest: float, highest: float) -> None:
    """Refuse a value outside a closed range, and NaN."""
    if not lowest <= value <= highest:
        low, high, given = map(_in_full, (lowest, highest, value))
        raise InputError(f"{name} must be from {low} to {high}, not {given}")


def _in_full(number: float) -> str:
    """With every digit, so that a value just past a limit does not look like the limit."""
    return str(number).removesuffix(".0")


def require_one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def require_whole_fields(description: Any) -> None:
    """Refuse fractions in a frozen dataclass's ``int`` fields, and make the rest plain ints."""
    for field in fields(description):
        if field.type is int:
            if (value := getattr(description, field.name)) % 1 != 0:
                raise InputError(f"{field.name} must be a whole number, not {value}")
            object.__setattr__(description, field.name, int(value))
