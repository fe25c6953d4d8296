"""The neuron's blocks against the model's, on inputs that whole networks seldom reach."""

from itertools import product

import numpy as np
from amaranth.sim import Simulator

from pllonn import Design
from pllonn.hdl.comparator import Comparator
from pllonn.hdl.delay_tap import DelayTap
from pllonn.hdl.detectors import Pfd
from pllonn.hdl.loop_filter import PiFilter
from pllonn.sim.model import blocks


def outputs(block, cases, names):
    """What a combinational block gives for each dict of inputs."""
    found = []

    async def bench(ctx):
        for case in cases:
            for name, value in case.items():
                ctx.set(getattr(block, name), value)
            found.append(tuple(ctx.get(getattr(block, name)) for name in names))

    simulator = Simulator(block)
    simulator.add_testbench(bench)
    simulator.run()
    return found


def test_the_detector_in_every_state():
    fields, cases, wanted = blocks.Pfd._fields, [], []
    for *state, reference, feedback, textbook, both in product((0, 1), repeat=8):
        if state[0] and state[1]:
            continue
        cases.append(
            {"state": dict(zip(fields, state, strict=True)), "reference": reference}
            | {"feedback": feedback, "textbook": textbook, "both_edges": both}
        )
        inputs = blocks.Pfd(*map(np.bool_, state)), np.bool_(reference), np.bool_(feedback)
        wanted.append(
            blocks.textbook_pfd(*inputs) if textbook else blocks.slip_free_pfd(*inputs, both)
        )
    found = outputs(Pfd(), cases, ["next"])
    assert [tuple(state[name] for name in fields) for (state,) in found] == wanted


def test_the_loop_filter_up_to_and_into_saturation():
    design = Design(2, build="lean")
    bits = design.integrator_bits
    limit = 1 << bits - 1
    states = [-limit, -limit + 1, -17, -16, -1, 0, 1, 15, 16, limit - 2, limit - 1]
    names = ("integrator", "error", "leak", "kp", "ki")
    cases = list(product(states, (-1, 0, 1), (0, 1), (0, 1023), (1, 40, limit - 1)))
    wanted = [
        blocks.pi_filter(np.array([state]), np.array([error]), leak, blocks.Gains(kp, ki, bits))
        for state, error, leak, kp, ki in cases
    ]
    cases = [dict(zip(names, case, strict=True)) for case in cases]
    found = outputs(PiFilter(design), cases, ["next_integrator", "control"])
    assert found == [(state[0], control[0]) for state, control in wanted]


def test_the_comparator_repeats_its_neuron_on_a_tie():
    names = ("total", "dither", "dither_negative", "own")
    cases = list(product(range(-8, 8), range(16), (0, 1), (0, 1)))
    sums = [(total + dither * (-1) ** negative, own) for total, dither, negative, own in cases]
    cases = [dict(zip(names, case, strict=True)) for case in cases]
    found = outputs(Comparator(sum_bits=4, dither_bits=4), cases, ["verdict"])
    assert found == [(total > 0 if total else own,) for total, own in sums]


def test_the_tap_reaches_every_depth():
    cases = [{"i": 0, "line": 0b1100_1010_0110_0001, "delay": delay} for delay in range(5)]
    found = outputs(DelayTap(depth=5, width=4), cases, ["o"])
    assert found == [(0,), (0b0001,), (0b0110,), (0b1010,), (0b1100,)]
