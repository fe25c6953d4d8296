"""An option's value that is a share of a whole."""

from typing import Any

import click


class _Share(click.ParamType):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        share = click.FLOAT(text.removesuffix("%"), param, ctx)
        share /= 100 if text.endswith("%") else 1
        if not 0 <= share <= 1:
            self.fail(f"{text} is not a share such as 0.25 or 25%", param, ctx)
        return share


SHARE = _Share()
