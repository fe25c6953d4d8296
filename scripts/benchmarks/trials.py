"""A sweep on an emulated ULX3S, through the serial link, beside the model on one core."""

import time
from collections.abc import Sequence

import click

from pllonn.boards.bridges import FULL_SPEED
from pllonn.boards.cores import Blueprint
from pllonn.boards.driver import Driver
from pllonn.boards.flow.building import LARGE_BUFFER_BYTES
from pllonn.boards.link_bus import LinkBus
from pllonn.bus import Operation, Words
from pllonn.design import Design
from pllonn.files.table_output import markdown_table
from pllonn.frames import FLAG
from pllonn.lab.sweeps import sweep
from pllonn.network import train
from pllonn.patterns import random_patterns
from pllonn.settings import Settings, Spread
from pllonn.sim.emulator import BYTE_CLOCKS, EmulatedBoard

CORE = Blueprint(Design(100, build="lab", fold=5), trials=2)
PATTERNS, FLIP = 20, 0.15
CONDITIONS = {"delay": Spread(0, 340), "detune": Spread(-0.02, 0.02)}
READINGS = {"lock": None, "held": 100}
# The clock that the board is built for, which sets how long its link waits for a batch.
BUILT_HZ = 60_000_000
# A start bit and a stop bit go with each byte.
BYTE_SECONDS, ROUND_TRIP_SECONDS = 10 / FULL_SPEED.highest_baud, 1e-3


class MeteredBoard:
    """A ``Bus`` to an emulated board, which counts what crosses its line."""

    name = "the emulator"

    def __init__(self) -> None:
        self.board = EmulatedBoard(
            CORE.key(), CORE.make, clock_hz=BUILT_HZ, buffer_bytes=LARGE_BUFFER_BYTES
        )
        self.octets, self.round_trips, self.emulating = 0, 0, 0.0
        self._link = LinkBus(self, first_tag=0)

    def send(self, data: bytes) -> None:
        """The two flags of the reply are counted here. Other flags only fill an idle wire."""
        self.octets += len(data) + 2
        self.round_trips += 1
        self.board.send(data)

    def receive(self) -> bytes:
        data = self.board.receive()
        self.octets += len(data) - data.count(FLAG)
        return data

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        self.emulating -= time.process_time()
        answers = self._link.transact(operations)
        self.emulating += time.process_time()
        return answers


def race(periods: int | None, trials: int, mhz: float, seed: int) -> dict[str, str]:
    network = train(random_patterns(PATTERNS, CORE.design.neurons, seed), seed=seed)
    settings = Settings(periods=periods, seed=seed, **CONDITIONS)  # type: ignore[arg-type]

    def timed(engine: Driver | None, count: int = trials) -> tuple[float, list[dict]]:
        start = time.process_time()
        rows = sweep(
            network, {"flip": [FLIP]}, settings, trials=count, engine=engine, workers=1
        ).rows
        return time.process_time() - start, rows

    timed(None, 1)  # The first call imports the engine.
    before, wanted = timed(None)
    bus = MeteredBoard()
    driver = Driver(bus, name="model")
    bus.emulating = 0
    whole, rows = timed(driver)
    model = min(before, timed(None)[0])
    if rows != wanted:
        raise click.ClickException(f"the board's table is {rows}, and the model's {wanted}")
    # The emulator's own UART is not the board's, whose bytes are counted apart.
    clocks = bus.board.clocks - bus.octets * BYTE_CLOCKS
    parts = (
        clocks / mhz / 1e6,
        bus.octets * BYTE_SECONDS,
        bus.round_trips * ROUND_TRIP_SECONDS,
    )
    host = whole - bus.emulating
    return {
        "Trials recalled": f"{rows[0]['recalled']:,} of {trials:,}",
        "Clocks": f"{clocks:,} ({parts[0]:.3f} s)",
        "Bytes": f"{bus.octets:,} ({parts[1]:.3f} s)",
        "Round trips": f"{bus.round_trips:,} ({parts[2]:.3f} s)",
        "Board, s": f"{sum(parts):.3f}",
        "Model, s": f"{model:.2f}",
        "Model ÷ board": f"{model / sum(parts):.1f}",
        "Host's Python above the link, s": f"{host:.3f}",
        "Model ÷ board and host": f"{model / (sum(parts) + host):.1f}",
    }


@click.command(help=__doc__)
@click.argument("readings", nargs=-1, type=click.Choice(list(READINGS)))
@click.option("--mhz", type=float, required=True, help="The routed clock.")
@click.option("--trials", default=10_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(readings: tuple[str, ...], mhz: float, trials: int, seed: int) -> None:
    columns = {name: race(READINGS[name], trials, mhz, seed) for name in readings or READINGS}
    first = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in first]
    click.echo(markdown_table(["", *columns], rows))


if __name__ == "__main__":
    main()
