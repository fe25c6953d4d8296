"""An export's FuseSoC core file, and the lint waivers that it names."""

from importlib.metadata import version

# FuseSoC wants this on the first line.
FIRST_LINE = "CAPI=2:\n"

# Only Verilator's -Wall asks for these.
_WAIVED = {
    "DECLFILENAME": "One file holds all the modules.",
    "UNUSED": "Carries, spare bits of words and the like, which synthesis removes.",
    "VARHIDDEN": "A signal may have the name of its module's instance, or of a function's input.",
}


def waivers(name: str) -> str:
    return "`verilator_config\n" + "".join(
        f'\n// {reason}\nlint_off -rule {rule} -file "{name}.v"\n'
        f'lint_off -rule {rule} -file "*/{name}.v"\n'
        for rule, reason in _WAIVED.items()
    )


def core_file(name: str, description: str) -> str:
    """All that follows ``FIRST_LINE``."""
    return f"""\
name: "::{name}:{version("pllonn")}"
description: "{description}"

filesets:
  ip:
    files:
      - "{name}.vlt": {{file_type: vlt}}
      - "{name}.v": {{file_type: verilogSource-2005}}

targets:
  default:
    filesets: [ip]
    toplevel: "{name}"
  lint:
    filesets: [ip]
    toplevel: "{name}"
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall]
"""
