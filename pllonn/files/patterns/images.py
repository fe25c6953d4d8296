"""Pictures in any raster format that Pillow reads, as grey levels."""

import functools
import io
import warnings
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from pllonn.errors import InputError
from pllonn.files.opening import open_bytes
from pllonn.patterns.pictures import MIN_CONTRAST, Greys
from pllonn.types import FilePath, Spins

MAX_PICTURE_PIXELS = 80_000_000
# Pillow also knows .pdf, .h5 and more, which hold no picture that it can read by itself.
_FORMATS = (
    *("AVIF", "BMP", "GIF", "ICO", "JPEG", "JPEG2000", "PCX", "PNG"),
    *("PPM", "QOI", "TGA", "TIFF", "WEBP", "XBM", "XPM"),
)


@functools.cache
def picture_suffixes() -> set[str]:
    return {suffix for suffix, kind in Image.registered_extensions().items() if kind in _FORMATS}


def read_greys(path: FilePath) -> Iterator[Greys]:
    """Each frame of a picture, upright and on white: 0 is black and 255 is white."""
    too_large = InputError(
        f"{path}: is too large: a picture may have {MAX_PICTURE_PIXELS:,} pixels"
    )
    try:
        with open_bytes(path) as file:
            with warnings.catch_warnings(action="ignore"):
                picture = Image.open(file)
            if picture.width * picture.height > MAX_PICTURE_PIXELS:
                raise too_large
            if "transparency" in picture.info and picture.tile[0][3] == "RGB;16B":
                # Pillow keeps each colour's top byte, but not the clear colour's.
                picture.info["transparency"] = tuple(c >> 8 for c in picture.info["transparency"])
            # A camera's second JPEG frame is a preview, not another picture.
            for frame in [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture):
                yield _greys(frame)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is damaged, or is not a picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError) as error:
        raise InputError(f"{path}: cannot be read as a picture: {error}") from error


def _greys(frame: Image.Image) -> Greys:
    upright = ImageOps.exif_transpose(frame)
    if upright.mode.startswith(("I", "F")):
        # Pillow clips deep pictures to 255 instead of scaling them.
        levels = np.asarray(upright, dtype=np.float32)
        levels = np.nan_to_num(levels)
        white = next((top for top in (1, 255) if levels.max() <= top), 65535)
        grey = levels * np.float32(255 / white)
        if "transparency" not in upright.info:
            return grey
        alpha = (levels != upright.info["transparency"]) * np.uint8(255)
    elif upright.has_transparency_data:
        grey, alpha = np.asarray(upright.convert("RGBA").convert("LA")).transpose(2, 0, 1)
    else:
        levels = np.asarray(upright.convert("L"), dtype=np.float32)
        # X bitmaps set a bit for ink, which Pillow shows as white.
        return 255 - levels if frame.format == "XBM" else levels
    ink = (255 - grey) * (alpha / np.float32(255))
    # Pale strokes on nothing would vanish on white, so there the strokes are the ink.
    shows = ink.max() > MIN_CONTRAST * 255 or alpha.all()
    return 255 - (ink if shows else alpha.astype(np.float32))


def as_png(picture: Spins) -> bytes:
    """A (height, width) pattern as the content of a PNG file."""
    content = io.BytesIO()
    Image.fromarray(picture < 0).save(content, "PNG")
    return content.getvalue()
