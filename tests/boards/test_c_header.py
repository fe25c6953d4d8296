"""The C header's driver, compiled and run against the gateware, and against cores that fail."""

import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from firmware import (
    ERROR,
    MAXCUT,
    QUBO,
    RISCV,
    STRICT,
    Firmware,
    Recorder,
    Schedule,
    needs_riscv,
    write_headers,
)

import pllonn
from pllonn import (
    Design,
    Driver,
    ModelEngine,
    Network,
    Settings,
    Spread,
    plan,
    registers_for,
    train,
)
from pllonn.boards.export.c_control import ERRORS
from pllonn.bus import pack_bits
from pllonn.hdl.synapses import array_kind
from pllonn.program.anneal import plan_anneal
from pllonn.registers import Command, Status
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.state import TRIM_WORDS

DESIGN = Design(6)
NETWORK = train([[1, -1, -1, 1, 1, -1], [1, 1, 1, 1, -1, -1]], rule="hebb")
WEIGHTS, PROBE = np.int16(NETWORK.weights), np.array([1, -1, -1, 1, 1, 1])
BITS = pack_bits(PROBE > 0)
GUIDE = Path(__file__).parents[2] / "docs" / "drivers.md"
MULTIPLIER = Settings.preset(detector="multiplier", kp=0.05, ki=0.01)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return Firmware(tmp_path_factory.mktemp("firmware"), DESIGN)


@pytest.fixture
def onn(compiled):
    """The firmware, on gateware that has just been reset."""
    with CompiledBus(compiled.core.key(), compiled.core.make) as compiled.bus:
        yield compiled


def assert_recalls_as_the_model(onn, settings=Settings(), **hold):  # noqa: B008
    wanted = ModelEngine().execute(plan(WEIGHTS, [PROBE], settings, DESIGN, **hold))
    answer = np.zeros(1, np.uint32)
    assert onn.finish(BITS, answer) == (wanted.lock_ticks[0] > 0)
    assert answer[0] in pack_bits([wanted.answers[0], ~wanted.answers[0]])
    assert (onn.read("ticks"), onn.read("status") & Status.DONE) == (wanted.ticks[0], 0)
    [phases] = onn.bus.transact(Driver(onn.bus).read_fields(["phase"], 6))
    assert phases.tolist() == wanted.phases[0, -1].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("release", [None, 1.5])
def test_held_neurons_and_then_none(onn, release):
    held = np.array([0, 0, 1, 0, 0, 1], bool)
    assert onn.configure() == onn.upload(WEIGHTS) == 0
    assert onn.start_held(BITS, pack_bits(held), 2**16) == ERROR["INVALID"]
    assert onn.start_held(BITS, pack_bits(held), int(32 * (release or 0))) == 0
    assert_recalls_as_the_model(onn, held=held, release=release)
    assert onn.start(BITS) == 0
    assert_recalls_as_the_model(onn)


@pytest.mark.slow
def test_trims_are_set_and_configure_undoes_them(onn):
    settings = Settings(detune=(1 / 64, 0, 0, -1 / 64, 0, 0))
    assert onn.configure() == onn.upload(WEIGHTS) == 0
    for trim, value in (("delay", 32), ("delay", -1), ("detune", 2**15), ("feedback", 0)):
        assert onn.set_trim(TRIM_WORDS[trim], np.int32([value]), 1) == ERROR["INVALID"]
    assert onn.set_trim(TRIM_WORDS["detune"], np.int32([512, 0, 0, -512, 0, 0]), 6) == 0
    assert onn.start(BITS) == 0
    assert_recalls_as_the_model(onn, settings)
    assert onn.configure() == onn.start(BITS) == 0
    assert_recalls_as_the_model(onn)


@pytest.mark.slow
def test_the_full_build_anneals_as_the_model_does_and_then_recalls(onn):
    matrix = np.array([[-3, 2, 0, 1], [0, -1, 4, 0], [0, 0, -2, 3], [0, -2, 0, 1]])
    problem, schedule = onn.problem(QUBO, matrix), Schedule()
    answer, value = np.uint32([2**32 - 1]), ctypes.c_int64()
    assert onn.configure() == onn.upload_problem(problem, ctypes.byref(schedule)) == 0
    for field, wrong in {"restarts": 2**16, "periods": 0, "gain": 2**17, "last_pull": 1024}.items():
        spoilt = Schedule.from_buffer_copy(schedule)
        setattr(spoilt, field, wrong)
        assert onn.start_anneal(ctypes.byref(spoilt)) == ERROR["INVALID"]
    schedule.restarts = 3
    assert onn.start_anneal(ctypes.byref(schedule)) == 0
    assert onn.finish(BITS, answer) == ERROR["NO_RUN"]
    assert onn.finish_anneal(problem, answer, ctypes.byref(value)) == 0

    both = matrix + matrix.T
    names = {"gain": "gain", "pull": "dither", "pull_step": "cooling", "ticks": "tick_limit"}
    job = {argument: onn.read(register) for argument, register in names.items()}
    job |= {"restarts": 3, "seeds": np.uint32([onn.read("seed")])}
    wanted = ModelEngine().execute(
        plan_anneal(-both * (1 - np.eye(4, dtype=int)), -both.sum(1), DESIGN, **job)
    )
    assert (answer[0], onn.read("score_low")) == (
        pack_bits(wanted.answers[0]),
        wanted.scores[0, -1],
    )
    assert value.value == pllonn.qubo(matrix).value
    assert onn.upload(WEIGHTS) == onn.start(BITS) == 0
    assert_recalls_as_the_model(onn)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["configure", "stop", "python"])
@pytest.mark.parametrize("running", [True, False])
def test_no_way_of_stopping_leaves_the_interrupt_high(onn, how, running):
    assert onn.upload(WEIGHTS) == onn.start(BITS) == 0
    assert onn.wait(ctypes.c_uint64(0 if running else 10**6)) == ERROR["TIMEOUT"] * running
    assert onn.read("status") & (Status.BUSY if running else Status.DONE)
    if how == "python":
        Driver(onn.bus).load(plan(WEIGHTS, [PROBE], Settings(), DESIGN))
    else:
        assert getattr(onn, how)() == 0
    # Enough reads for a late interrupt to come.
    assert not any(onn.read("status") & (Status.BUSY | Status.DONE) for _ in range(50))


@pytest.mark.slow
def test_errors_are_told_apart_and_spoil_nothing(onn):
    answer = np.zeros(1, np.uint32)
    assert onn.finish(BITS, answer) == ERROR["NO_RUN"]
    assert onn.start(BITS) == ERROR["NO_WEIGHTS"]
    assert onn.upload(WEIGHTS) == 0
    assert onn.upload(np.full(36, 16, np.int16)) == ERROR["INVALID"]
    onn.bus.transact([onn.registers["pace"].write(50)])
    assert onn.start(BITS) == 0
    assert onn.start(~BITS) == onn.upload(-WEIGHTS) == onn.poll() == ERROR["BUSY"]
    assert onn.solve(onn.problem(MAXCUT, 1 - np.eye(3)), 0, answer, None) == ERROR["BUSY"]
    assert_recalls_as_the_model(onn)


def every_call(onn):
    answer, problem = np.zeros(1, np.uint32), onn.problem(MAXCUT, 1 - np.eye(3))
    return {
        "configure": onn.configure(),
        "stop": onn.stop(),
        "upload": onn.upload(WEIGHTS),
        "start": onn.start(BITS),
        "finish": onn.finish(BITS, answer),
        "solve": onn.solve(problem, 0, answer, None),
        "finish_anneal": onn.finish_anneal(problem, answer, None),
    }


@pytest.mark.parametrize("word", [0, 2**32 - 1])
def test_a_dead_core_is_absent_at_once_and_gets_no_write(compiled, word):
    compiled.bus = bus = Recorder(compiled.core)
    bus.words = dict.fromkeys(range(64), word)
    assert set(every_call(compiled).values()) == {ERROR["ABSENT"]}
    assert (bus.writes, bus.reads < 50) == (0, True)


@pytest.mark.slow
def test_a_core_that_stays_busy_times_out_and_is_told_to_stop(compiled):
    compiled.bus = bus = Recorder(compiled.core, status=Status.BUSY | Status.LOADED, tick_limit=9)
    found = every_call(compiled)
    waits = ("configure", "stop", "finish", "finish_anneal")
    assert found == {call: ERROR["TIMEOUT" if call in waits else "BUSY"] for call in found}
    assert (bus.writes, bus["command"]) == (len(waits), Command.STOP)


def test_another_core_and_a_damaged_upload_are_named(compiled):
    for change in ({"version": 1}, {"neurons": 7}, {"build": 2}):
        compiled.bus = bus = Recorder(compiled.core, **change)
        assert (compiled.configure(), bus.writes) == (ERROR["MISMATCH"], 0)
    compiled.bus = Recorder(compiled.core, status=0)
    assert compiled.upload(WEIGHTS) == ERROR["DAMAGED"]


def test_weights_that_overflow_narrow_sums_are_refused(tmp_path):
    onn = Firmware(tmp_path, Design(6, build="lean", max_sum_bits=6))
    onn.bus = Recorder(onn.core)
    assert onn.upload(np.full(36, 6, np.int16)) == ERROR["TOO_LARGE"]
    assert onn.upload(np.full(36, 5, np.int16)) == 0


def test_an_upload_gives_a_multiplier_the_models_gains(tmp_path):
    design = Design(6, build="multiplier")
    onn = Firmware(tmp_path, design, MULTIPLIER)
    onn.bus = bus = Recorder(onn.core)
    for most in (1, 3, 15):
        weights = np.random.default_rng(most).integers(-most, most + 1, (6, 6))
        assert onn.configure() == onn.upload(np.int16(weights)) == 0
        wanted = registers_for(MULTIPLIER, design, weights)
        assert bus["kp"] == wanted["kp"] > 0
        assert bus["ki"] == wanted["ki"] > 0


@pytest.mark.parametrize(
    ("design", "delay"),
    [
        (Design(7, 7), Spread(0, 90)),
        (Design(7, array="wires", fold=3), 30 + 15 * np.arange(36).reshape(6, 6) % 90),
        (Design(7, array="wires", build="lean", columns=1), 0),
    ],
    ids=["matrix", "delayed wires", "wires"],
)
def test_a_networks_header_loads_what_the_python_driver_does(tmp_path, design, delay):
    settings = Settings(delay=delay, detune=Spread(-0.02, 0.02) if design.build == "full" else 0)
    program = plan(WEIGHTS, [PROBE], settings, design)
    onn = Firmware(tmp_path, program, settings)
    onn.bus = bus = Recorder(onn.core, **dict.fromkeys(program.registers, 1))
    assert onn.configure() == onn.upload_network() == 0
    assert bus.upload == array_kind(design).upload(program).tolist()
    for name, rows in program.trims.items():
        if name != "phase":
            assert list(bus.trims[TRIM_WORDS[name]].values()) == rows[0].tolist(), name
    built = [n for n in program.registers if onn.registers[n].bits and n != "state_word"]
    assert {name: bus[name] for name in built} == {name: program.registers[name] for name in built}


@pytest.mark.slow
def test_only_an_export_of_a_network_has_its_weights(cli, tmp_path):
    Network.from_weights([[0, -15], [7, 0]]).save(tmp_path / "net.npz")
    options = "--build", "lean", "--name", "onn_a", "-o", tmp_path
    weights = Path(cli.json("export", tmp_path / "net.npz", *options)["network"])
    assert "int16_t onn_a_weights[4] = {\n    0, -15, 7, 0\n};" in weights.read_text()
    subprocess.run(["cc", *STRICT, "-fsyntax-only", weights], check=True)
    assert "network" not in cli.json("export", "--neurons", 2, *options)
    assert not weights.exists()


CORES = {
    "full": (plan(WEIGHTS, [PROBE], Settings(delay=20), DESIGN), Settings(delay=20)),
    "paged": (Design(5000, array="wires"), Settings()),
    "ising": (Design(40, 16, "ising"), Settings()),
    "multiplier": (Design(6, build="multiplier", array="wires"), MULTIPLIER),
}


@needs_riscv
@pytest.mark.slow
@pytest.mark.parametrize("name", CORES)
def test_headers_have_no_warning_and_need_no_library(tmp_path, name):
    header = write_headers(tmp_path, *CORES[name])
    (tmp_path / "all.c").write_text(f'#include "{header}"\n')

    def run(command):
        return subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True).stdout

    run(f"c++ -xc++ -std=c++11 {' '.join(STRICT)} -fsyntax-only all.c")
    flags = f"-std=c99 {' '.join(STRICT)} -march=rv32i -mabi=ilp32 -ffreestanding"
    for level in ("-O0", "-O2", "-Os"):
        run(f"{RISCV}gcc {flags} {level} -fkeep-inline-functions -c all.c")
        wanted = run(f"{RISCV}nm --undefined-only --format=just-symbols all.o").decode().split()
        assert wanted and all(re.fullmatch(r"__[a-z]+[sd]i[23]", each) for each in wanted), wanted


@pytest.mark.slow
def test_the_guides_examples_work(onn, tmp_path):
    text = GUIDE.read_text()
    assert dict(re.findall(r"^\| `([A-Z_]+)` \| (.*\.) \|$", text, re.MULTILINE)) == ERRORS
    write_headers(tmp_path, DESIGN)
    access = """#include <stdint.h>
    typedef uint32_t (*bus)(uint32_t, int, uint32_t);
    #define ONN_READ(base, offset) ((bus)(base))((offset) / 4, 0, 0)
    #define ONN_WRITE(base, offset, value) ((bus)(base))((offset) / 4, 1, (value))
    """
    examples = re.findall(r"^```c\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    (tmp_path / "guide.c").write_text(access + "".join(examples))
    subprocess.run(["cc", *STRICT, "-shared", "-fPIC", "guide.c"], cwd=tmp_path, check=True)
    guide, answer, cut = ctypes.CDLL(tmp_path / "a.out"), np.zeros(1, np.uint32), ctypes.c_int64()
    assert guide.cut(onn.callback, answer.ctypes, ctypes.byref(cut)) == 0
    assert cut.value == 3
    assert guide.recall(onn.callback, WEIGHTS.ctypes, BITS.ctypes, answer.ctypes) == 1
    assert answer[0] == pack_bits(NETWORK.recall(PROBE)[0].pattern > 0)
