"""The orthogonal-filter gateware: equal to the model, and a working filter and memory."""

from dataclasses import replace

import numpy as np
import pytest

from pllonn import registers as network_registers
from pllonn.boards.cores import blueprint
from pllonn.boards.filter_driver import FilterDriver
from pllonn.errors import DeviceError, InputError
from pllonn.orthogonal.algebra import default_weights, loop_matrix, spectrum
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import FilterProgram, Stage
from pllonn.orthogonal.registers import IDENTITY, Command, Mode, Status, filter_registers
from pllonn.orthogonal.ring import MemoryRing
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.orthogonal.model import FilterModel
from pllonn.sim.orthogonal.theory import delay_gain_limit
from pllonn.sim.orthogonal.trials import trial_programs

pytestmark = pytest.mark.slow

PARALLEL = FilterDesign(8, 4, array="parallel", weight_bits=3)
SERIAL = FilterDesign()
MULTIPLIER = FilterDesign(2, 3, "multiplier", "parallel")
WIDE = FilterDesign(64, 2, "multiplier", "serial", weight_bits=5)

WEIGHTS = default_weights(8).astype(int)
OTHER = np.array([3, -1, 1, 0, -2, 1, 1, -1])
D = np.array([3100, 500, 1300, 3500, -2100, 2500, -500, -1700])
Y = np.array([800, -600, 400, 200, -900, 500, 0, -300])
SILENCE = np.zeros(8, int)


@pytest.fixture
def bus(request):
    core = blueprint(getattr(request, "param", PARALLEL))
    with CompiledBus(core.key(), core.make) as compiled:
        yield compiled


def on(*designs):
    return pytest.mark.parametrize("bus", designs, indirect=True, ids=lambda design: design.name)


def run(bus, *steps, blocks=1, weights=WEIGHTS, **options):
    """Mean outputs, (stages, blocks, channels), and the readings, of (input, stage) pairs."""
    driver, (inputs, stages) = FilterDriver(bus), zip(*steps, strict=True)
    design = driver.design_for(len(inputs[0]), blocks)
    options = {"ring": blocks, "read_phases": True} | options
    rows = np.broadcast_to(weights, (blocks, design.terms))
    program = FilterProgram(design, rows, np.array([inputs]), stages, **options)
    readings = driver.execute(program)
    assert readings == FilterModel().execute(program)
    return readings.sums[0] / np.array([stage.window for stage in stages])[:, None, None], readings


@on(PARALLEL, SERIAL, MULTIPLIER, WIDE)
def test_gateware_equals_the_model(bus):
    driver, flags = FilterDriver(bus), set()
    # A smaller program after a larger one must not hear what that one left behind.
    for design in (driver.design, driver.design_for(2, 2), driver.design_for(2, 1)):
        for program in trial_programs(design, ticks=120):
            readings = driver.execute(program)
            assert readings == FilterModel().execute(program)
            flags |= set(readings.locked.ravel())
    assert flags == {True, False}


def test_first_ticks_worked_by_hand(bus):
    # The input gains 1024 steps a tick, two table entries; entry i is 2047 sin(2π(i + ½)/1024).
    steps = [(np.array([1024, 0]), Stage(0, 1))] * 5
    outputs, _ = run(bus, *steps, weights=[3, 1])
    # On tick 3 the oscillators take their first control, A (6, 6) = (12, 24).
    assert outputs[:, 0].tolist() == [[0, 0], [6, 6], [31, 6], [57, 6], [69, -6]]


def test_filter_settles_on_the_spectrum(bus):
    outputs, _ = run(bus, (D, Stage(100, 1)), *[(D, Stage(0, 1))] * 1179)
    assert np.abs(outputs - Y).max() <= 41
    outputs, readings = run(bus, (D, Stage(256, 1024)))
    assert np.abs(outputs - Y).max() <= 0.2
    assert readings.locked.all()


def test_ring_keeps_its_vector_when_the_input_has_gone(bus):
    held = [(SILENCE, Stage(0, 1, hold=True))] * 600
    outputs, readings = run(bus, (D, Stage(511, 1)), *held, blocks=2)
    assert (outputs[65:] == outputs[65]).all()
    assert np.abs(outputs[65] - Y).max() <= 20
    assert readings.locked[0, -1].all()


def test_ring_reloads_without_reset(bus):
    wanted = np.random.default_rng(3).integers(-1023, 1024, (40, 8))
    steps = []
    for inputs in (wanted @ loop_matrix(WEIGHTS).T).astype(int):
        steps += [(inputs, Stage(511, 1)), (SILENCE, Stage(64, 1, hold=True))]
    outputs, _ = run(bus, *steps, blocks=2)
    assert np.abs(outputs[1::2] - wanted[:, None]).max() <= 20


def test_rings_that_must_forget(bus):
    steps = (D, Stage(511, 1)), (SILENCE, Stage(400, 1, hold=True))
    outputs, _ = run(bus, *steps, blocks=2, straight_links=True)
    assert np.abs(outputs[0] - Y).max() <= 20
    assert np.abs(outputs[1]).max() <= 20
    outputs, _ = run(bus, *steps, blocks=4)
    assert np.abs(outputs[0] - Y).max() <= 41
    assert np.abs(outputs[1] - Y).max(axis=1).min() > 400


def test_two_different_filters_cannot_share_the_ring(bus):
    steps = (D, Stage(511, 1)), (SILENCE, Stage(400, 1, hold=True))
    outputs, _ = run(bus, *steps, blocks=2, weights=[WEIGHTS, OTHER])
    assert np.abs(outputs[0, 0] - Y).max() <= 20
    assert np.abs(outputs[1, 0] - Y).max() > 400


@on(SERIAL)
@pytest.mark.parametrize("share", [0.95, 1.05])
def test_the_loops_delay_limits_its_gain_as_theory_says(bus, share):
    # Two registers and half a tick in the oscillator's sum.
    walsh = np.ones(8, int)
    unit = round(share * delay_gain_limit(walsh, 2.5) / SERIAL.gain)
    inputs = D * unit // 10
    steps = [(inputs, Stage(3000, 1))] + [(inputs, Stage(0, 1))] * 100
    outputs, _ = run(bus, *steps, weights=walsh * unit)
    swing = np.abs(outputs - spectrum(walsh, D / 10)).max()
    assert swing < 41 if share < 1 else swing > 1000


@pytest.mark.parametrize("peak", [0.95, 1.05])
def test_lock_flag_drops_past_the_hold_range(bus, peak):
    inputs = np.rint(peak * 2047 * loop_matrix(WEIGHTS)[:, 0]).astype(int)
    _, readings = run(bus, (inputs, Stage(1024, 1)), *[(inputs, Stage(63, 1))] * 64)
    assert (readings.locked == (peak < 1)).all()


@on(MULTIPLIER)
def test_multiplier_filters_real_carriers(bus):
    unit, full_scale = 64, MULTIPLIER.detection.full_scale
    inputs = np.rint(np.array([0.4, 0.2]) * full_scale * unit).astype(int)
    outputs, _ = run(bus, (inputs, Stage(4096, 4096)), weights=[unit, unit])
    np.testing.assert_allclose(outputs[0, 0] / full_scale, [0.3, -0.1], atol=1e-3)


def test_ring_holds_bit_for_bit_while_a_listener_analyses(bus):
    steps = [(D, Stage(511, 1)), (SILENCE, Stage(512, 1, hold=True))]
    steps += [(SILENCE, Stage(0, 10_000, hold=True))] * 3
    outputs, readings = run(bus, *steps, blocks=3, ring=2, weights=[WEIGHTS, WEIGHTS, OTHER])
    apart = (readings.phases[0, 1:, 0] - readings.phases[0, 1:, 1]) % 2**PARALLEL.phase_bits
    assert (apart == apart[0]).all()
    assert (outputs[2:, :2] == outputs[1, :2]).all()
    kept = loop_matrix(WEIGHTS) @ outputs[1, 1]
    assert np.abs(outputs[2:, 2] - spectrum(OTHER, kept)).max() < 0.05
    assert np.abs(outputs[2:, 2] - spectrum(OTHER, D)).max() < 20


@on(SERIAL)
def test_memory_ring_speaks_in_the_users_units(bus):
    vector, walsh = np.arange(1, 9) * 1e-3, np.ones(8)
    held = MemoryRing(WEIGHTS, [walsh], engine=FilterDriver(bus)).hold(vector, ticks=500)
    np.testing.assert_allclose(held.vector, vector, atol=0.02 * np.linalg.norm(vector))
    np.testing.assert_allclose(held.analyses[0], spectrum(walsh, held.vector), atol=5e-6)
    assert (held.analyses == MemoryRing(WEIGHTS, [walsh]).hold(vector, ticks=500).analyses).all()


@on(PARALLEL, SERIAL)
def test_endless_run_holds_until_stop_and_does_not_upset_the_next_host(bus):
    design = FilterDriver(bus).design
    registers, scale = filter_registers(design), 1 << design.weight_bits - 3
    command, status = registers["command"], registers["status"]
    load = (D * scale, Stage(511, 1))
    steps = load, (SILENCE, Stage(64, 1, hold=True))
    before, _ = run(bus, *steps, blocks=2, weights=WEIGHTS * scale)
    endless = [
        registers["mode"].write([Mode.HOLD | Mode.ENDLESS, 0, 1]),
        command.write(Command.RESUME),
    ]
    *flags, after, stopped, acknowledged = bus.transact(
        [
            *endless,
            *[status.read()] * 500,
            command.write(Command.STOP),
            status.wait_until_clear(Status.BUSY, 1000),
            registers["sums"].read(16),
            status.read(),
            command.write(Command.ACKNOWLEDGE),
            status.read(),
            *endless,
        ]
    )
    assert set(np.ravel(flags)) == {Status.BUSY}
    assert (stopped, acknowledged) == (Status.DONE, 0)
    assert (after.astype(np.int32) == before[1].ravel()).all()
    again, _ = run(bus, *steps, blocks=2, weights=WEIGHTS * scale)
    assert (again == before).all()


@on(SERIAL)
def test_driver_refuses_what_the_core_cannot_run(bus):
    driver = FilterDriver(bus)
    with pytest.raises(InputError, match="needs 16 channels, but the core was built with 8"):
        driver.design_for(16, 1)
    with pytest.raises(InputError, match="needs 4 blocks"):
        driver.design_for(8, 4)
    with pytest.raises(InputError, match=r"16-bit weights, not .* 5-bit"):
        driver.execute(next(trial_programs(replace(SERIAL, weight_bits=5), 10)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([network_registers.IDENTITY, 1], "network core.*--filter"),
        ([0, 0], "no pllonn core"),
        ([IDENTITY, 99], "version 99"),
    ],
)
def test_driver_names_the_wrong_core(words, message):
    class OtherCore:
        def transact(self, operations):
            return [np.resize(np.array(words, np.uint32), read.count) for read in operations]

    with pytest.raises(DeviceError, match=message):
        FilterDriver(OtherCore())
