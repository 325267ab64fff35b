"""Turns a file's bytes into an upright, opaque picture, or says why it cannot."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from autofix_tui.domain.errors import InvalidInputError, TooLargeError
from autofix_tui.domain.protocol import MAX_IMAGE_BYTES

MAX_PIXELS = 50_000_000
"""Three 5K screens, or a phone's photo."""
MAX_SIDE = 20_000

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF")
_TOO_MANY_PIXELS = (
    f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE:,} pixels "
    "a side. Crop it to the error."
)


def decode(data: bytes) -> Image.Image:
    if len(data) > MAX_IMAGE_BYTES:
        raise TooLargeError(
            f"The image is over the limit of {MAX_IMAGE_BYTES >> 20} MB. Crop it to the error."
        )
    try:
        image = Image.open(BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise Image.DecompressionBombError
        ImageOps.exif_transpose(image, in_place=True)
        return _opaque(_in_eight_bits(image))
    except Image.DecompressionBombError:
        raise TooLargeError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise InvalidInputError(
            "The file is not a PNG, JPEG, WebP, BMP, GIF or TIFF image, or its start is damaged."
        ) from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise InvalidInputError(f"The image is damaged or cut short: {error}") from None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deeper greys to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.asarray(image, np.float32)
    return Image.fromarray((levels * (255 / (levels.max() or 1))).astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
    """Light text goes on black, and dark text on white."""
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    is_light = ImageStat.Stat(image.convert("L"), alpha).median[0] > 160
    backdrop = Image.new("RGB", image.size, "black" if is_light else "white")
    backdrop.paste(image, mask=alpha)
    return backdrop
