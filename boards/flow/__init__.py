"""From a top to a bitstream, by the plan that its Amaranth platform gives."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from pllonn.atomic import replacing
from pllonn.boards.catalog import Board, Platform, family_of
from pllonn.boards.flow import gowin
from pllonn.boards.flow.clocking import Clock, plan_clock
from pllonn.boards.flow.pins import Pinned, require_free_scope_pins
from pllonn.boards.flow.timing import critical_path, expose_ice40_multipliers
from pllonn.boards.resources.parts import GOWIN, ICE40, Family, Resources, utilisation
from pllonn.boards.resources.synthesis import WRITE_STATISTICS, read_cells, recipe
from pllonn.errors import InputError, PllonnError, ToolError
from pllonn.hdl.backend.tools import command_for, run_tool

MakeTop = Callable[[int], Any]
Say = Callable[[str], None]
# Amaranth's, whose stubs lack `files` and `script`.
BuildPlan: TypeAlias = Any

_BITSTREAM_SUFFIXES = {"IceStorm": ".bin", "Trellis": ".bit", "Apicula": ".fs"}
_VIVADO_TIMING_CHECK = """\
if {[get_property SLACK [get_timing_paths -delay_type max]] < 0} {
    error "Timing is not met: build again with a lower --clock"
}
"""


class DoesNotFit(PllonnError):
    def __init__(self, board: Board, used: Resources, cause: str) -> None:
        super().__init__(f"the design does not fit the {board.name}: {cause}")
        self.used = used


class MissesTiming(PllonnError):
    def __init__(self, board: Board, clock: Clock, fmax_mhz: float, path: str) -> None:
        super().__init__(
            f"the design misses timing on the {board.name}: it reaches {fmax_mhz:.1f} MHz "
            f"of {clock.mhz:g}, limited by the path {path}"
        )
        self.fmax_mhz = fmax_mhz


@dataclass(frozen=True)
class BuildReport:
    """What a build made. For a vendor's tools there is only ``script``, which runs them.

    ``fmax_mhz`` is ``None`` for Gowin parts too, whose delays nextpnr knows only in part.
    """

    board: str
    clock_mhz: float
    bitstream: Path | None = None
    script: Path | None = None
    used: Resources | None = None
    fmax_mhz: float | None = None
    critical_path: str | None = None

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        used = fields.pop("used") or dict.fromkeys(Resources.__annotations__)
        return {k: str(v) if isinstance(v, Path) else v for k, v in fields.items()} | used


def build_top(
    make_top: MakeTop,
    board: Board,
    folder: str | os.PathLike[str],
    *,
    clock_mhz: float | None = None,
    placer: str | None = None,
    seed: int = 1,
    keep_files: bool = False,
    say: Say = lambda _: None,
) -> BuildReport:
    """Build ``make_top(clock_hz)``, a component with the ports that ``Pinned`` connects.

    ``folder`` gets the bitstream and the tools' logs, and with ``keep_files`` the netlist and all
    else. A build that fails raises, and leaves only its logs, in the subfolder ``failed``.
    """
    platform, folder = board.new_platform(), Path(folder)
    clock, family, name = plan_clock(platform, clock_mhz), family_of(platform), file_stem(board)
    require_free_scope_pins(board)
    placers = family.placers if family and has_open_tools(platform) else ()
    if placer and placer not in placers:
        raise InputError(f"the tools for the {board.name} have no {placer} placer")
    top = Pinned(make_top(round(clock.hz)), board, clock)
    folder.mkdir(parents=True, exist_ok=True)
    if family is None or not has_open_tools(platform):
        script = _write_plan(platform.prepare(top, name, emit_src=False), folder)
        return BuildReport(board.name, clock.mhz, script=script)

    overrides = _overrides(board, family, clock, placer or "heap", seed)
    plan = platform.prepare(top, name, emit_src=False, **overrides)
    with TemporaryDirectory(prefix="pllonn-") as scratch:
        job = _Job(board, family, clock, Path(scratch))
        plan.extract(scratch)
        try:
            report = job.run(_commands(plan, platform), say)
        except PllonnError:
            job.deliver(folder / "failed", keep_files)
            raise
        bitstream = folder / (name + _BITSTREAM_SUFFIXES[platform.toolchain])
        _copy(job.folder / bitstream.name, bitstream)
        job.deliver(folder, keep_files)
    return replace(report, bitstream=bitstream)


def has_open_tools(platform: Platform) -> bool:
    return family_of(platform) is not None and platform.toolchain in _BITSTREAM_SUFFIXES


def file_stem(board: Board) -> str:
    return "pllonn_" + board.name.replace("-", "_")


def _overrides(
    board: Board, family: Family, clock: Clock, placer: str, seed: int
) -> dict[str, str]:
    before, options = recipe(family, board.part, file_stem(board))
    placement = f"--placer {placer} --seed {seed}"
    report = f"--report {file_stem(board)}.timing.json"
    return {
        "script_after_read": before,
        "synth_opts": options,
        "script_after_synth": WRITE_STATISTICS,
        # A miss is judged here, from the report, which nextpnr would otherwise not write.
        "nextpnr_opts": f"--freq {clock.mhz} {placement} --timing-allow-fail {report}",
    }


def _commands(plan: BuildPlan, platform: Platform) -> list[list[str]]:
    """Synthesis, place-and-route and packing."""
    commands = json.loads(plan.files[f"{plan.script}.json"])["commands"]
    if family_of(platform) is GOWIN:
        gowin.update_commands(commands[1], commands[2], platform)
    return commands


@dataclass(frozen=True)
class _Job:
    """The tools' run in a scratch folder."""

    board: Board
    family: Family
    clock: Clock
    folder: Path

    def run(self, commands: list[list[str]], say: Say) -> BuildReport:
        for tool, *_ in commands:
            command_for(tool)  # A missing tool is better found before synthesis than after.
        synthesis, place_and_route, pack = commands
        say("Synthesizing (the first run of each tool also compiles it, for up to a minute)")
        run_tool(synthesis[0], synthesis[1:], self.folder)
        self._require_room()
        name = file_stem(self.board)
        multipliers = self._used().dsps if self.family is ICE40 else 0
        if self.family is GOWIN:
            gowin.expose_all_paths(self.folder / f"{name}.syn.json", name)
        elif multipliers:
            expose_ice40_multipliers(self.folder / f"{name}.json", name)
        say(f"Placing and routing for {self.clock.mhz:g} MHz")
        self._place_and_route(place_and_route)
        timing = json.loads((self.folder / f"{name}.timing.json").read_text())
        fmax_mhz, path = critical_path(timing, ice40_multipliers=multipliers)
        if self.family is GOWIN:
            fmax_mhz /= gowin.TIMING_MARGIN
        if fmax_mhz < self.clock.mhz:
            raise MissesTiming(self.board, self.clock, fmax_mhz, path)
        run_tool(pack[0], pack[1:], self.folder)
        return BuildReport(
            self.board.name,
            self.clock.mhz,
            used=self._used(),
            fmax_mhz=None if self.family is GOWIN else round(fmax_mhz, 2),
            critical_path=path,
        )

    def deliver(self, folder: Path, everything: bool) -> None:
        for path in self.folder.glob(f"{file_stem(self.board)}.*"):
            if everything or path.suffix in (".rpt", ".tim"):
                _copy(path, folder / path.name)

    def _place_and_route(self, command: list[str]) -> None:
        try:
            run_tool(command[0], command[1:], self.folder)
        except ToolError as error:
            cells = self._utilisation()
            if short := [
                f"{n:,} {cell} of {most:,}" for cell, (n, most) in cells.items() if n > most
            ]:
                self._require_room()
                raise DoesNotFit(self.board, self._used(), f"it needs {short[0]}") from error
            if "legal placement" in str(error) or "Unable to place" in str(error):
                cause = f"its {self._used().luts:,} LUTs are too many to place"
                raise DoesNotFit(self.board, self._used(), cause) from error
            raise

    def _require_room(self) -> None:
        used = self._used()
        if self.board.part and (short := used.beyond(self.board.part.capacity)):
            raise DoesNotFit(self.board, used, f"it needs {' and '.join(short)}")

    def _utilisation(self) -> dict[str, tuple[int, int]]:
        log = self.folder / f"{file_stem(self.board)}.tim"
        return utilisation(log.read_text(errors="replace")) if log.exists() else {}

    def _used(self) -> Resources:
        """Yosys's counts, with nextpnr's LUTs once it has packed them."""
        synthesized = self.family.count(read_cells(self.folder))
        packed, _ = self._utilisation().get(self.family.packed_lut, (synthesized.luts, 0))
        return replace(synthesized, luts=packed)


def _write_plan(plan: BuildPlan, folder: Path) -> Path:
    for name, content in plan.files.items():
        if name.endswith(".tcl") and isinstance(content, str):
            # Vivado would write a bitstream whatever the slack.
            content = content.replace("write_bitstream", _VIVADO_TIMING_CHECK + "write_bitstream")
        if not name.endswith((".debug.v", ".json")):
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / f"{plan.script}.sh"


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)
