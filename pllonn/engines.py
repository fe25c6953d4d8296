"""The engines by name."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from pllonn.errors import InputError, require_one_of
from pllonn.program.records import Engine

ENGINES = ("model", "rtl", "board")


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
def open_engine(
    name: str = "model",
    *,
    port: str | None = None,
    baud: int | None = None,
    vcd: str | os.PathLike[str] | None = None,
    **design_choices: Any,
) -> Iterator[Engine]:
    """Open ``model``, ``rtl`` (the compiled gateware) or ``board`` (a serial port).

    ``design_choices`` set fields of ``Design``, such as ``build`` and ``array``.
    """
    check_engine_options(name, port, vcd, baud)
    if name == "model":
        from pllonn.sim.model import ModelEngine

        yield ModelEngine(**design_choices)
    elif name == "rtl":
        from pllonn.sim.rtl import RtlEngine

        with closing(RtlEngine(vcd=vcd, **design_choices)) as engine:
            yield engine
    else:
        from pllonn.boards.driver import Driver
        from pllonn.boards.serial_bus import DEFAULT_BAUD, SerialBus

        assert port is not None
        with SerialBus(port, baud=baud or DEFAULT_BAUD) as bus:
            driver = Driver(bus, name="board")
            for choice, value in design_choices.items():
                if (built := getattr(driver.design, choice)) != value:
                    raise InputError(f"the core on {port} has {choice} {built}, not {value}")
            yield driver
