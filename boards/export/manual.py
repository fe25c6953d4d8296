"""A core's register manual, in Markdown: an export writes it, and docs/registers.md shows it."""

from pllonn.boards.cores import Blueprint
from pllonn.boards.export.filter_procedures import filter_procedures
from pllonn.boards.export.procedures import network_procedures
from pllonn.boards.export.register_text import register_table

CONVENTIONS = """\
Registers are 32-bit words, and every write must be a whole word. Offsets count bytes; divide by
four for a bus that counts words. Bits that a register lacks are ignored, and read as 0. So do
unmapped and write-only words. Reading changes nothing. Signed values are in two's complement.

*Reset* is what a register reads as after reset. A dash marks one that is only written, or a
*window* of words. Reset does not clear a window, so write it before a run, or read it after one.
"""


def manual(core: Blueprint, *, level: int = 2, every_part: bool = False) -> str:
    """The table and the procedures, under headings of this level.

    With ``every_part``, it also has the procedures that only other cores need.
    """
    if core.build == "filter":
        sections = filter_procedures(core.design)
    else:
        sections = network_procedures(core.design, every_part=every_part)
    table = register_table(core.registers(), core.reset_values())
    return table + "".join(f"\n{'#' * level} {title}\n\n{text}" for title, text in sections.items())
