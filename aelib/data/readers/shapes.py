"""Settle whether examples are images, and their axes and colours."""

import math

import numpy as np

from aelib.data.readers.options import DatasetOptions
from aelib.errors import InputError

_LUMA = np.array([19595, 38470, 7471])  # Pillow's weights for red, green and blue, out of 2**16


def as_images_or_vectors(x: np.ndarray, options: DatasetOptions, notes: list[str]) -> np.ndarray:
    """Shape (n, M), (n, h, w), or (n, h, w, 3) if colour is kept."""
    width, shape = x[0].size, options.image_shape
    if x.ndim == 2 and not shape and width >= 64 and (side := math.isqrt(width)) ** 2 == width:
        shape = side, side
        notes.append(f"Rows of {width:,} values are drawn as images of {side} by {side}.")
    if options.transpose:
        if x.ndim == 2 and not shape:
            raise InputError("transpose needs images; set image_shape in read_options.")
        notes.append("The images were transposed, as asked.")
    if flat := x.ndim == 2:
        if not shape:
            return x
        if math.prod(shape) != width:
            raise InputError(f"image_shape {list(shape)} does not match rows of {width:,} values.")
        x = x.reshape(len(x), *shape, order="F" if options.transpose else "C")
    if x.ndim == 4 and x.shape[3] not in (1, 3, 4) and x.shape[1] in (1, 3):
        x = np.moveaxis(x, 1, 3)
        notes.append("The second axis is taken for the colour channels.")
    if x.ndim == 4 and x.shape[3] == 4 and np.all(x[..., 3] == x[0, 0, 0, 3]):
        x = x[..., :3]
        notes.append("Left out the fourth channel, which is constant.")
    if x.ndim == 4 and x.shape[3] not in (1, 3):
        raise InputError(f"its shape {x.shape} is not (images, height, width, 1 or 3 channels).")
    if x.ndim == 4 and x.shape[3] == 1:
        x = x[..., 0]
    if options.transpose and not flat:
        x = x.swapaxes(1, 2)
    if shape and x.shape[1:3] != shape[:2]:
        raise InputError(f"its images have shape {x.shape[1:]}, and only image files are resized.")
    if x.ndim == 4 and not options.colour:
        x = to_grey(x)
        notes.append("Converted to grey (colour in read_options keeps the colours).")
    return x


def to_grey(x: np.ndarray) -> np.ndarray:
    """Pillow's grey levels, rounded as it rounds them if the values are 8-bit in any guise."""
    blocks = np.array_split(x, math.ceil(x.size / 2**22))
    unit = 255 if x.dtype.kind in "bf" and x.max() <= 1 else 1
    eight_bit = x.dtype.kind in "iu" or all(
        np.allclose(block * unit, np.round(block * unit), rtol=0, atol=1e-3) for block in blocks
    )
    if not eight_bit:
        return np.concatenate([(block @ _LUMA / 2**16).astype(np.float32) for block in blocks])
    levels = (np.floor(np.round(block * float(unit)) @ _LUMA / 2**16 + 0.5) for block in blocks)
    kind = np.uint8 if x.dtype == np.uint8 else np.float32
    return np.concatenate([(level / unit).astype(kind) for level in levels])
