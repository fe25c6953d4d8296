"""Options that choose an orthogonal-filter core, or an engine that runs one."""

from typing import Any

import click

from pllonn.engines import open_filter_engine
from pllonn.orthogonal.design import ARRAYS, DETECTORS, FilterDesign
from pllonn.scripts.options import ENGINE_OPTIONS, one_of, option_group

_DETECTOR = {"type": one_of(DETECTORS), "help": "The phase detector.  [default: table]"}
_ARRAY_HELP = "One multiplier in all, or one clock a tick."
_CORE: dict[str, dict[str, Any]] = {
    "--filter": {
        "type": int,
        "metavar": "CHANNELS",
        "help": "Use the orthogonal-filter core, with 2, 4, ... 64 channels.",
    },
    "--filter-blocks": {
        "type": int,
        "help": "1 is a lone filter, 2 a ring, and the rest listen to the ring.  [default: 3]",
    },
    "--filter-detector": _DETECTOR,
    "--filter-array": {"type": one_of(ARRAYS), "help": f"{_ARRAY_HELP}  [default: serial]"},
    "--filter-weight-bits": {
        "type": int,
        "help": "Width of a weight.  [default: 16, or 9 with the multiplier]",
    },
}
_FILTER_ENGINE = ENGINE_OPTIONS | {
    "--detector": _DETECTOR,
    "--array": {"type": one_of(ARRAYS), "help": f"{_ARRAY_HELP}  [default: parallel]"},
}

columns_option = click.option(
    "--columns",
    metavar="A,B,...",
    callback=lambda _, __, text: [name.strip() for name in text.split(",")] if text else [],
    help="The channels to read, by name or by number from 1.  [default: all]",
)


def _filter_design(**given: Any) -> FilterDesign | None:
    if given and "filter" not in given:
        raise click.UsageError(f"--{min(given).replace('_', '-')} needs --filter")
    choices = {name.removeprefix("filter_"): value for name, value in given.items()}
    return FilterDesign(choices.pop("filter"), **choices) if given else None


filter_core_options = option_group("filter_design", _CORE, _filter_design)
filter_engine_options = option_group(
    "engine", _FILTER_ENGINE, lambda engine=None, **rest: open_filter_engine(engine, **rest)
)
