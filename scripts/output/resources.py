"""Resource counts, as ``build`` and ``fit`` show them."""

from dataclasses import asdict

from pllonn.boards.resources.parts import LABELS, Part, Resources


def resource_lines(used: Resources, part: Part | None) -> list[str]:
    lines = []
    for name, count in asdict(used).items():
        label = LABELS[name]
        line = f"{label[0].upper() + label[1:]:<12}{count:,}"
        if part and (most := getattr(part.capacity, name)):
            line += f" of {most:,} ({count / most:.0%})"
        lines.append(line)
    return lines
