# The public names, for type checkers and for __init__.py, which reads this file.
# ruff: noqa: I001
from .boards.driver import Driver as Driver
from .boards.export import export as export
from .boards.flow.building import build as build
from .boards.mapped_bus import MappedBus as MappedBus
from .boards.serial_bus import SerialBus as SerialBus
from .files.edges import Couplings as Couplings
from .design import Design as Design
from .engines import open_engine as open_engine, open_filter_engine as open_filter_engine
from .errors import (
    DeviceError as DeviceError,
    InputError as InputError,
    PllonnError as PllonnError,
    ToolError as ToolError,
)
from .files.couplings.reading import read_couplings as read_couplings
from .files.delays import read_delays as read_delays
from .files.graphs import read_graph as read_graph, read_qubo as read_qubo
from .files.patterns import (
    read_patterns as read_patterns,
    read_probes as read_probes,
    read_test_set as read_test_set,
)
from .glyphs import five_and_seven as five_and_seven
from .hdl.axi import AxiCore as AxiCore
from .hdl.core import Core as Core
from .hdl.detectors import Detector as Detector
from .hdl.loop_filter import LoopFilter as LoopFilter
from .hdl.wishbone import WishboneCore as WishboneCore
from .lab.analysis import PatternAnalysis as PatternAnalysis, analyze as analyze
from .lab.sweeps import Sweep as Sweep, sweep as sweep
from .memory.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .memory.recalls import Recall as Recall, Recalls as Recalls
from .memory.scoring import Score as Score
from .network import Network as Network, train as train
from .optimise.solve import (
    Assignment as Assignment,
    Cut as Cut,
    Solution as Solution,
    maxcut as maxcut,
    qubo as qubo,
)
from .orthogonal.design import FilterDesign as FilterDesign
from .orthogonal.filtering import (
    LostLockError as LostLockError,
    OrthogonalFilter as OrthogonalFilter,
)
from .orthogonal.matching import Match as Match, Template as Template, find_matches as find_matches
from .orthogonal.ring import Held as Held, MemoryRing as MemoryRing
from .patterns import Patterns as Patterns, flip as flip, random_patterns as random_patterns
from .patterns.pictures import Fitting as Fitting
from .patterns.unknown import hide as hide
from .plots.lattice import plot_lattice as plot_lattice
from .program import Program as Program, plan as plan, registers_for as registers_for
from .program.choice import wanted_design as wanted_design
from .program.records import Engine as Engine
from .registers import Command as Command, core_registers as core_registers
from .runs.results import Runs as Runs, Trace as Trace
from .runs.running import run as run
from .settings import Anneal as Anneal, Settings as Settings, Spread as Spread
from .sim.emulator import EmulatedBoard as EmulatedBoard
from .sim.model import ModelEngine as ModelEngine
from .sim.rtl import RtlEngine as RtlEngine
from .sim.scoreboard import Mismatch as Mismatch, compare as compare
from .sim.verification import verify_verilog as verify_verilog
from .wire_delays import WireDelays as WireDelays
