"""The header's functions for the multiplier and the annealer, compiled and run."""

import ctypes
import subprocess

import numpy as np
import pytest

from pllonn import Design, ModelEngine, Settings, core_registers, registers_for
from pllonn.boards.cores import blueprint
from pllonn.boards.export.c_header import c_header
from pllonn.bus import Read, Write, unpack_bits
from pllonn.program.anneal import plan_anneal
from pllonn.registers import Status
from pllonn.sim.cxxrtl.bus import CompiledBus

ACCESS = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32)
FIRMWARE = """
#include <stdint.h>
static uint32_t (*bus)(uint32_t, int, uint32_t);
#define ONN_READ(base, offset) ((void)(base), bus((offset) / 4, 0, 0))
#define ONN_WRITE(base, offset, value) ((void)(base), bus((offset) / 4, 1, (value)))
%s
int job(uint32_t (*given)(uint32_t, int, uint32_t), const int16_t *weights, const int32_t *biases)
{
    bus = given, (void)biases;
    onn_configure(0);
    return onn_upload(0, weights) || %s;
}
"""


def firmware(folder, design, settings, start="0"):
    (folder / "job.c").write_text(FIRMWARE % (c_header(blueprint(design), "onn", settings), start))
    flags = "-std=c99 -Wall -Wextra -Wpedantic -Werror -shared -fPIC"
    subprocess.run(["cc", *flags.split(), "job.c", "-o", "job.so"], cwd=folder, check=True)
    job = ctypes.CDLL(str(folder / "job.so")).job
    return lambda access, weights, biases=(): job(
        ACCESS(access), np.int16(weights).tobytes(), np.array(biases, np.int32).tobytes()
    )


def test_an_upload_gives_a_multiplier_the_models_gains(tmp_path):
    design, settings = (
        Design(6, build="multiplier"),
        Settings.preset(detector="multiplier", kp=0.05, ki=0.01),
    )
    job, registers, written = firmware(tmp_path, design, settings), core_registers(design), {}

    def access(address, writes, word):
        written[address] = word
        return Status.LOADED

    for most in (1, 3, 15):
        weights = np.random.default_rng(most).integers(-most, most + 1, (6, 6))
        assert job(access, weights) == 0
        wanted = registers_for(settings, design, weights)
        for name in ("kp", "ki"):
            assert written[registers[name].address] == wanted[name] > 0


@pytest.mark.slow
def test_an_ising_header_anneals_as_the_model_does(tmp_path):
    design, rng = Design(9, build="ising"), np.random.default_rng(0)
    weights, biases = np.triu(rng.integers(-7, 8, (9, 9)), 1), rng.integers(-9, 10, 9)
    weights += weights.T
    job = firmware(tmp_path, design, Settings(), "onn_anneal(0, biases, 900, 5000, 50, 40, 2, 7)")
    schedule = {"gain": 900, "pull": 5000, "pull_step": 50, "ticks": 40, "restarts": 2}
    program = plan_anneal(weights, biases, design, seeds=np.uint32([7]), **schedule)
    wanted, core, registers = (
        ModelEngine().execute(program),
        blueprint(design),
        core_registers(design),
    )
    with CompiledBus(core.key(), core.make) as bus:

        def access(address, writes, word):
            answers = bus.transact([Write(address, np.uint32([word])) if writes else Read(address)])
            return 0 if writes else int(answers[0][0])

        assert job(access, weights, biases) == 0
        wait = registers["status"].wait_until_clear(Status.BUSY, 10**6)
        best, score = bus.transact([wait, registers["best"].read(), registers["score_low"].read()])
    assert unpack_bits(best, 9).tolist() == wanted.answers[0].tolist()
    assert score.view(np.int32)[0] == wanted.scores[0, -1]
