"""Options that name a user's own blocks, and their twins in the model."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from pllonn.scripts.options import option_group


def _load(reference: str) -> Any:
    sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(reference)
    except (ImportError, SyntaxError, AttributeError, ValueError) as error:
        raise click.BadParameter(f"cannot load {reference}: {error}") from error
    if not callable(found):
        raise click.BadParameter(f"{reference} names no class or function: write module:name")
    return found


def _slots(**given: Any) -> dict[str, Any]:
    return {name.removeprefix("phase_").removesuffix("_twin"): x for name, x in given.items()}


def _options(ending: str, metavar: str, text: str) -> dict[str, dict[str, Any]]:
    return {
        f"--{block.replace(' ', '-')}{ending}": {
            "type": _load,
            "metavar": metavar,
            "help": text.format(block),
        }
        for block in ("loop filter", "phase detector")
    }


slot_options = option_group("slots", _options("", "MODULE:CLASS", "Your own {}."), _slots)
twin_options = option_group(
    "twins", _options("-twin", "MODULE:FUNCTION", "The model's twin of your {}."), _slots
)
