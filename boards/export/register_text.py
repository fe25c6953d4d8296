"""A register map as a Markdown table and as C macros. Offsets count bytes."""

from collections.abc import Iterable

from pllonn.bus import Register, RegisterMap

WORD_BYTES = 4


def register_table(registers: RegisterMap) -> str:
    rows = [("Offset", "Name", "Access", "Bits", "Words", "Meaning"), ("---",) * 6]
    rows += [
        (_offset(r), f"`{r.name}`", r.access.value, str(r.bits), str(r.words or 1), _meaning(r))
        for r in _built(registers)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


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


def _meaning(register: Register) -> str:
    flags = ", ".join(f"{flag.value.bit_length() - 1} {flag.name}" for flag in register.flags or ())
    return f"{register.description} Bits: {flags}." if flags else register.description
