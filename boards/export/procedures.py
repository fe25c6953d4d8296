"""How to drive the network core, step by step. The text stands alone, so it has no links."""

from pllonn.boards.export.register_text import WORD_BYTES, markdown_table
from pllonn.design import OFFSET_BITS, PAGE_NEURONS, SCORE_LAG, SQUARE_WAVE, Block, Design
from pllonn.hdl.synapses import PIPELINE_CLOCKS, array_kind
from pllonn.hdl.synapses.wires.lists import row_words, wire_fields
from pllonn.registers import IDENTITY, VERSION, core_registers
from pllonn.state import TRIM_PHASE_BITS, TRIM_WORDS, state_fields, trim_fields

_FLAGS = """\
| Command | Does |
|---|---|
| `START` | Starts a run, and clears `DONE` and `LOCKED`. Refused while busy or without weights. |
| `RESUME` | Carries a halted run on, and clears `DONE`. Refused while busy or without a run. |
| `STOP` | Halts the run at the end of its tick, which sets `DONE`. An idle core ignores it. |
| `UPLOAD` | Discards the weights, even preloaded ones, and begins an upload. Refused while busy. |
| `ACKNOWLEDGE` | Clears `DONE`, and with it the interrupt. |

| Status | Means |
|---|---|
| `BUSY` | A run is going. Writes of weights and trims are ignored, and `state` reads as 0. \
Other registers take effect at once, so leave them alone. |
| `DONE` | A run has halted. This is the interrupt. |
| `LOCKED` | The lock flag has risen since the start. |
| `LOADED` | The core holds a complete set of weights. |
| `REFUSED` | The last command was not carried out. The next command replaces this. |

| Mode | Means |
|---|---|
| `STOP_AT_LOCK` | Halt when the lock flag rises, if that is before `tick_limit`. |
| `BOTH_EDGES` | The slip-free detector acts on falling edges too. |
| `TEXTBOOK` | Use the textbook PFD in place of the slip-free one. |
| `SAMPLED` | Pass each input through the sampling flop. |
| `CALIBRATED` | Measure each neuron's delay before the run, and match its feedback to it. |
| `OWN_PHASES` | Start from the `phase` trims in place of `probe`. |
| `ANNEAL` | Add dither to the square-wave neurons, make `restarts` runs, and keep the best \
outputs in `best`. |
| `GEOMETRIC` | The dither falls by about an eighth at each step of cooling, not in a straight \
line. |
| `PHASE_DOMAIN` | Anneal with the annealer's neurons. The `ising` build always does. |
| `FROM_PROBE` | Start each restart of that anneal with the outputs in `probe`, not with random \
ones. |
| `STOP_AT_TARGET` | Halt that anneal, and skip the remaining restarts, once the best score \
reaches the target. |
| `HOLD` | Hold the neurons that are marked in `hold`. |

A core ignores a mode whose block it lacks. `active` is read at `START`, and a tick covers only that
many neurons. In `probe`, `answer`, `best` and `hold`, neuron `i` is bit `i % 32` of word `i / 32`,
counting from 0. Ignore the bits past the active neurons.
"""

_IDENTIFY = f"""\
1. Read `identity`. Unless it is 0x{IDENTITY:X}, this is no network core: write nothing.
2. Read `version`. Unless it is {VERSION}, the core has another map, and must be rebuilt.
3. Read `neurons`, `weight_bits`, `array` and `blocks`, and check that your job fits them.
"""

_STOP = """\
An earlier program may have left a run going, so do this first, and also to give a run up.

1. Write `STOP` to `command`.
2. Wait until `BUSY` is clear in `status`.
3. Write `ACKNOWLEDGE`. A run that is stopped sets `DONE` like any other, and without this the
   interrupt stays high.

The results of a stopped run can be read, and it can be resumed.
"""

_WAIT = """\
Poll `status` until `BUSY` is clear, or take the interrupt. `BUSY` is set as soon as the write of
`START` has been answered.

A run of T ticks takes at most (T + `tap_depth` + `lag` + 64) × (slowest tick + `pace`) clocks for
each restart, and a stop takes as long as a run of one tick. Add 65,536 clocks if you have just
lowered `pace`. A core that is busy for longer has hung. A read takes at least three clocks, so a
driver without a timer can count its polls.

If `clocks` reads as 0 after a run, the core has been reset since its start.
"""

_INTERRUPTS = """\
The pin `irq` is `DONE`. It is a level, active high, and the core has no mask for it. It rises when
a run halts for any reason, and stays high until `ACKNOWLEDGE`, `START`, `RESUME` or a reset.

1. Before you enable the interrupt, stop the core as above, which lowers it.
2. In the handler, read `status`. If `DONE` is clear, the interrupt is not this core's.
3. Write `ACKNOWLEDGE`, and then read any register, so that the write has arrived before the handler
   returns. The results stay until the next `START` or `RESUME`.

Mask the interrupt while you stop a run, unless the handler should see that run's end.
"""

_UPLOAD = """\
1. Write `UPLOAD` to `command`. If `REFUSED` is then set, the core is busy.
2. Write each word, in order, to `weights`. Any address in that window will do.
3. Write the sum of those words, modulo 2^32, to `commit`.
4. Read `status`. `LOADED` is set only if exactly the right number of words came and their sum is
   right, so a run never uses half an upload. If it is clear, begin again.

Weights cannot be read back, and a reset discards them. A preloaded core needs no upload until its
own weights have been replaced. No weight may be larger than the weight limit, either way, and the
sizes of the weights into a neuron and of its bias may add up to the sum limit. The core checks
neither.
"""

_MATRIX = """\
The `event` and `parallel` arrays take a matrix, column by column, for every neuron built. Column
`j` is `w[0, j]`, `w[1, j]`, ...: the weights from neuron `j`. Each has `weight_bits` bits, packed
from bit 0 upwards and across words, and each column is padded with zeros to a whole word. For a
smaller network, make the spare rows and columns zero and set `active`.
"""

_WIRES = """\
The `wires` array takes a list for each lane. There are `neurons / fold` lanes, rounded up to a
power of two, and neuron `i` belongs to lane `i % lanes`. A list holds the wires into each of its
neurons in turn.

| Part | Holds, from bit 0 upwards |
|---|---|
| Wire | The source neuron, in just enough bits for `neurons - 1`. The weight, in `weight_bits`. \
In builds with delay taps, the delay in ticks, in just enough bits for `tap_depth - 1`. |
| Row | `columns` wires, and then a bit that is 1 in a neuron's last row. It is padded to whole \
words. |
| Upload | The number of words that follow. Then the first row of every lane, the second row of \
every lane, and so on. |

Round the number of active neurons up to a multiple of the lanes. Each of them takes at least one
row. Fill spare places with zeros, and make the lists equally long with such rows, marked as last.
The first word counts in the checksum, and `commit` refuses an upload that is too long for the
lists, or not as long as it said. Only this array has these two registers:

| Register | At | Meaning |
|---|---|---|
| `wires` | {wires} | Read only: the one-way wires that the core holds. |
| `wire_mode` | {wire_mode} | Only in builds with delay taps. Set bit 0, `UNEVEN`, if any wire has \
a delay, which changes how lock is judged. Set bit 1, `OWN_FEEDBACK`, if trim {feedback} allows \
for the wires; calibration then times only the taps. |

If wires have delays, also set `CALIBRATED` in `mode`.
"""

_SETTINGS = """\
The values after reset are ready for a recall. For another loop, let a period be T ticks and a turn
be 2^(phase bits), and round each of these:

| Register | Value | For |
|---|---|---|
| `nominal` | turn / T | T from 8 to 1,000 |
| `start_phase` | turn / 2 − `nominal` / 2, or turn / 2 with the multiplier | |
| `quiet_ticks` | T / 4 | |
| `tick_limit` | T × P | A timeout of P periods or, without `STOP_AT_LOCK`, a run of that length |
| `kp` | `nominal` × Kp | A proportional gain of Kp, as a share of the nominal frequency |
| `ki` | `nominal` × Ki × 16 / T | An integral gain of Ki per period |
| `leak_rate` | 2^20 × L / T | An integrator that decays by L per period |
| `jitter` | turn × J / 360 / √T | Phases that wander by J degrees rms in a period |
| `divide`, `match` | D, and T / D | With `SAMPLED`, D samples in a period; otherwise write 0 |

With the multiplier, divide `kp` and `ki` by the largest sum of the sizes of one neuron's weights.
Unless it is preloaded, its values after reset suit only the largest sum that it can hold.
An anneal changes `active`, `mode` and `tick_limit`, so write those again after one.
"""

_RECALL = """\
1. Identify and stop the core, write any settings and trims, and upload the weights.
2. Write the probe to `probe`, with 1 for black. It stays there for later runs.
3. Write `START` to `command`. If `REFUSED` is then set, the core is busy or has no weights.
4. Wait, and read `status`. If `LOCKED` is clear, the run reached `tick_limit` without settling.
5. Read `answer`, and `ticks` for the time that it took. Write `ACKNOWLEDGE`.

For the next probe, begin at step 2. A pattern and its negative are one state of the network, so
`answer` may be either. Invert it if over half of its bits differ from the probe's.
"""

_RESUME = """\
A halted run keeps its state until the next `START`, `UPLOAD` or reset, so you can look at it at any
tick and go on. That changes no result.

1. Write a larger `tick_limit`. It counts from the start of the run, not from the halt.
2. If the run halted at lock, clear `STOP_AT_LOCK` in `mode`, or it halts again at once.
3. Write `RESUME`, check that `REFUSED` is clear, and wait.
"""

_HOLD = """\
A held neuron ignores its sum and keeps its first phase, while the others still hear it.

1. Write every word of `hold`, with a 1 for each neuron to hold, and set `HOLD` in `mode`.
2. Write to `release` the ticks after which they are let go. The lock flag cannot rise before that.
   If it is 0, they are held for the whole run, and lock is judged among the others.
3. Recall as above. After a hold for the whole run, invert the answer if the held neurons' bits
   differ from the probe's.

Clear `HOLD` for a run that holds none.
"""

_ANNEAL = f"""\
The annealer looks for the outputs s, each ±1, with the highest *score*, s'Ws + 2b's. W holds the
weights and b the biases. To cut a graph, W is minus its weights and b is 0; the cut is then
(score − the sum of W) / 4. To minimise x'Qx over bits, W is −(Q + Q') off the diagonal,
and b is minus the row sums of Q + Q'; x is 1 where s is +1.

1. Identify and stop the core, and upload W. It must be symmetric, with a zero diagonal. Write the
   number of nodes to `active`.
2. Write each active neuron's bias to trim {TRIM_WORDS["bias"]}, even if it is 0.
3. Write `PHASE_DOMAIN` to `mode`, with no other bit but `FROM_PROBE` or `STOP_AT_TARGET`. Write 0
   to `redraw`, if the core has it.
4. Write the number of anneals to `restarts`. Write the periods of one anneal to `tick_limit`, with
   {SCORE_LAG} more for the scorer to catch up.
5. Write `gain`, the steps of phase that a sum of 1 makes. It has 9 fraction bits, or
   `weight_bits` + 3 if that is more.
6. Write the first strength of the pull, at most {2**OFFSET_BITS - 1:,} steps, to `dither`, and \
what it loses after
   each tick to `cooling`; it stops at 0. Both have 16 fraction bits.
7. Write a well-mixed number to `seed`. The first phases come straight from its bits, so a small
   seed starts many neurons alike.
8. For `STOP_AT_TARGET`, write the score that is enough to `target_low`, at that register's width.
   If scores are wider than 32 bits, the rest goes to `target_high`, the next word. Do not write the
   lowest value, which stands for no score yet.
9. Write `START` and wait. Read the outputs from `best`, where 1 is +1, and their score from
   `score_low` and `score_high`, and write `ACKNOWLEDGE`. `restarts_left` counts down from
   `restarts` and includes the anneal that ran last, so it is 1 if all were made.

These values are a fair start. Let the *spread* be the root of the sum of the squares of a typical
neuron's weights. Make the gain the least of 300 / spread, 300 / the heaviest weight, and 750 / the
size of a typical row's sum. Let the pull fall from 2 to 0.7 times the gain times the spread, over
1.5 periods for each node, and at least 100. With biases, take four times as long and end at 0.4.
"""

_TRIMS = """\
A trim is a value that the host sets for each neuron. Trims cannot be read back. They are 0, or as
preloaded, when an FPGA is configured. They outlast an upload and may outlast a reset, so write
every one that your job heeds.

1. With the core idle, write the trim's number to `state_word`.
2. Write each neuron's value to its word of `trim`.

"""
_TRIM_MEANINGS = {
    "phase": f"With `OWN_PHASES`, the first phase, in 1/{2**TRIM_PHASE_BITS} of a turn",
    "detune": "A signed amount that is added to the NCO's step",
    "delay": "Ticks by which the input is late, below `tap_depth`",
    "bias": "The annealer's bias: a signed amount that is added to the sum",
    "feedback": "With the wires array, ticks that are added to the feedback's delay",
}

_STATE = """\
A neuron's state is one string of bits, of which word `k` has bits 32`k` to 32`k` + 31.

1. With the core idle, write `k` to `state_word`.
2. Read each neuron's word from `state`. Do so for each word that the field lies in.

"""
_FIELD_MEANINGS = {
    "phase": "The NCO's phase in its low phase bits, under a count of whole turns that wraps. "
    "Read it at two halts to measure a frequency.",
    "integrator": "Signed, in 1/16 of the NCO's step",
    "match": "Ticks of feedback delay, as calibration found them",
    "offset": "The annealer's phase, signed. The output is +1 unless it is negative.",
    "drift": "The annealer's integrator, signed",
}

_PAGES = f"""\
A window reaches {PAGE_NEURONS:,} neurons at a time. A core with more has the register `page`, at \
{{page}}.
Every window but `weights` and `outside` then begins at neuron {PAGE_NEURONS:,} × `page`.

1. To reach neuron `i`, write `i / {PAGE_NEURONS}` to `page`.
2. Use the window as for neuron `i % {PAGE_NEURONS}`.

`page` has no effect on a run.
"""

_OUTSIDE = """\
A core that was built with outside neurons takes their outputs from pins. Word `k` of the window
`outside`, at {outside}, is the neuron of pin `k`, counting from 1; the word after the last pin's is
0. Such a core must keep time, so write the clocks of a tick to `pace`: no fewer than the slowest
tick, which is its value after reset.
"""


def network_procedures(design: Design, *, every_part: bool = False) -> dict[str, str]:
    """Each section by its title: those that this core needs or, with ``every_part``, any core."""
    largest = core_registers(Design(2 * PAGE_NEURONS, array="wires", outside=(0,)))
    places = {r.name: f"0x{r.address * WORD_BYTES:05X}" for r in largest} | TRIM_WORDS
    recalls, trims = design.has(SQUARE_WAVE), TRIM_WORDS if every_part else trim_fields(design)
    trim_table = markdown_table(
        ("Number", "Trim", "Value"), *((TRIM_WORDS[t], t, _TRIM_MEANINGS[t]) for t in trims)
    )
    sections = {
        "Flags": (True, _FLAGS),
        "Sizes": (True, _sizes(design)),
        "Identifying the core": (True, _IDENTIFY),
        "Stopping": (True, _STOP),
        "Waiting": (True, _WAIT),
        "Interrupts": (True, _INTERRUPTS),
        "Uploading weights": (True, _UPLOAD),
        "A matrix of weights": (not design.wired, _MATRIX),
        "Wires": (design.wired, _WIRES.format_map(places)),
        "Settings": (recalls, _settings(design)),
        "Recalling": (recalls, _RECALL),
        "Holding neurons": (recalls, _HOLD),
        "Annealing": (design.has(Block.ANNEALER), _ANNEAL),
        "Resuming": (True, _RESUME),
        "Trims": (bool(trims), _TRIMS + trim_table),
        "Reading the state": (True, _STATE + _state_table(design)),
        "Pages": (design.neurons > PAGE_NEURONS, _PAGES.format_map(places)),
        "Outside neurons": (bool(design.outside), _OUTSIDE.format_map(places)),
    }
    return {title: text for title, (needed, text) in sections.items() if needed or every_part}


def _settings(design: Design) -> str:
    """Without the rows of registers that this core lacks."""
    lacking = tuple(f"| `{r.name}`" for r in core_registers(design) if not r.bits)
    return "".join(line for line in _SETTINGS.splitlines(True) if not line.startswith(lacking))


def _sizes(design: Design) -> str:
    kind = array_kind(design)
    rows = [
        ("Weight limit", design.weight_limit, "2^(`weight_bits` − 1) − 1"),
        (
            "Sum limit",
            design.sum_limit,
            "2^(`max_sum_bits` − 1) − 1 or, if that register is 0, `neurons` times the weight "
            "limit, with every bit below its top one set",
        ),
        (
            "Slowest tick, in clocks",
            kind.slowest_tick(),
            f"At most `neurons` + `fold` + {PIPELINE_CLOCKS} with a matrix. With wires, at most "
            f"the rows of all the lists + 2 × `fold` + {2 * PIPELINE_CLOCKS}.",
        ),
    ]
    if design.has(SQUARE_WAVE):
        rows.append(("Phase bits", design.phase_bits, "The width of `start_phase`"))
    if design.wired:
        rows += [
            ("Lanes", design.lanes, "`neurons / fold`, rounded up to a power of two"),
            ("Bits in a wire", sum(wire_fields(design).values()), "Source, weight and delay"),
            ("Words in a row", row_words(design), "`columns` wires and a bit"),
            ("Most rows in a list", design.list_rows, "A lane's share of `wires`, with slack"),
        ]
    else:
        rows.append(("Words in an upload", kind.upload_length(), "`neurons` columns"))
    return markdown_table(("Size", "In this core", "In general"), *rows)


def _state_table(design: Design) -> str:
    rows, first = [], 0
    for name, field in state_fields(design).items():
        if name in _FIELD_MEANINGS:
            rows.append((name, f"{first} to {first + field.size - 1}", _FIELD_MEANINGS[name]))
        first += field.size
    table = markdown_table(("Field", "Bits in this core", "Value"), *rows)
    return f"{table}\nThe other bits are the blocks' own. `pllonn.state.state_fields` lists them.\n"
