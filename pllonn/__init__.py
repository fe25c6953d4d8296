"""Oscillatory neural networks of digital PLLs.

Names are imported on first use: this runs before any subpackage, and before ``pllonn --help``.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pllonn.design import Design as Design
    from pllonn.engines import open_engine as open_engine
    from pllonn.errors import PllonnError as PllonnError
    from pllonn.files.delays import read_delays as read_delays
    from pllonn.files.graphs import read_graph as read_graph
    from pllonn.files.graphs import read_qubo as read_qubo
    from pllonn.files.patterns import read_patterns as read_patterns
    from pllonn.files.patterns import read_probes as read_probes
    from pllonn.lab.analysis import analyze as analyze
    from pllonn.lab.sweeps import sweep as sweep
    from pllonn.memory.evaluation import evaluate as evaluate
    from pllonn.network import Network as Network
    from pllonn.network import train as train
    from pllonn.optimise.solve import maxcut as maxcut
    from pllonn.optimise.solve import qubo as qubo
    from pllonn.orthogonal.engines import open_filter_engine as open_filter_engine
    from pllonn.orthogonal.filtering import OrthogonalFilter as OrthogonalFilter
    from pllonn.orthogonal.matching import Template as Template
    from pllonn.orthogonal.matching import find_matches as find_matches
    from pllonn.orthogonal.ring import MemoryRing as MemoryRing
    from pllonn.patterns import Patterns as Patterns
    from pllonn.patterns import flip as flip
    from pllonn.patterns import random_patterns as random_patterns
    from pllonn.patterns.pictures import Fitting as Fitting
    from pllonn.runs.running import run as run
    from pllonn.settings import Anneal as Anneal
    from pllonn.settings import Settings as Settings
    from pllonn.settings import Spread as Spread

_EXPORTS = {
    "design": ("Design",),
    "engines": ("open_engine",),
    "errors": ("PllonnError",),
    "memory.evaluation": ("evaluate",),
    "files.delays": ("read_delays",),
    "files.graphs": ("read_graph", "read_qubo"),
    "files.patterns": ("read_patterns", "read_probes"),
    "patterns.pictures": ("Fitting",),
    "lab.analysis": ("analyze",),
    "lab.sweeps": ("sweep",),
    "network": ("Network", "train"),
    "optimise.solve": ("maxcut", "qubo"),
    "orthogonal.engines": ("open_filter_engine",),
    "orthogonal.filtering": ("OrthogonalFilter",),
    "orthogonal.matching": ("Template", "find_matches"),
    "orthogonal.ring": ("MemoryRing",),
    "patterns": ("Patterns", "flip", "random_patterns"),
    "runs.running": ("run",),
    "settings": ("Anneal", "Settings", "Spread"),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULES)

if not TYPE_CHECKING:  # Type checkers would take any misspelt name for an export.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'pllonn' has no attribute {name!r}")
        return getattr(import_module(f"pllonn.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
