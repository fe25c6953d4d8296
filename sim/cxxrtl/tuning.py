"""Edits to CXXRTL's C++ that make it compile and run faster, and change no result."""

import re

# Characters of C++ in one piece of the top module's `eval`.
_PIECE = 4000
_TOP = "struct p_top : public module {\n"
_TOP_EVAL = re.compile(
    r"^(bool p_top::eval.*\n(?:\tbool .*\n)*)((?:(?:\t// \\.*\n)*\tvalue<\d+> \w+;\n)*)"
    r"((?s:.*?))(?=^\treturn converged;)",
    re.MULTILINE,
)
# A write to a memory, whose mask repeats one enable.
_WRITE = re.compile(
    r"\w+\.update\(.*, ([\w.]+(?:<\d+>\(\)\.val\(\))?)\.repeat<\d+>\(\)\.val\(\), \d+\);$",
    re.MULTILINE,
)


def tuned(source: str) -> str:
    # CXXRTL works out and queues every write on every clock, enabled or not.
    return _in_pieces(_WRITE.sub(r"if (\1) \g<0>", source))


def _in_pieces(source: str) -> str:
    """Cut the top module's ``eval`` up: compilers take more than linear time over one function.

    Its local values become members, so that the pieces share them.
    """
    found = _TOP_EVAL.search(source)
    assert found, "CXXRTL writes an eval for every module"
    head, values, body = found.groups()
    pieces = [""]
    for statement in re.split(r"^(?=\t// )", body, flags=re.MULTILINE):
        if len(pieces[-1]) > _PIECE:
            pieces.append("")
        pieces[-1] += statement
    calls = "".join(f"[&]() __attribute__((noinline)) {{\n{piece}}}();\n" for piece in pieces)
    before = source[: found.start()]
    # Those that a trace can show are members already.
    members = set(re.findall(r"/\*outline\*/ (.*)", before.partition(_TOP)[2]))
    values = "".join(line for line in values.splitlines(True) if line.strip() not in members)
    before = before.replace(_TOP, _TOP + values)
    return before + head + calls + source[found.end() :]
