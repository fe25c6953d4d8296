"""The exported Verilog under cocotb and Icarus, against the model on every tick."""

import re

import numpy as np
import pytest

from pllonn import Anneal, Design, Network, Settings, Spread, WireDelays
from pllonn.hdl.comparator import Comparator
from pllonn.hdl.core import Core
from pllonn.hdl.core.lock_detector import LockDetector
from pllonn.hdl.crossing import Crossing
from pllonn.hdl.delay_tap import DelayTap
from pllonn.hdl.detectors import Pfd
from pllonn.hdl.loop_filter import PiFilter
from pllonn.hdl.nco import Nco
from pllonn.program import plan
from pllonn.program.anneal import plan_anneal
from pllonn.program.wiring import wiring_in_ticks
from pllonn.sim.model import ModelEngine
from pllonn.sim.scoreboard import Mismatch
from pllonn.sim.verification import verify_verilog

pytestmark = pytest.mark.slow


def random_design(rng, build, array):
    neurons = int(rng.integers(2, 8))
    choices = {"weight_bits": rng.integers(2, 9), "lag": rng.integers(3, 7)}
    choices["tap_depth"] = rng.integers(9, 14)
    if array == "event":
        choices |= {name: rng.integers(1, neurons + 1) for name in ("fold", "columns")}
    if array == "wires":
        choices |= {"fold": rng.integers(-(-neurons // 4), neurons + 1), "columns": 1 + neurons % 2}
    return Design(neurons, build=build, array=array, **{k: int(v) for k, v in choices.items()})


def random_anneal(rng, design, weights, gain, restarts, from_probe=False, to_target=False):
    """Biases fill the sums. A `gain` of 1 makes the largest sum just saturate the detector."""
    room = design.sum_limit - abs(weights).sum(axis=1)
    biases, gain = rng.integers(-room, room + 1), gain * 2 ** (9 + design.gain_shift)
    job = {"gain": min(round(gain / design.sum_limit), 2**17 - 1), "restarts": restarts}
    job |= {"pull": int(rng.integers(2**26)), "pull_step": int(rng.integers(2**21)), "ticks": 40}
    job |= {"seeds": rng.integers(2**32, size=2, dtype=np.uint32)}
    job["starts"] = rng.random((2, len(weights))) < 0.5 if from_probe else None
    if to_target:
        records = ModelEngine().execute(plan_anneal(weights, biases, design, **job))
        job["target"] = int(records.scores[0, -1])
    return plan_anneal(weights, biases, design, **job)


def random_program(rng, design, phases=None, hold=None, **changes):
    """Asymmetric, self-coupled weights, for a network that may be smaller than its core."""
    neurons = int(rng.integers(max(2, design.neurons - 1), design.neurons + 1))
    weights = rng.integers(-design.weight_limit, design.weight_limit + 1, (neurons, neurons))
    if "gain" in changes:
        return random_anneal(rng, design, weights, **changes)
    loop = {"kp": rng.uniform(0.2, 1), "ki": rng.uniform(0.1, 0.5), "leak": rng.uniform(0, 0.5)}
    loop |= {"ticks": int(rng.integers(12, 19)), "periods": 2.5, "seed": int(rng.integers(2**32))}
    settings = Settings(**loop | changes)
    phases = phases and rng.uniform(0, 360, (1, neurons))
    held = {} if hold is None else {"held": rng.permutation(neurons) > 0, "release": hold or None}
    return plan(weights, rng.choice([-1, 1], (1, neurons)), settings, design, phases, **held)


ROUGH = {"delay": Spread(0, 150), "detune": Spread(-0.05, 0.05), "jitter": 5, "phases": True}
RECALL = [{"periods": None, "timeout": 3}, {"both_edges": True}]
RECALL += [{"hold": 0}, {"hold": 1.3, "periods": 3}]
ANNEAL = [{"both_edges": True, "anneal": Anneal(3, restarts=2)}]
PHASE_DOMAIN = [
    {"gain": 9, "restarts": 3},
    {"gain": 0.5, "restarts": 2, "from_probe": True},
    {"gain": 0.2, "restarts": 9, "to_target": True},
]
JOBS = {
    "full": [
        *RECALL,
        *ANNEAL,
        *PHASE_DOMAIN[:2],
        {"detector": "pfd", "correction": "sampled", "divide": 3, **ROUGH},
        {"detector": "pfd", "correction": "off", **ROUGH},
        {"correction": "calibrated", **ROUGH},
    ],
    "ising": PHASE_DOMAIN,
    "lean": RECALL,
    "multiplier": [{"detector": "multiplier", **ROUGH}, {"detector": "multiplier", "hold": 1}],
}


@pytest.mark.parametrize("array", ["event", "parallel"])
@pytest.mark.parametrize(("seed", "build"), list(enumerate([*JOBS, "full"])))
def test_random_cores_equal_the_model(seed, build, array):
    rng = np.random.default_rng([seed, len(array)])
    design = random_design(rng, build, array)
    programs = [random_program(rng, design, **changes) for changes in JOBS[build]]
    assert verify_verilog(Core(design), programs) >= 30 * (len(programs) - 1)


@pytest.mark.parametrize(("seed", "build"), list(enumerate(JOBS)))
def test_random_cores_with_wires_equal_the_model(seed, build):
    rng = np.random.default_rng(seed)
    design = random_design(rng, build, "wires")
    jobs = [*ANNEAL, PHASE_DOMAIN[0], JOBS[build][-1]] if build == "full" else JOBS[build][::2]
    programs = [random_program(rng, design, **changes) for changes in jobs]
    if design.delays_wires:
        # A tap of each neuron's own, behind wires that are timed, not timed, or allowed for.
        size, detector = design.neurons, "multiplier" if build == "multiplier" else "slip-free"
        weights = rng.integers(-design.weight_limit, design.weight_limit + 1, (size, size))
        for correction, feedback in (("calibrated", None), ("off", None), ("calibrated", 70)):
            changes = {"detector": detector, "correction": correction}
            settings = Settings(ticks=16, periods=2, delay=Spread(0, 45), **changes)
            delays = WireDelays(rng.uniform(0, 135, weights.shape))
            chosen = feedback and rng.uniform(0, feedback, size)
            wiring = wiring_in_ticks(weights, delays, chosen, settings.ticks)
            programs.append(plan(wiring, rng.choice([-1, 1], (1, size)), settings, design))
    assert verify_verilog(Core(design), programs) >= 30 * (len(programs) - 1)


def test_a_delayed_lattice_equals_the_model_until_it_locks(monkeypatch):
    rng, line = np.random.default_rng(0), np.roll(np.eye(4), 1, axis=0)
    weights = np.kron(line + line.T, np.eye(4)) + np.kron(np.eye(4), line + line.T)
    settings = Settings(ticks=16, delay=rng.uniform(20, 90, (16, 16)), detune=Spread(-0.02, 0.02))
    design = Design(16, 2, array="wires", tap_depth=8, fold=8, wires=64)
    program = plan(weights.astype(int), [np.where(np.arange(16) % 7, 1, -1)], settings, design)
    [lock_tick] = ModelEngine().execute(program).lock_ticks
    assert verify_verilog(Core(design), [program]) == lock_tick > 16
    plant(monkeypatch, Crossing, lambda b: (1, b.expected.eq(b.outputs[0])))
    with pytest.raises(Mismatch, match=r"doubt|tap"):
        verify_verilog(Core(design), [program])


@pytest.mark.parametrize("choices", [{"fold": 2}, {"fold": 5}, {"array": "parallel"}])
def test_cores_too_large_to_read_through_their_port(choices, monkeypatch):
    design = Design(13, tap_depth=9, **choices)
    programs = [random_program(np.random.default_rng(0), design, **ROUGH)]
    assert verify_verilog(Core(design), programs) >= 30
    plant(monkeypatch, *FAULTS["stuck DOWN"][:2])
    with pytest.raises(Mismatch, match=r"tick \d+, neuron \d+: down"):
        verify_verilog(Core(design), programs)


@pytest.mark.parametrize(
    "choices", [{"fold": 9, "columns": 2}, {"fold": 1, "columns": 4}, {"array": "parallel"}]
)
def test_annealers_with_narrow_sums_and_spare_neurons(choices):
    rng, design = np.random.default_rng(1), Design(34, 2, "ising", max_sum_bits=5, **choices)
    programs = []
    for neurons, job in zip((34, 13, 21), PHASE_DOMAIN, strict=True):
        weights = rng.integers(-1, 2, (neurons, neurons)) * (rng.random((neurons, neurons)) < 0.3)
        programs.append(random_anneal(rng, design, weights, **job))
    assert verify_verilog(Core(design), programs) >= 160


def plant(monkeypatch, block, fault):
    """Let `fault(block)` give a condition, and an assignment that overrides the block's own."""
    sound = block.elaborate

    def elaborate(self, platform):
        m = sound(self, platform)
        condition, assignment = fault(self)
        with m.If(condition):
            m.d.comb += assignment
        return m

    monkeypatch.setattr(block, "elaborate", elaborate)


FAULTS = {
    "biased tie": (Comparator, lambda b: (b.total == 0, b.verdict.eq(1)), "up|down|reference|tap"),
    "stuck DOWN": (Pfd, lambda b: (1, b.next.down.eq(0)), "down"),
    "no leak": (PiFilter, lambda b: (b.error == 0, b.next_integrator.eq(b.integrator)), "integr"),
    "short tap": (DelayTap, lambda b: (b.delay == 2, b.o.eq(b.line[0])), "neuron 2: match"),
    "late lock": (LockDetector, lambda b: (1, b.lock.eq(b.locked)), "ticks|answers"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_faults_are_caught(fault, monkeypatch):
    *planted, field = FAULTS[fault]
    design = Design(3, tap_depth=4)
    weights = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]])
    settings = Settings(ticks=16, ki=0.5, leak=1, delay=(0, 45, 0), timeout=6)
    plant(monkeypatch, *planted)
    with pytest.raises(Mismatch, match=field):
        verify_verilog(Core(design), [plan(weights, [[1, -1, 1]], settings, design)])


@pytest.fixture
def net(tmp_path):
    Network.from_weights(np.zeros((3, 3))).save(tmp_path / "free.npz")
    return tmp_path / "free.npz"


def test_verify_passes_sound_gateware(cli, net):
    assert cli.json("verify", net, "--periods", 1) == {
        "equal": True,
        "engine": "icarus",
        "neurons": 3,
        "ticks": 32,
    }


def test_verify_names_the_first_tick_and_neuron(cli, net, monkeypatch):
    # Only neuron 2, detuned, has low bits. From half a tick before an edge, its fourth step is
    # the first that begins past 1/16 of a turn.
    def fault(nco):
        late = nco.phase[:14].any() & nco.phase[16] & ~nco.phase[18]
        return late, nco.next_phase.eq(nco.phase)

    plant(monkeypatch, Nco, fault)
    message = cli.error("verify", net, "--periods", 1, "--detune", "0,0.01,0", "--fold", 1)
    assert re.search(r"tick 4, neuron 2: phase is \d+ in the gateware and \d+ in", message)


SMALL_FILTER = "--filter", 2, "--filter-blocks", 2


@pytest.mark.parametrize("engine", ["icarus", "rtl"])
def test_verify_passes_a_sound_filter(cli, engine):
    assert cli.json("verify", *SMALL_FILTER, "--engine", engine)["equal"]


def test_verify_catches_a_fault_in_a_filter(cli, monkeypatch):
    plant(monkeypatch, Nco, lambda nco: (nco.control < 0, nco.next_phase.eq(nco.phase)))
    assert re.search(r"by tick \d+, block \d, channel \d", cli.error("verify", *SMALL_FILTER))


def test_verify_without_icarus_says_so(cli, net, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Icarus Verilog is not installed" in cli.error("verify", net)
