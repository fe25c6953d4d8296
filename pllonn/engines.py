"""The engines by name, for both kinds of core."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

from pllonn.errors import DeviceError, InputError, require_one_of
from pllonn.orthogonal.program import FilterEngine
from pllonn.program.records import Engine
from pllonn.types import FilePath

# Each name's class for the network core, and for the orthogonal filter. One is imported when used.
_CLASSES = {
    "model": ("sim.model:ModelEngine", "sim.orthogonal.model:FilterModel"),
    "rtl": ("sim.rtl:RtlEngine", "sim.rtl:FilterRtl"),
    "board": ("boards.driver:Driver", "boards.filter_driver:FilterDriver"),
    "mapped": ("boards.driver:Driver", "boards.filter_driver:FilterDriver"),
}
ENGINES = tuple(_CLASSES)
_BUSES = {"board": "boards.serial_bus:SerialBus", "mapped": "boards.mapped_bus:MappedBus"}
# The options that say where a core is, and the engine of each. They never change a result.
PLACES = {"port": "board", "baud": "board", "device": "mapped", "address": "mapped"}

# What every ``engine=`` takes: a name, an open engine, or ``None`` for the model.
EngineChoice = str | Engine | None
FilterEngineChoice = str | FilterEngine | None


def open_engine(name: EngineChoice = None, **options: Any) -> AbstractContextManager[Engine]:
    """Open ``model``, ``rtl`` (the compiled gateware), ``board`` (a serial port) or ``mapped``.

    ``options`` are a board's ``port`` and ``baud``, a mapped core's ``device`` and ``address``,
    the ``vcd`` file that traces ``rtl``, and fields of ``Design``, such as ``build`` and ``array``.
    An open engine passes, and stays open.
    """
    return _opened(0, name, **options)


def open_filter_engine(
    name: FilterEngineChoice = None, **options: Any
) -> AbstractContextManager[FilterEngine]:
    """As ``open_engine``, with the ``detector``, ``array`` and ``weight_bits`` of a filter."""
    if strays := options.keys() - {*PLACES, "vcd", "detector", "array", "weight_bits"}:
        raise InputError(f"an orthogonal filter has no {min(strays).replace('_', ' ')} to choose")
    return _opened(1, name, **options)


def _check_options(name: str, place: dict[str, Any], vcd: object) -> None:
    """Refuse options that the named engine would ignore, or cannot do without."""
    require_one_of("engine", name, ENGINES)
    if name == "board" and "port" not in place:
        raise InputError("the board engine needs a port (--port)")
    if name == "mapped" and "device" not in place:
        raise InputError("the mapped engine needs a device (--device), such as /dev/uio0")
    if strays := {PLACES[option] for option in place} - {name}:
        what = "a port or baud rate" if min(strays) == "board" else "a device or address"
        raise InputError(
            f"{what} is of use only to the {min(strays)} engine (--engine {min(strays)})"
        )
    if name != "rtl" and vcd is not None:
        raise InputError("only the rtl engine writes VCD traces (--engine rtl)")


@contextmanager
def _opened(kind: int, name: Any, vcd: FilePath | None = None, **choices: Any) -> Iterator[Any]:
    place = {key: value for key in PLACES if (value := choices.pop(key, None)) is not None}
    if hasattr(name, "execute"):
        if place or vcd or choices:
            raise InputError("this engine is already open, so it takes no more options")
        yield name
        return
    _check_options(name := name or "model", place, vcd)
    make = resolve_name(f"pllonn.{_CLASSES[name][kind]}")
    if name == "model":
        yield make(**choices)
    elif name == "rtl":
        with closing(make(vcd=vcd, **choices)) as engine:
            yield engine
    else:
        with resolve_name(f"pllonn.{_BUSES[name]}")(**place) as bus, ExitStack() as stack:
            driver = make(bus, name=name)
            for choice, value in choices.items():
                if (built := getattr(driver.design, choice)) != value:
                    where = place.get("port") or place["device"]
                    raise InputError(f"the core on {where} has {choice} {built}, not {value}")
            if name == "mapped":
                # Its interrupt goes to this host. A hung core has been reported already.
                stack.callback(_halt_if_able, driver)
            yield driver


def _halt_if_able(driver: Any) -> None:
    with suppress(DeviceError):
        driver.halt()
