"""The engines by name, for both kinds of core."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pkgutil import resolve_name
from typing import Any

from pllonn.errors import InputError, require_one_of
from pllonn.orthogonal.program import FilterEngine
from pllonn.program.records import Engine
from pllonn.types import FilePath

# Each name's class for the network core, and for the orthogonal filter. One is imported when used.
_CLASSES = {
    "model": ("sim.model:ModelEngine", "sim.orthogonal.model:FilterModel"),
    "rtl": ("sim.rtl:RtlEngine", "sim.rtl:FilterRtl"),
    "board": ("boards.driver:Driver", "boards.filter_driver:FilterDriver"),
}
ENGINES = tuple(_CLASSES)

# What every ``engine=`` takes: a name, an open engine, or ``None`` for the model.
EngineChoice = str | Engine | None
FilterEngineChoice = str | FilterEngine | None


def open_engine(name: EngineChoice = None, **options: Any) -> AbstractContextManager[Engine]:
    """Open ``model``, ``rtl`` (the compiled gateware) or ``board`` (a serial port).

    ``options`` are a board's ``port`` and ``baud``, the ``vcd`` file that traces ``rtl``, and
    fields of ``Design``, such as ``build`` and ``array``. An open engine passes, and stays open.
    """
    return _opened(0, name, **options)


def open_filter_engine(
    name: FilterEngineChoice = None, **options: Any
) -> AbstractContextManager[FilterEngine]:
    """As ``open_engine``, with the ``detector``, ``array`` and ``weight_bits`` of a filter."""
    if strays := options.keys() - {"port", "baud", "vcd", "detector", "array", "weight_bits"}:
        raise InputError(f"an orthogonal filter has no {min(strays).replace('_', ' ')} to choose")
    return _opened(1, name, **options)


def check_engine_options(
    name: str, port: str | None, vcd: object = None, baud: int | None = None
) -> None:
    """Refuse options that the named engine would ignore, or cannot do without."""
    require_one_of("engine", name, ENGINES)
    if name == "board" and port is None:
        raise InputError("the board engine needs a port (--port)")
    if name != "board" and (port, baud) != (None, None):
        raise InputError("a port or baud rate is of use only to the board engine (--engine board)")
    if name != "rtl" and vcd is not None:
        raise InputError("only the rtl engine writes VCD traces (--engine rtl)")


@contextmanager
def _opened(
    kind: int,
    name: Any,
    port: str | None = None,
    baud: int | None = None,
    vcd: FilePath | None = None,
    **choices: Any,
) -> Iterator[Any]:
    if hasattr(name, "execute"):
        if port or baud or vcd or choices:
            raise InputError("this engine is already open, so it takes no more options")
        yield name
        return
    check_engine_options(name := name or "model", port, vcd, baud)
    make = resolve_name(f"pllonn.{_CLASSES[name][kind]}")
    if name == "model":
        yield make(**choices)
    elif port is None:
        with closing(make(vcd=vcd, **choices)) as engine:
            yield engine
    else:
        from pllonn.boards.serial_bus import DEFAULT_BAUD, SerialBus

        with SerialBus(port, baud=baud or DEFAULT_BAUD) as bus:
            driver = make(bus, name=name)
            for choice, value in choices.items():
                if (built := getattr(driver.design, choice)) != value:
                    raise InputError(f"the core on {port} has {choice} {built}, not {value}")
            yield driver
