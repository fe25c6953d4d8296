"""A register map as a Markdown table and as C macros. Offsets count bytes."""

from collections.abc import Iterable, Mapping, Sequence

from pllonn.bus import Access, Register, RegisterMap

WORD_BYTES = 4


def markdown_table(*rows: Sequence[object]) -> str:
    """The first row is the heading."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def register_table(registers: RegisterMap, reset: Mapping[str, int]) -> str:
    """A register that ``reset`` does not name reads as 0 after reset."""
    return markdown_table(
        ("Offset", "Name", "Access", "Bits", "Words", "Reset", "Meaning"),
        *(
            (
                _offset(r),
                f"`{r.name}`",
                r.access.value,
                r.bits,
                r.words or 1,
                _reset(r, int(reset.get(r.name, 0))),
                _meaning(r),
            )
            for r in _built(registers)
        ),
    )


def register_macros(registers: RegisterMap, prefix: str) -> str:
    """``PREFIX_REG_NAME``: an offset. ``PREFIX_NAME_FLAG``: a mask. ``PREFIX_NAME_WORDS``: size."""
    lines = []
    for register in _built(registers):
        name = register.name.upper()
        text = register.description.replace("`", "")
        lines.append(f"/* {register.access.value}, {register.bits} bits. {text} */")
        lines.append(f"#define {prefix}_REG_{name} {_offset(register)}u")
        if register.words is not None:
            lines.append(f"#define {prefix}_{name}_WORDS {register.words}u")
        for flag in register.flags or ():
            lines.append(f"#define {prefix}_{name}_{flag.name} 0x{flag.value:02X}u")
    return "\n".join(lines) + "\n"


def _built(registers: RegisterMap) -> Iterable[Register]:
    return sorted((r for r in registers if r.bits), key=lambda register: register.address)


def _offset(register: Register) -> str:
    return f"0x{register.address * WORD_BYTES:05X}"


def _reset(register: Register, value: int) -> str:
    if register.words is not None or register.access is Access.WRITE:
        return "—"
    return f"0x{value:X}" if register.flags or value >> 12 else str(value)


def _meaning(register: Register) -> str:
    flags = ", ".join(f"{flag.value.bit_length() - 1} {flag.name}" for flag in register.flags or ())
    return f"{register.description} Bits: {flags}." if flags else register.description
