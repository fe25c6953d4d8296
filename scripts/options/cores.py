"""Options by which ``build``, ``fit``, ``export`` and ``emulate`` are told which core to make."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from pllonn.boards.cores import Blueprint, blueprint
from pllonn.boards.resources.parts import Part
from pllonn.boards.resources.sizing import design_for
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.network import Network
from pllonn.orthogonal.design import FilterDesign
from pllonn.patterns import flip, random_patterns
from pllonn.program.choice import wanted_design
from pllonn.program.trials import MOST_CORES
from pllonn.program.wiring import degrees, least_wires, wires_needed
from pllonn.scripts.options import Command, design_options, given_header
from pllonn.scripts.options.filters import filter_core_options
from pllonn.scripts.options.paths import FILE
from pllonn.scripts.options.slots import slot_options
from pllonn.settings import Settings
from pllonn.wire_delays import WireDelays

# Share of the first stored pattern's pixels that are wrong in the default probe.
PROBE_NOISE = 0.1


@dataclass(frozen=True)
class CoreRequest:
    """What the user asked for. ``choices`` are the fields of ``Design`` that they set."""

    choices: dict[str, Any]
    network: Network | None
    filter_design: FilterDesign | None
    slots: dict[str, Any]

    def sizes(self, settings: Settings) -> dict[str, Any]:
        """The user's choices, and what the network and the settings call for beyond them."""
        network = self.network
        settings = network.settings_for(settings) if network else settings
        if network is None and isinstance(settings.delay, WireDelays):
            raise InputError(
                "a delay for each wire is loaded with the weights: give a network file too, "
                "or ask for an empty core with --array wires and --tap-depth"
            )
        weights = network.weights if network else np.zeros((2, 2), int)
        wanted = wanted_design(weights, settings, network.weight_bits if network else None)
        needs = {name: getattr(wanted, name) for name in ("neurons", "weight_bits", "tap_depth")}
        if settings.detector == "multiplier":
            needs["build"] = wanted.build
        if wanted.wired or "wires" in self.choices:
            needs["array"] = "wires"
        sizes = needs | self.choices
        if network and Design(**sizes).wired and "wires" not in sizes:
            sizes["wires"] = least_wires(degrees(weights), Design(**sizes))
        Design(**sizes).require_buildable()
        return sizes

    def source(
        self,
        settings: Settings,
        probe: Path | None = None,
        part: Part | None = None,
        *,
        trials: int | None = 0,
    ) -> Blueprint:
        """The core, with the network preloaded if there is one, and folded for a board's part.

        The fold leaves room for ``trials``, as in ``design_for``.
        """
        if probe is not None and self.network is None:
            raise InputError("--probe is preloaded with a network, but none was given")
        if self.filter_design is not None:
            if settings != Settings():
                raise InputError("the network's settings do not apply to --filter")
            return blueprint(self.filter_design, **self.slots)
        sizes = self.sizes(settings)
        design = design_for(part, linked=True, trials=trials, **sizes) if part else Design(**sizes)
        if self.network is None:
            return blueprint(design, **self.slots)
        if design.wired and "wires" not in self.choices:
            # The part may have called for other lanes, which share the wires out differently.
            design = replace(design, wires=wires_needed(degrees(self.network.weights), design))
        settings = self.network.settings_for(settings)
        spins = _probe(self.network, probe, settings)
        return blueprint(self.network.plan(spins, settings, design), **self.slots)


def core_options(command: Command) -> Command:
    """Passes ``request``, and ``net``, the network's path."""

    @click.argument("net", required=False, type=FILE)
    @click.option("--neurons", type=int, help="Size of the core.  [default: the network's]")
    @click.option("--weight-bits", type=int, help="Width of a weight.  [default: 5, or NET's]")
    @click.option("--outside", metavar="3,11-20", help="Neurons whose outputs come from pins.")
    @design_options
    @slot_options
    @filter_core_options
    @functools.wraps(command)
    def wrapper(
        net: Path | None,
        neurons: int | None,
        weight_bits: int | None,
        outside: str | None,
        design_choices: dict[str, Any],
        filter_design: FilterDesign | None,
        slots: dict[str, Any],
        **arguments: Any,
    ) -> Any:
        sizes = {"neurons": neurons, "weight_bits": weight_bits, "outside": _listed(outside)}
        choices = design_choices | {k: v for k, v in sizes.items() if v is not None}
        if filter_design is not None and (choices or net):
            raise click.UsageError("--filter takes neither a network nor the options for its core")
        if filter_design is None and net is None and neurons is None:
            raise click.UsageError("give a network file, --neurons or --filter")
        request = CoreRequest(choices, Network.load(net) if net else None, filter_design, slots)
        return command(request=request, net=net, **arguments)

    return wrapper


def trials_option(default: str) -> Callable[[Command], Command]:
    return click.option(
        "--trial-cores",
        "trials",
        type=click.IntRange(0, MOST_CORES),
        help=f"Copies of the core that run sweeps and evaluations on chip.  [default: {default}]",
    )


probe_option = click.option(
    "--probe",
    type=FILE,
    help="The probe to preload.  [default: the first stored pattern, a tenth of it flipped]",
)


def say(message: str) -> None:
    click.echo(message, err=True)


def _listed(text: str | None) -> tuple[int, ...] | None:
    """Neurons counted from 0, from a list that counts from 1."""
    if text is None:
        return None
    neurons: list[int] = []
    for item in text.replace(" ", "").split(","):
        ends = re.fullmatch(r"(\d{1,5})(?:(?:-|\.\.)(\d{1,5}))?", item)
        if not ends or int(ends[1]) > int(ends[2] or ends[1]):
            raise InputError(f"--outside takes neurons' numbers, such as 3,11-20, not {text!r}")
        neurons += range(int(ends[1]) - 1, int(ends[2] or ends[1]))
    return tuple(neurons)


def _probe(network: Network, path: Path | None, settings: Settings) -> np.ndarray:
    if path is not None:
        from pllonn.files.patterns import read_probes

        probes = read_probes([path], network, header=given_header())
        if len(probes) != 1:
            raise InputError(f"{path}: holds {len(probes)} probes, but one is preloaded")
        return np.asarray(probes)
    if len(network.patterns):
        return flip(network.patterns[:1], PROBE_NOISE, settings.seed)
    return random_patterns(1, network.pixels, settings.seed)
