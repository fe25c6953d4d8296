"""Options that the commands share."""

import functools
import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import click

from pllonn.design import ARRAYS, BUILDS
from pllonn.engines import ENGINES, PLACES, open_engine
from pllonn.errors import InputError
from pllonn.files.numbers import parse_number
from pllonn.scripts.options.paths import TRACE
from pllonn.settings import CORRECTIONS, DETECTORS, PRESETS, Delay, PerNeuron, Settings, Spread

Command = Callable[..., Any]
_HEADER = "header"


def one_of(choices: Iterable[str]) -> click.Choice[str]:
    return click.Choice(list(choices), case_sensitive=False)


def _address(text: str) -> int:
    """Device trees print addresses in bare hexadecimal, and PYNQ in decimal, so ask for the 0x."""
    if not re.fullmatch(r"0|0x[\da-f]+(_[\da-f]+)*", text.strip(), re.ASCII | re.IGNORECASE):
        raise ValueError(f"write it in hexadecimal after 0x, as in 0x43C00000, not {text!r}")
    return int(text, 16)


_DESIGN: dict[str, dict[str, Any]] = {
    "--build": {"type": one_of(BUILDS), "help": "Which blocks the neurons have.  [default: full]"},
    "--array": {"type": one_of(ARRAYS), "help": "The synapse array.  [default: event]"},
    "--wires": {
        "type": click.IntRange(min=1),
        "metavar": "COUNT",
        "help": "One-way wires that the wires array holds.  [default: enough for the network]",
    },
    "--fold": {"type": int, "help": "Neurons that share a lane."},
    "--columns": {"type": int, "help": "Columns of weights, or wires a lane, applied each clock."},
    "--max-sum-bits": {"type": int, "help": "Width of sums; a job that could overflow is refused."},
    "--lag": {"type": int, "help": "Ticks by which sums are late.  [default: 4]"},
    "--tap-depth": {"type": int, "help": "One more than the longest delay, in ticks."},
}
ENGINE_OPTIONS: dict[str, dict[str, Any]] = {
    "--engine": {"type": one_of(ENGINES), "help": "What runs the network.  [default: model]"},
    "--port": {"help": "The board's serial port."},
    "--baud": {"type": click.IntRange(min=300), "help": "The board's baud rate."},
    "--device": {"metavar": "FILE", "help": "The mapped core's device: /dev/uio0 or /dev/mem."},
    "--address": {"metavar": "0xHEX", "type": _address, "help": "The mapped core's address."},
    "--vcd": {"type": TRACE, "help": "Trace the rtl engine."},
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "--preset": {"type": one_of(PRESETS), "help": "Named settings, which the others change."},
    "--ticks": {"type": int, "help": "NCO steps in a period."},
    "--kp": {"type": float, "help": "Proportional gain, as a share of the nominal frequency."},
    "--ki": {"type": float, "help": "Integral gain, per period."},
    "--leak": {"type": float, "help": "Decay of the integrator, per period."},
    "--detector": {"type": one_of(DETECTORS), "help": "The phase detector."},
    "--both-edges/--rising-edges": {"default": None, "help": "Edges that the detector acts on."},
    "--delay": {"metavar": "DEGREES|LOW..HIGH|FILE", "help": "Delay of each neuron or wire."},
    "--frequency": {"metavar": "HZ", "help": "The oscillators' frequency, for delays in time."},
    "--correction": {"type": one_of(CORRECTIONS), "help": "[default: calibrated, if delayed]"},
    "--matched/--unmatched": {"default": None, "help": "Match the feedback to the sample period."},
    "--divide": {"type": int, "help": "Fast clocks in a period, for the sampling flop."},
    "--detune": {
        "metavar": "SHARE|LOW..HIGH|LIST",
        "help": "Frequency errors: 2% draws each from ±2 %; 0.01,0,... gives one for each neuron.",
    },
    "--jitter": {"type": float, "help": "Degrees rms that a phase wanders in a period."},
    "--periods": {"type": float, "help": "Run exactly this long instead of stopping at lock."},
    "--timeout": {"type": float, "help": "Periods to wait for lock."},
    "--seed": {"type": int, "help": "Seeds everything random.  [default: 0]"},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def header_option(command: Command) -> Command:
    """Adds ``--header/--no-header``, which ``given_header`` gives. It may be applied twice."""
    if any(option.name == _HEADER for option in getattr(command, "__click_params__", ())):
        return command
    return click.option(
        "--header/--no-header",
        default=None,
        expose_value=False,
        callback=lambda context, _, value: context.meta.update({_HEADER: value}),
        help="Whether the first row of each table names its columns.  [default: by its look]",
    )(command)


def given_header() -> bool | None:
    """Whether the running command's tables have a header, if the user has said."""
    header: bool | None = click.get_current_context().meta.get(_HEADER)
    return header


def option_group(
    name: str, options: dict[str, dict[str, Any]], convert: Callable[..., Any] = dict
) -> Callable[[Command], Command]:
    """Adds these options, and passes as ``name`` what ``convert`` makes of those that are set.

    If that is a context manager, it is open while the command runs.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> Any:
            keys = (flag.partition("/")[0].lstrip("-").replace("-", "_") for flag in options)
            made = convert(**{k: value for k in keys if (value := arguments.pop(k)) is not None})
            with made if hasattr(made, "__enter__") else nullcontext(made) as value:
                return command(**{name: value}, **arguments)

        for flag, attributes in reversed(options.items()):
            click.option(flag, **attributes)(wrapper)
        return wrapper

    return decorate


def _engine_choices(**given: Any) -> dict[str, Any]:
    return {"name" if key == "engine" else key: value for key, value in given.items()}


# The fields of `Design` that the user set; the arguments of `open_engine`; or the open engine.
design_options = option_group("design_choices", _DESIGN)
engine_choice_options = option_group("engine_choices", ENGINE_OPTIONS | _DESIGN, _engine_choices)
engine_options = option_group(
    "engine", ENGINE_OPTIONS | _DESIGN, lambda engine=None, **rest: open_engine(engine, **rest)
)
# Only those that say where a core is.
place_options = option_group("place", {f"--{key}": ENGINE_OPTIONS[f"--{key}"] for key in PLACES})


def settings_options(command: Command) -> Command:
    """Passes ``settings``."""
    return header_option(option_group("settings", _SETTINGS, _settings)(command))


def given_hertz(frequency: str | None) -> float | None:
    from pllonn.files.delays import parse_frequency

    return parse_frequency(frequency) if frequency else None


def given_delay(text: str, frequency: str | None) -> Delay:
    """What ``--delay`` and ``--frequency`` say."""
    from pllonn.files.delays import read_delays

    return read_delays(text, given_hertz(frequency), header=given_header())


def _settings(**changes: Any) -> Settings:
    frequency = changes.pop("frequency", None)
    if "delay" in changes:
        changes["delay"] = given_delay(changes["delay"], frequency)
    elif frequency:
        raise InputError("--frequency converts delays given in time, but there is no --delay")
    if "detune" in changes:
        changes["detune"] = parse_detuning(changes["detune"])
    settings = Settings.preset(changes.pop("preset", "default"), **changes)
    if "timeout" in changes and settings.periods is not None:
        raise InputError(f"--timeout has no use in a run of exactly {settings.periods:g} periods")
    return settings


def parse_detuning(text: str) -> PerNeuron:
    """Read ``2%`` or ``0.02`` (drawn from plus and minus that), ``LOW..HIGH``, or a list."""
    try:
        shares = [float(parse_number(word)) for word in text.split(".." if ".." in text else ",")]
    except ValueError:
        shares = []
    if len(shares) == 1:
        return Spread(-abs(shares[0]), abs(shares[0])) if shares[0] else 0.0
    if not shares or (".." in text and len(shares) != 2):
        raise InputError(f"detuning must look like 2%, -0.01..0.02 or 0.01,0,0, not {text!r}")
    return Spread(*shares) if ".." in text else tuple(shares)
