"""Images and sounds as the values of a model's input."""

import io
import re
import warnings
from dataclasses import dataclass

import numpy as np

from armnn_deploy.base.errors import InputError
from armnn_deploy.model.graph import Array, Tensor

Range = tuple[float, float]
"""The real numbers for black and white, or for a sound's two extremes."""

_IMAGE, _SOUND = rb"\x89PNG\r\n|\xff\xd8\xff", rb"(?s:RIFF....WAVE)"
_MODES = {1: ("L", "grey"), 3: ("RGB", "RGB"), 4: ("RGBA", "RGBA")}


@dataclass(frozen=True)
class Decoded:
    values: Array
    method: str
    """All that was done to the file, for the report."""


def is_media(content: bytes) -> bool:
    return bool(re.match(_IMAGE + b"|" + _SOUND, content))


def decode(content: bytes, origin: str, tensor: Tensor, given: Range | None) -> Decoded:
    is_image = bool(re.match(_IMAGE, content))
    if tensor.dtype == "bool":
        raise InputError(f"{origin} is an image or a sound, but input '{tensor.name}' is {tensor}")
    levels, method = (_image if is_image else _sound)(content, origin, tensor)
    low, high = given or _usual_range(tensor, is_image=is_image)
    values = low + levels * (high - low)
    ends = "black is {:g} and white is {:g}" if is_image else "full scale is {:g} to {:g}"
    method += f"; {ends.format(low, high)}"
    if tensor.quantized:
        values = values / tensor.scales[0] + (*tensor.zero_points, 0)[0]
        method += f", then quantised to {tensor.dtype}"
    if "int" in tensor.dtype:
        values = np.round(values).clip(np.iinfo(tensor.dtype).min, np.iinfo(tensor.dtype).max)
    return Decoded(np.broadcast_to(values, tensor.shape).astype(tensor.dtype), method)


def _usual_range(tensor: Tensor, *, is_image: bool) -> Range:
    if "float" in tensor.dtype:
        return (0, 1) if is_image else (-1, 1)
    if not tensor.quantized and "int8" not in tensor.dtype:
        return (0, 255) if is_image else (-32768, 32768)
    # The converter spread the type over what it saw. A sound stops one step short of its top.
    limits = np.iinfo(tensor.dtype)
    ends = np.array([limits.min, limits.max + (not is_image)], np.float64)
    if tensor.quantized:
        ends = (ends - (*tensor.zero_points, 0)[0]) * tensor.scales[0]
    return float(ends[0]), float(ends[1])


def _image(content: bytes, origin: str, tensor: Tensor) -> tuple[Array, str]:
    """Levels from 0 to 1."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            opened = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
            image = ImageOps.exif_transpose(opened)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        message = f"{origin} is over the limit of {Image.MAX_IMAGE_PIXELS:,} pixels"
        raise InputError(message, "Scale it down first.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{origin} is a damaged image: {error}", "Save it again.") from error
    if image.mode == "I;16":  # converting would clip it
        image = Image.fromarray(np.round(np.asarray(image) / 257).astype(np.uint8))
    height, width, channels, channels_first = _layout(origin, tensor, image.height, image.width)
    mode, method = _MODES[channels]
    if image.size != (width, height):
        method += f", resized to {width}x{height}"
    fitted = image.convert("RGBA").convert(mode).resize((width, height), Image.Resampling.BILINEAR)
    levels = np.asarray(fitted).reshape(height, width, channels) / 255
    if channels_first:
        levels, method = levels.transpose(2, 0, 1), f"{method}, channels first"
    return levels.reshape(tensor.shape if levels.size == tensor.size else tensor.shape[1:]), method


def _layout(origin: str, tensor: Tensor, height: int, width: int) -> tuple[int, int, int, bool]:
    """The height, width and channels that an input takes, and whether the channels come first."""
    match tensor.shape:
        case (_, rows, columns, 1 | 3 | 4 as channels) | (rows, columns, 1 | 3 | 4 as channels):
            return rows, columns, channels, False
        case (_, 1 | 3 as channels, rows, columns) | (1 | 3 as channels, rows, columns):
            return rows, columns, channels, True
        case _ if tensor.size in (height * width, 3 * height * width):  # flattened
            return height, width, tensor.size // (height * width), False
    raise InputError(
        f"{origin} is an image of {width}x{height}, but input '{tensor.name}' is {tensor}",
        "An image fits an input of [1,HEIGHT,WIDTH,CHANNELS]. For any other, save a .npy file.",
    )


def _sound(content: bytes, origin: str, tensor: Tensor) -> tuple[Array, str]:
    """Levels from 0 to 1, with silence half way."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            rate, length = file.samplerate, file.frames
            sound = file.read(tensor.size, always_2d=True)
    except soundfile.LibsndfileError as error:
        message = f"{origin} is a damaged sound: {error.error_string}"
        raise InputError(message, "Save it again.") from error
    if not length or not np.isfinite(sound).all():
        raise InputError(f"{origin} is empty, or has values that are no numbers", "Save it again.")
    method, sizes = f"{rate} Hz", [size for size in tensor.shape if size > 1]
    if len(sizes) != 2 or sizes[1] != sound.shape[1]:
        if len(sizes) > 1:
            raise InputError(
                f"{origin} is a sound, but input '{tensor.name}' is {tensor}, which is no waveform",
                "If it takes a spectrogram, compute that as in training, and save it as .npy.",
            )
        method += ", mixed to mono" * (sound.shape[1] > 1)
        sound = sound.mean(axis=1, keepdims=True)
    wanted = tensor.size // sound.shape[1]
    if length != wanted:
        method += f", {'cut' if length > wanted else 'padded with silence'} to {wanted} frames"
    sound = np.pad(sound[:wanted], [(0, max(0, wanted - length)), (0, 0)])
    return (sound.reshape(tensor.shape) + 1) / 2, method
