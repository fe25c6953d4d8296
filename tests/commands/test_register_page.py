"""docs/registers.md, and the manual that an export writes, say what the cores do."""

import re
from pathlib import Path

import numpy as np
import pytest

from pllonn import Design, FilterDesign, Settings, plan, registers_for
from pllonn.boards.cores import blueprint
from pllonn.boards.export.manual import manual
from pllonn.bus import Read
from pllonn.registers import Command, Mode, Status
from pllonn.scripts.register_page import refreshed
from pllonn.sim.cxxrtl.bus import CompiledBus

PAGE = Path(__file__).parents[2] / "docs" / "registers.md"
SMALL = Design(2, build="lean", outside=(1,))
PRELOAD = plan(1 - np.eye(2, dtype=int), [[1, -1]], Settings.preset("fast"), SMALL)


@pytest.mark.parametrize("name", ["registers.md", "experiments.md"])
def test_the_page_is_current(name):
    text = PAGE.with_name(name).read_text(encoding="utf-8")
    advice = f"run: python -m pllonn.scripts.register_page docs/{name}"
    assert refreshed(text) == text, advice
    assert refreshed(text.replace("004 |", "008 |")) == text


def test_every_flag_is_explained():
    explained = re.findall(r"^\| `([A-Z_]+)` \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert explained == [flag.name for flags in (Command, Status, Mode) for flag in flags]


@pytest.mark.slow
@pytest.mark.parametrize("source", [Design(6), PRELOAD, FilterDesign(2)], ids=type)
def test_the_reset_values_are_those_of_the_simulated_core(source):
    core = blueprint(source)
    rows = re.findall(r"^\| (0x\w+) \| `(\w+)` \| rw? \| \d+ \| 1 \| (\w+) \|", manual(core), re.M)
    with CompiledBus(repr(source) if core.preload else core.key(), core.make) as bus:
        found = {name: bus.transact([Read(int(at, 16) // 4)])[0][0] for at, name, _ in rows}
    assert found == {name: int(value, 0) for _, name, value in rows}
    assert found.keys() == {
        r.name for r in core.registers() if r.bits and not r.words and "r" in r.access.value
    }


def test_an_exports_manual_has_the_procedures_that_its_core_needs():
    def titles(design):
        return set(re.findall(r"^## (.*)", manual(blueprint(design)), re.MULTILINE))

    lean, ising = titles(SMALL), titles(Design(5000, build="ising", array="wires"))
    assert lean - ising == {
        *("A matrix of weights", "Settings", "Recalling", "Holding neurons", "Outside neurons")
    }
    assert ising - lean == {"Wires", "Annealing", "Trims", "Pages"}


def test_the_formulas_for_the_settings_are_the_drivers():
    given = {"T": 40, "P": 9, "Kp": 0.3, "Ki": 0.02, "L": 0.1, "J": 3, "turn": 2**20}
    settings = Settings(ticks=40, timeout=9, kp=0.3, ki=0.02, leak=0.1, jitter=3)
    wanted, text = registers_for(settings, Design(6)), manual(blueprint(Design(6)))
    rows = re.findall(r"^\| `(\w+)` \| ([^|,]*)", text.partition("## Settings")[2], re.MULTILINE)
    assert len(rows) == 8
    for name, formula in rows:
        python = formula.translate(str.maketrans({"×": "*", "−": "-", "^": "**", "`": ""}))
        given[name] = round(eval(python.replace("√T", "T**0.5"), given))
        assert given[name] == wanted[name], name
