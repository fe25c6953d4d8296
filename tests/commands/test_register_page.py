"""docs/registers.md says what the register maps say."""

import re
from pathlib import Path

from pllonn.registers import Command, Mode, Status
from pllonn.scripts.register_page import with_current_tables

PAGE = Path(__file__).parents[2] / "docs" / "registers.md"


def test_the_tables_are_current():
    text = PAGE.read_text(encoding="utf-8")
    advice = "run: python -m pllonn.scripts.register_page docs/registers.md"
    assert with_current_tables(text) == text, advice
    assert with_current_tables(text.replace("| 0x00004 |", "| 0x00008 |")) == text


def test_every_flag_is_explained():
    explained = re.findall(r"^\| `([A-Z_]+)` \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert explained == [flag.name for flags in (Command, Status, Mode) for flag in flags]
