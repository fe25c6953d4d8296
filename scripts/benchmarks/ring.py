"""Hold a vector in the compiled memory ring for a long time, while another filter listens."""

import click
import numpy as np

from pllonn.engines import open_filter_engine
from pllonn.orthogonal.algebra import default_weights, loop_matrix, spectrum
from pllonn.orthogonal.program import FilterProgram, Stage
from pllonn.orthogonal.ring import RING

VECTOR = np.array([3100, 500, 1300, 3500, -2100, 2500, -500, -1700])


def long_hold(clocks: int) -> list[str]:
    """Hold a vector on the parallel core, where a tick is a clock, as a Walsh filter listens."""
    ring, walsh, window = default_weights(8), np.ones(8), min(clocks, 100_000)
    stages = [Stage(1023, 1), Stage(1024, 1, hold=True)]
    stages += [Stage(0, window, hold=True)] * -(-clocks // window)
    # The listener has less gain, so half the vector keeps it within its hold range.
    unit = 8192
    deviations = np.zeros((1, len(stages), 8), np.int64)
    deviations[0, 0] = VECTOR * unit // 2
    weights = (np.array([ring, ring, walsh]) * unit).astype(np.int64)
    with open_filter_engine("rtl") as engine:
        design = engine.design_for(8, len(weights))
        program = FilterProgram(design, weights, deviations, tuple(stages), RING, read_phases=True)
        readings = engine.execute(program)
    assert readings.phases is not None
    phases, sums = readings.phases[0, 1:], readings.sums[0, 1:]
    apart = (phases[:, 0] - phases[:, 1]) % 2**design.phase_bits
    moved = (apart[1:] != apart[0]).any(axis=1)
    moved |= (sums[1:, :RING] != window * sums[0, :RING]).any(axis=(1, 2))
    heard, kept = sums[1:, RING] / window, loop_matrix(ring) @ sums[0, 1]
    slip = np.abs(sums[0, 1] - spectrum(ring, VECTOR / 2)).max()
    errors = [np.abs(heard - spectrum(walsh, vector)).max() for vector in (kept, VECTOR / 2)]
    return [
        f"Held for {window * len(moved):,} clocks, read in {len(moved)} windows.",
        f"Windows in which a phase difference or an output's sum changed: {moved.sum()}",
        f"Windows with a lock flag down: {(~readings.locked[0, 2:]).any(axis=1).sum()}",
        "Largest errors, of a full scale of 2047:",
        f"  ring, against the loaded vector: {slip}",
        f"  listener, against the held vector: {errors[0]:.4f}",
        f"  listener, against the loaded one: {errors[1]:.1f}",
    ]


@click.command(help=__doc__)
@click.option("--clocks", default=10**7, type=click.IntRange(1), help="For which the ring holds.")
def main(clocks: int) -> None:
    click.echo("\n".join(long_hold(clocks)))


if __name__ == "__main__":
    main()
