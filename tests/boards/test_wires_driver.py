"""A wires core behind its registers: pages, uploads of any length, and the C header."""

import ctypes
import subprocess
from dataclasses import astuple, replace

import numpy as np
import pytest
from firmware import ISING, Firmware, Schedule
from scipy import sparse

from pllonn import Design, Network, Settings, Spread
from pllonn.boards.cores import blueprint
from pllonn.boards.driver import Driver
from pllonn.boards.export.c_header import c_header
from pllonn.bus import Read, Write, pack_bits
from pllonn.hdl.core import Core
from pllonn.hdl.synapses import array_kind
from pllonn.program import plan
from pllonn.program.anneal import plan_anneal
from pllonn.registers import Command, Status, checksum, core_registers
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.cxxrtl.deposit import DepositingDriver
from pllonn.sim.model import ModelEngine

pytestmark = pytest.mark.slow

# Over one page of neurons.
DESIGN = Design(4200, 8, array="wires", tap_depth=8, fold=2100, wires=12_600)
REGISTERS = core_registers(DESIGN)
RNG = np.random.default_rng(0)
_PLACES = np.repeat(range(4200), 3), RNG.integers(4200, size=12_600)
WEIGHTS = sparse.csr_array((RNG.integers(1, 40, 12_600), _PLACES), (4200, 4200))
# Each neuron's first wire has no delay, so that the driver puts none on the taps.
TICKS = RNG.integers(4, size=WEIGHTS.nnz)
TICKS[WEIGHTS.indptr[:-1]] = 0
DELAYS = sparse.csr_array((TICKS * 22.5, WEIGHTS.indices, WEIGHTS.indptr), WEIGHTS.shape)
PROBES = RNG.choice([-1, 1], (2, 4200))
SETTINGS = Settings(ticks=16, periods=1.5)
FIRMWARE = """
#include <stdint.h>
typedef uint32_t (*bus_access)(uint32_t offset, uint32_t writes, uint32_t word);
static bus_access bus;
#define BIG_READ(base, offset) ((void)(base), bus((offset), 0, 0))
#define BIG_WRITE(base, offset, value) ((void)(base), bus((offset), 1, (value)))
#include "big.h"

int load(bus_access given, uint32_t *first, uint16_t *sources, int16_t *weights, uint16_t *delays)
{
    bus = given;
    big_configure(0);
    return big_upload(0, first, sources, weights, delays);
}

int recall(const uint32_t *probe, uint32_t *answer)
{
    return big_start(0, probe) ? -1 : big_finish(0, probe, answer);
}
"""


@pytest.fixture
def bus():
    with CompiledBus(repr(DESIGN), lambda: Core(DESIGN)) as opened:
        yield opened


def assert_equal_to_the_model(driver, program):
    found = replace(driver.execute(program), clocks=None)
    np.testing.assert_equal(astuple(found), astuple(ModelEngine().execute(program)))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Driver, DepositingDriver])
def test_every_window_reaches_past_the_first_page(bus, kind):
    driver, rng = kind(bus), np.random.default_rng(1)
    settings = replace(SETTINGS, delay=DELAYS, detune=Spread(-0.05, 0.05))
    held = rng.random(PROBES.shape) < 0.3
    assert_equal_to_the_model(driver, plan(WEIGHTS, PROBES, settings, DESIGN, held=held))
    job = {"gain": 3000, "pull": 2**24, "pull_step": 2**19, "ticks": 20, "seeds": np.uint32([7])}
    biases = rng.integers(-50, 50, 4150)
    assert_equal_to_the_model(driver, plan_anneal(WEIGHTS[:4150, :4150], biases, DESIGN, **job))


def test_new_delays_on_the_same_wires_and_one_new_trim_on_a_later_page_are_sent(bus):
    driver, detuned = DepositingDriver(bus), [0] * 4150 + [0.1] + [0] * 49
    for changes in ({"delay": DELAYS}, {"delay": DELAYS / 2}, {"delay": DELAYS, "detune": detuned}):
        settings = replace(SETTINGS, **changes)
        assert_equal_to_the_model(driver, plan(WEIGHTS, PROBES[:1], settings, DESIGN))


def test_only_a_whole_upload_is_accepted(bus):
    kind = array_kind(DESIGN)
    words = kind.upload(plan(WEIGHTS[:9, :9], PROBES[:, :9], SETTINGS, DESIGN))

    def accepted(words):
        window = REGISTERS["weights"]
        [status] = bus.transact(
            [
                REGISTERS["command"].write(Command.UPLOAD),
                *(window.write(words[k : k + 4096]) for k in range(0, len(words), 4096)),
                REGISTERS["commit"].write(checksum(words)),
                REGISTERS["status"].read(),
            ]
        )
        return bool(status[0] & Status.LOADED)

    def zeros(count):
        return np.append(np.uint32(count), np.zeros(count, np.uint32))

    assert accepted(words)
    for spoilt in (words[:-1], np.append(words, words[-1]), words[:1], words[:0], zeros(0)):
        assert not accepted(spoilt)
    assert not accepted(zeros(kind.upload_length() + 1))
    assert accepted(zeros(kind.upload_length()))


@pytest.mark.slow
def test_the_headers_driver_equals_the_model(bus, tmp_path):
    (tmp_path / "big.h").write_text(c_header(blueprint(DESIGN), "big", SETTINGS))
    (tmp_path / "firmware.c").write_text(FIRMWARE)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *strict, "firmware.c", "-o", "firmware.so"], cwd=tmp_path, check=True)
    firmware = ctypes.CDLL(str(tmp_path / "firmware.so"))

    @ctypes.CFUNCTYPE(ctypes.c_uint32, *[ctypes.c_uint32] * 3)
    def access(offset, writes, word):
        found = bus.transact(
            [Write(offset // 4, np.uint32([word])) if writes else Read(offset // 4)]
        )
        return 0 if writes else int(found[0][0])

    def load(sources=WEIGHTS.indices, weights=WEIGHTS.data, delays=TICKS):
        lists = np.uint32(WEIGHTS.indptr), np.uint16(sources), np.int16(weights), np.uint16(delays)
        return firmware.load(access, *(each.ctypes for each in lists))

    assert load() == 0
    assert load(sources=WEIGHTS.indices + 1000) == load(weights=WEIGHTS.data + 100) == -1
    assert load(delays=TICKS + 5) == -1
    program = plan(WEIGHTS, PROBES[:1], replace(SETTINGS, delay=DELAYS), DESIGN)
    [wanted] = ModelEngine().execute(program).answers
    answer = np.zeros(132, np.uint32)
    assert firmware.recall(pack_bits(PROBES[0] > 0).ctypes, answer.ctypes) == 0
    assert answer.tolist() in (pack_bits(wanted).tolist(), pack_bits(~wanted).tolist())


def test_the_header_anneals_a_problem_of_two_pages(bus, tmp_path):
    onn, schedule, answer = (
        Firmware(tmp_path, DESIGN, SETTINGS),
        Schedule(),
        np.zeros(130, np.uint32),
    )
    weights = np.eye(4150, k=2075, dtype=np.int16)
    biases = np.random.default_rng(0).integers(-3, 4, 4150)
    onn.bus, problem = bus, onn.problem(ISING, weights, biases)
    assert onn.upload_problem(problem, ctypes.byref(schedule)) == 0
    schedule.periods, schedule.restarts = 3, 1
    assert onn.start_anneal(ctypes.byref(schedule)) == onn.finish_anneal(problem, answer, None) == 0
    names = {"gain": "gain", "pull": "dither", "pull_step": "cooling", "ticks": "tick_limit"}
    job = {argument: onn.read(register) for argument, register in names.items()}
    # The header sends W + W' and 2b, and here four times those, so that the gain fits.
    weights, seeds = 4 * sparse.csr_array(weights + weights.T), np.uint32([onn.read("seed")])
    wanted = ModelEngine().execute(plan_anneal(weights, 8 * biases, DESIGN, seeds=seeds, **job))
    assert answer.tolist() == pack_bits(wanted.answers[0]).tolist()
    assert onn.read("score_low") == wanted.scores[0, -1]


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--build", "ising"], ["--detector", "multiplier"], []])
def test_every_kind_of_wires_core_exports(cli, tmp_path, options):
    report = cli.json("export", "--neurons", 5, "--wires", 12, *options, "-o", tmp_path)
    assert (report["design"]["array"], report["design"]["wires"]) == ("wires", 12)
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    subprocess.run(["c++", "-xc++", *strict, report["header"]], check=True)


@pytest.mark.slow
def test_a_network_with_wire_delays_chooses_its_own_core(cli, tmp_path):
    Network.from_weights(1 - np.eye(3, dtype=int)).save(tmp_path / "net.npz")
    np.save(tmp_path / "delays.npy", [[0, 10, 90], [40, 0, 0], [0, 70, 0]])
    arguments = "export", tmp_path / "net.npz", "--delay", tmp_path / "delays.npy", "-o", tmp_path
    assert cli.json(*arguments)["design"]["wires"] == 6
    assert "--array wires --wires 6" in cli.error(*arguments, "--array", "event")
