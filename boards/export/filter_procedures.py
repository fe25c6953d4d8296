"""How to drive the orthogonal-filter core, step by step."""

from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.registers import IDENTITY, VERSION, WEIGHT_STRIDE


def filter_procedures(design: FilterDesign) -> dict[str, str]:
    """Each section by its title."""
    clocks = design.clocks_per_tick(design.blocks * design.channels)
    tick = f"{clocks:,} clocks" if clocks > 1 else "one clock"
    return {
        "Setting a filter up": f"""\
1. Read `identity` and `version`. Unless they are 0x{IDENTITY:X} and {VERSION}, write nothing.
2. Write `STOP` to `command`, wait until `BUSY` is clear in `status`, and write `ACKNOWLEDGE`. A run
   that is stopped sets `DONE` like any other.
3. Write `active_blocks`, `active_channels`, `ring` and `lock_ticks`. A lone filter is one block,
   in a ring of 1.
4. Write weight `k` of block `b`, signed, to word {WEIGHT_STRIDE}`b` + `k` of `weights`. In this \
core a block
   has {design.terms} of them, each within ±{design.weight_limit:,}.
""",
        "Running a filter": f"""\
1. Write `mode`, `settle` and `window`. In this core a window may have {design.longest_window:,} \
ticks.
2. Write each channel's input, signed, to `deviations`. To stay in lock, no output may need more
   than its full scale, here {design.detection.full_scale:,}.
3. Write `START` to begin from reset oscillators, or `RESUME` to go on from where they stand. A busy
   core ignores both.
4. Wait until `BUSY` is clear. That takes `settle` + `window` ticks, and a few clocks more. In this
   core a tick takes at most {tick}. With `ENDLESS`, the run settles until you clear that
   flag or write `STOP`.
5. Read `locks`. The outputs of a block whose flag is clear mean nothing.
6. Channel `c` of block `b` is word `b` × `channels` + `c` of `sums` and of `phases`. Divide a sum
   by `window` for the mean output.

The pin `irq` is `DONE`. It is a level, which rises at the end of a run and stays high until
`ACKNOWLEDGE`, `START` or `RESUME`.
""",
    }
