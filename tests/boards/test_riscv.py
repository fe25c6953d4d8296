"""A PicoRV32 runs C on an export's header, through the Wishbone port, in Verilator."""

import re
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import pythondata_cpu_picorv32
from firmware import ERROR, RISCV, STRICT, needs_riscv

from pllonn import Design, ModelEngine, flip, glyphs, train
from pllonn.boards.export.c_text import bit_words, numbers
from pllonn.bus import pack_bits
from pllonn.program.anneal import plan_anneal

SOURCES = Path(__file__).parents[1] / "data" / "riscv"
GRAPH, LARGEST_CUT, RESTARTS = nx.petersen_graph(), 12, 3
EDGES = nx.to_numpy_array(GRAPH, dtype=int)


def run_soc(folder):
    """The words that the firmware reports."""

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    flags = "-std=c99 -march=rv32im -mabi=ilp32 -O2 -ffreestanding -nostdlib -I.".split()  # noqa: SIM905
    sources = SOURCES / "firmware.c", "-T", SOURCES / "firmware.ld", "-lgcc"
    run(f"{RISCV}gcc", *flags, *STRICT, *sources, "-o", "firmware.elf")
    run(f"{RISCV}objcopy", "-O", "binary", "firmware.elf", "firmware.bin")
    image = (folder / "firmware.bin").read_bytes()
    np.savetxt(folder / "firmware.hex", np.frombuffer(image + bytes(-len(image) % 4), "<u4"), "%x")

    processor = Path(pythondata_cpu_picorv32.data_location, "picorv32.v")
    flags = "--cc --exe --build --top-module soc --timescale 1ns/1ps -Wno-fatal -Wno-lint".split()  # noqa: SIM905
    sources = SOURCES / "soc.v", SOURCES / "clock.cc", processor, "onn.v"
    quickly = "OPT_FAST=-O1 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
    run("verilator", *flags, "-MAKEFLAGS", quickly, *sources)
    return np.uint32(re.findall(r"^word (\d+)", run("obj_dir/Vsoc"), re.MULTILINE))


@needs_riscv
@pytest.mark.slow
def test_a_riscv_core_solves_a_max_cut_and_recalls_a_letter(cli, tmp_path):
    letters = glyphs.letters()
    network, probe = train(letters), flip(letters.spins[:1], 0.1, 0)[0]
    network.save(tmp_path / "letters.npz")
    options = "--bus", "wishbone", "--fold", 50, "--columns", 1, "--name", "onn"
    cli("export", tmp_path / "letters.npz", *options, "-o", tmp_path)
    (tmp_path / "job.h").write_text(
        f"#include <stdint.h>\nenum {{ NODES = {len(EDGES)}, RESTARTS = {RESTARTS} }};\n"
        f"static const int16_t edges[] = {numbers(EDGES)};\n"
        f"static const uint32_t smudged[] = {bit_words(probe > 0)};\n"
    )
    stopping, solving, recalling = np.split(run_soc(tmp_path), [4, 15])

    assert stopping.view(np.int32).tolist() == [0, ERROR["BUSY"], 0, 0]

    *errors, sides, cut, score, seed, gain, pull, pull_step, ticks = solving.tolist()
    job = {"gain": gain, "pull": pull, "pull_step": pull_step, "ticks": ticks, "restarts": RESTARTS}
    program = plan_anneal(-EDGES, 0, Design(100), seeds=np.uint32([seed]), **job)
    wanted = ModelEngine().execute(program)
    assert errors == [0, 0, 0]
    assert (sides, score) == (pack_bits(wanted.answers[0])[0], wanted.scores[0, -1])
    assert cut == nx.cut_size(GRAPH, np.flatnonzero(wanted.answers[0])) == LARGEST_CUT

    uploaded, started, locked, irq, ticks, *answer = recalling.tolist()
    [wanted] = network.recall(probe)
    assert (uploaded, started, locked, irq, ticks) == (0, 0, 1, 0, wanted.periods * 32)
    assert answer == pack_bits(wanted.pattern > 0).tolist()
    assert answer == pack_bits(letters.spins[0] > 0).tolist() != pack_bits(probe > 0).tolist()
