"""Neurons that take their outputs from pins: against the model, on two boards, and in builds."""

import re
from dataclasses import replace

import numpy as np
import pytest

from pllonn import Core, Design, Driver, InputError, ModelEngine, Network, Settings, plan
from pllonn.boards.standalone import free_run
from pllonn.boards.top import BoardTop
from pllonn.bus import pack_bits
from pllonn.hdl.backend.netlist import verilog
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.icarus import run_bench


@pytest.mark.slow
def test_pins_that_carry_inverted_outputs_negate_those_neurons_weights():
    rng, outside = np.random.default_rng(0), [7, 2, 4]
    weights, probe = rng.integers(-15, 16, (9, 9)), rng.choice([-1, 1], (1, 9))
    design = Design(9, build="lean", fold=3, outside=outside)
    program, ticks = plan(weights, probe, Settings(periods=3), design), range(97)
    negated = weights * np.where(np.isin(range(9), outside), -1, 1)
    wanted = ModelEngine().execute(replace(program, weights=negated, stops=tuple(ticks))).phases[0]

    with CompiledBus(repr(design), lambda: Core(design)) as bus:
        driver = Driver(bus)
        assert driver.design == design
        driver.load(program)
        driver.transact(driver.prepare(program, 0))
        for tick in ticks:
            # An output is high while the phase's top bit is low.
            bus.deposit("inputs", pack_bits(wanted[tick, outside] >> design.phase_bits - 1 & 1))
            advance = driver.run_to(program, tick, since=tick - 1 if tick else None)
            found = driver.transact(advance + driver.read_fields(["phase"], 9))
            assert np.array_equal(driver.fields(["phase"], found)["phase"], wanted[tick]), tick
        # The host's runs keep the pace too.
        assert round(driver.execute(program).clocks[0] / ticks[-1]) == 9 + 3 + 32


@pytest.mark.slow
@pytest.mark.parametrize("digit", [0, 1], ids=["5", "7"])
def test_two_boards_with_ten_neurons_each_recall_the_papers_digits(digit, tmp_path):
    bench = pytest.importorskip("two_boards_bench")
    alone = Network.from_weights(bench.NETWORK.weights[:10, :10]).recall(bench.PROBES[digit, :10])
    assert abs(alone[0].pattern @ bench.NETWORK.patterns[digit, :10]) < 10
    sources = [tmp_path / name for name in ("first.v", "second.v", "pair.v")]
    for board, source in enumerate(sources[:2]):
        program, clock_hz = bench.program(board, digit), bench.CLOCK_HZ
        on_press = free_run(program, clock_hz=clock_hz, tick_hz=clock_hz / bench.PACE)
        core = Core(program.design, preload=program)
        top = BoardTop(core, clock_hz=clock_hz, baud=bench.BAUD, on_press=on_press, scope_pins=10)
        source.write_text(verilog(top, source.stem))
    sources[2].write_text(
        f"module pair; localparam digit = {digit}; first first(); second second(); endmodule"
    )
    run_bench(sources, "pair", "two_boards_bench", tmp_path)


@pytest.mark.slow
def test_an_export_has_a_pin_for_each_outside_neuron(cli, tmp_path):
    cli("export", "--neurons", 6, "--build", "lean", "--outside", "2,4-6", "-o", tmp_path)
    assert "input [3:0] inputs;" in (tmp_path / "pllonn_core.v").read_text()
    assert "REG_PACE, " not in (tmp_path / "pllonn_core.h").read_text()


@pytest.mark.slow
def test_a_build_pulls_up_its_input_pins(cli, tmp_path):
    options = "--neurons", 3, "--build", "lean", "--outside", "3,1", "--tick-rate", 4000
    cli("build", "--board", "arty-a7-35", *options, "-o", tmp_path)
    constraints = (tmp_path / "pllonn_arty_a7_35.xdc").read_text()
    for bit, pin in enumerate(["D4", "D3", "G2"]):
        port = rf"\[get_ports \W*pllonn_inputs_0__io\W+{bit}\W"
        assert re.search(rf"set_property LOC {pin} {port}", constraints)
        assert re.search(rf"set_property PULLUP \W?TRUE\W? {port}", constraints)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--outside", "0"), "from 1 to 20, not 0"),
        (("--outside", "3,2-4"), "only one pin"),
        (("--outside", "4-2"), "such as 3,11-20"),
        (("--outside", "1-8"), "has pins for 7 outside neurons, not 8"),
        (("--outside", "1", "--build", "ising"), "no square waves"),
    ],
)
def test_pins_that_cannot_be_had_are_refused(cli, tmp_path, options, message):
    build = "build", "--board", "icebreaker", "--neurons", 20, "-o", tmp_path
    assert message in cli.error(*build, *options)


def test_the_model_has_no_pins():
    with pytest.raises(InputError, match="only gateware has pins"):
        ModelEngine(outside=(0,)).core_for(Design(2))
