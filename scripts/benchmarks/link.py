"""The serial link on the emulated board: faults, cost on the wire, size, and agreement."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from pllonn.boards.driver import Driver
from pllonn.boards.link_bus import LinkBus
from pllonn.bus import Operation, Read, Words, Write
from pllonn.design import Design
from pllonn.engines import open_engine
from pllonn.files.table_output import markdown_table
from pllonn.frames import FLAG
from pllonn.glyphs import five_and_seven, letters
from pllonn.network import train
from pllonn.patterns import flip, random_patterns
from pllonn.program.records import Engine
from pllonn.scripts import experiments
from pllonn.settings import Settings, Spread
from pllonn.sim.emulator import CLOCK_HZ, EmulatedBoard, quick_to_emulate
from pllonn.sim.emulator.link_faults import FaultyLine, Unplugged
from pllonn.sim.terminal import serve

PAPER_CORE = quick_to_emulate(neurons=20)
BYTES_BETWEEN_FAULTS = 400
USB_ROUND_TRIP_MS = 1


def sessions_under_faults(
    design: Design, *, faults: int, baud_error: float, seed: int
) -> Counter[str]:
    """Hosts follow one another on one board, each with a new network. A quarter are cut off."""
    rng, outcomes = np.random.default_rng(seed), Counter[str]()
    board = EmulatedBoard.of(design, baud_error=baud_error)
    line = FaultyLine(board, gap=BYTES_BETWEEN_FAULTS, seed=seed)
    while line.faults.total() < faults:
        network = train(random_patterns(2, design.neurons, rng), rule="projection")
        job = flip(network.patterns, 0.15, rng), Settings(delay=Spread(0, 30), seed=seed)
        # The weights go out between a session's 150th and 600th byte, or later after repeats.
        line.cut_after = int(rng.integers(150, 600)) if rng.random() < 0.25 else None
        try:
            driver = Driver(LinkBus(line, first_tag=int(rng.integers(2**32))), mark=0)
            found = network.recall(*job, engine=driver).runs
        except Unplugged:
            continue
        outcomes["right" if all(found.agrees_with(network.recall(*job).runs)) else "wrong"] += 1
    return outcomes + line.faults


def fault_table(faults: int) -> str:
    errors = (-0.02, 0.0, 0.02)
    tallies = [
        sessions_under_faults(PAPER_CORE, faults=-(-faults // 3), baud_error=error, seed=seed)
        for seed, error in enumerate(errors)
    ]
    kinds = sorted({kind for tally in tallies for kind in tally} - {"right", "wrong"})
    rows = [[kind, *(tally[kind] for tally in tallies)] for kind in (*kinds, "right", "wrong")]
    return markdown_table(["Host's baud", *(f"{error:+.0%}" for error in errors)], rows)


class WordByWord:
    """The peer: the same link used as a plain bridge, with a round trip for each word."""

    def __init__(self, bus: LinkBus) -> None:
        self._bus = bus

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        replies = []
        for operation in operations:
            if isinstance(operation, Read):
                reads = (Read(operation.address + k) for k in range(operation.count))
                replies.append(np.concatenate([self._bus.transact([read])[0] for read in reads]))
            elif isinstance(operation, Write):
                for address, word in enumerate(operation.words[:, None], operation.address):
                    self._bus.transact([Write(address, word)])
            else:
                self._bus.transact([operation])
        return replies


def cost_rows() -> Iterator[list[object]]:
    network = train(five_and_seven(), rule="hebb")
    probes = flip(np.tile(network.patterns, (50, 1)), 0.1, 0)
    for name, wrap in {"frames": lambda bus: bus, "word by word": WordByWord}.items():
        board = EmulatedBoard.of(PAPER_CORE)
        bus = LinkBus(board, first_tag=0)
        network.recall(probes, engine=Driver(wrap(bus), mark=0), detail=False)
        wire_ms = 1000 * board.clocks / CLOCK_HZ
        total_ms = wire_ms + USB_ROUND_TRIP_MS * bus.requests
        yield [name, bus.requests, round(wire_ms), round(1000 * len(probes) / total_ms)]


class Meter:
    """A link to an emulated board, which counts words written, and frames' bytes either way."""

    name = "the meter"

    def __init__(self, board: EmulatedBoard) -> None:
        self._board, self.counts = board, Counter[str]()
        self._link = LinkBus(self, first_tag=0)

    def send(self, data: bytes) -> None:
        self.counts.update(bytes=len(data) - data.count(FLAG), trips=1)
        self._board.send(data)

    def receive(self) -> bytes:
        data = self._board.receive()
        self.counts.update(bytes=len(data) - data.count(FLAG))
        return data

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        self.counts.update(words=sum(len(o.words) for o in operations if isinstance(o, Write)))
        return self._link.transact(operations)


def traffic_rows() -> Iterator[list[object]]:
    network, meter = train(five_and_seven(), rule="hebb"), Meter(EmulatedBoard.of(PAPER_CORE))
    driver, probes = Driver(meter, mark=0), flip(network.patterns[[0, 1, 0]], 0.1, 0)
    jobs = {"first": True, "next": True, "next, detail=False": False}
    for (name, detail), probe in zip(jobs.items(), probes, strict=True):
        meter.counts.clear()
        network.recall(probe, engine=driver, detail=detail)
        yield [name, *(meter.counts[what] for what in ("words", "bytes", "trips"))]


def experiment_data(name: str, engine: Engine) -> tuple[object, bytes]:
    with TemporaryDirectory() as scratch:
        bench = experiments.Bench(name, Path(scratch), engine)
        return repr(experiments.load(name)(bench)), bench.path(".csv").read_bytes()


def agreement_rows() -> Iterator[list[object]]:
    """Through a pseudo-terminal and pyserial. The seconds leave compiling out."""
    network = train(letters())
    probes = flip(network.patterns, 0.15, 0)
    with serve(EmulatedBoard.of(quick_to_emulate(neurons=100))) as port:
        with open_engine("board", port=port) as board:
            start, found = time.process_time(), network.recall(probes, engine=board)
    same = bool(found.runs.agrees_with(network.recall(probes).runs).all())
    yield ["letters A to J", 100, same, round(time.process_time() - start)]
    with serve(EmulatedBoard.of(PAPER_CORE)) as port:
        with open_engine("board", port=port) as board, open_engine(build="full") as model:
            for name in ("fig10", "fig11", "fig13", "fig15"):
                wanted, start = experiment_data(name, model), time.process_time()
                same = experiment_data(name, board) == wanted
                yield [name, 20, same, round(time.process_time() - start)]


def size_rows() -> Iterator[list[object]]:
    from pllonn.boards.resources.parts import PARTS
    from pllonn.boards.resources.synthesis import synthesize
    from pllonn.hdl.link import UartLink

    for part, clock_hz in {"ice40up5k": 24e6, "lfe5u-85f": 100e6}.items():
        used = synthesize(UartLink(clock_hz=clock_hz, baud=1_000_000), PARTS[part])
        yield [part, used.luts, used.ffs, used.brams]


@click.command(help=__doc__)
@click.argument(
    "parts", nargs=-1, type=click.Choice(["faults", "cost", "traffic", "size", "agreement"])
)
@click.option("--faults", default=1200, type=click.IntRange(1), show_default=True)
def main(parts: tuple[str, ...], faults: int) -> None:
    tables = {
        "faults": lambda: fault_table(faults),
        "cost": lambda: markdown_table(
            ["100 probes", "Round trips", "Simulated ms", "Recalls a second"], cost_rows()
        ),
        "traffic": lambda: markdown_table(
            ["Recall", "Words written", "Bytes", "Round trips"], traffic_rows()
        ),
        "size": lambda: markdown_table(["Part", "LUTs", "Flip-flops", "Block RAMs"], size_rows()),
        "agreement": lambda: markdown_table(
            ["Job", "Neurons", "Equals the model", "CPU s"], agreement_rows()
        ),
    }
    for part in parts or tables:
        click.echo(f"{tables[part]()}\n")


if __name__ == "__main__":
    main()
