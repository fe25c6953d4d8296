"""An option's value that is a share of a whole."""

from contextlib import suppress

import click

from pllonn.files.numbers import parse_number


def share(text: object) -> float:
    with suppress(ValueError):
        if 0 <= (value := parse_number(str(text))) <= 1:
            return float(value)
    raise click.BadParameter(f"{text} is not a share such as 0.25 or 25%")


SHARE = click.types.convert_type(share)
