"""A number as people type it in an option."""

import math
from decimal import Decimal


def parse_number(text: str) -> Decimal:
    """``0.25``, ``25%`` or ``±25%``, exactly. Raises ``ValueError`` unless it is finite."""
    digits = text.strip().removeprefix("±")
    if not math.isfinite(float(digits.removesuffix("%"))):
        raise ValueError(text)
    return Decimal(digits.removesuffix("%")) / (100 if digits.endswith("%") else 1)
