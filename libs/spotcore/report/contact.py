"""Many small pictures on one sheet."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from spotcore.core.arrays import Array
from spotcore.report.pictures import darkness, grey_picture

GAP = 6  # pixels


def contact_sheet(pictures: Sequence[Image.Image], columns: int) -> Image.Image:
    """The pictures in rows of so many ``columns``."""
    width, height = (max(picture.size[axis] for picture in pictures) + GAP for axis in (0, 1))
    rows = math.ceil(len(pictures) / columns)
    sheet = Image.new("RGB", (width * min(columns, len(pictures)) + GAP, height * rows + GAP), "#566170")
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (GAP + number % columns * width, GAP + number // columns * height))
    return sheet


def patch_picture(patch: Array, target: Array, mask: Array) -> Image.Image:
    """A patch beside its target, on one grey scale, with what lies outside the mask tinted."""
    low = float(np.quantile(patch, 0.05))
    both = np.hstack([patch - low, np.where(mask, target, np.nan)])
    picture = grey_picture(darkness(both, (0, max(float(np.quantile(patch, 0.995)) - low, float(target.max())))))
    return picture.resize((2 * picture.width, 2 * picture.height), Image.Resampling.NEAREST)


def gel_picture(image: Array, longest: int) -> Image.Image:
    """A gel in grey, reduced to ``longest`` pixels on its longer side."""
    picture = grey_picture(darkness(image.astype(np.float32)))
    picture.thumbnail((longest, longest))
    return picture
