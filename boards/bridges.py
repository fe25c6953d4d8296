"""The baud rates that a board's USB serial bridge can make."""

from dataclasses import dataclass

from pllonn.errors import InputError

# The link is tested 2 % off, and the board's own UART may take 0.25 % of that.
TOLERANCE = 0.015


@dataclass(frozen=True)
class Bridge:
    """An FTDI chip. It divides its highest rate by 1, by 1.5, or by 2 and more in eighths."""

    highest_baud: int

    def require(self, baud: int, owner: str) -> None:
        """Refuse a rate that the chip cannot come near. Its drivers would silently set another."""
        below = max(16, 8 * self.highest_baud // max(baud, 1))
        rates = [round(8 * self.highest_baud / eighths) for eighths in (8, 12, below, below + 1)]
        nearest = min(rates, key=lambda rate: abs(rate - baud))
        if abs(nearest - baud) > TOLERANCE * baud:
            raise InputError(
                f"the USB bridge of {owner} cannot make {baud} baud: the nearest is {nearest}"
            )


# By the speed of their USB: the FT231X, FT232R and FT2232D; and the FT2232H and its kin.
FULL_SPEED, HIGH_SPEED = Bridge(3_000_000), Bridge(12_000_000)
_FTDI = 0x0403
# The FT2232D has the FT2232H's number, so only its driver can tell that it is the slower.
BY_USB_ID: dict[tuple[int | None, int | None], Bridge] = {
    **{(_FTDI, product): FULL_SPEED for product in (0x6001, 0x6015)},
    **{(_FTDI, product): HIGH_SPEED for product in (0x6010, 0x6011, 0x6014)},
}
