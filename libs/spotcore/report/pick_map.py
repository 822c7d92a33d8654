"""A picture of a gel that prints at its true size."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from spotcore.core.arrays import Array
from spotcore.report.overlays import BLUE, MAGENTA, ORANGE
from spotcore.report.pictures import darkness, grey_picture

DPI = 300
DOTS_PER_MM = DPI / 25.4
MARGIN_MM, FOOT_MM, BAR_MM = 5, 16, 50


def write_pick_map(path: Path, signal: Array, pixel_mm: float, picks: pd.DataFrame, plug_mm: float) -> None:
    """A PDF whose page is the gel's size, with a ring the size of the plug around each pick."""
    width, height = (np.array(signal.shape[::-1]) * pixel_mm * DOTS_PER_MM).round().astype(int).tolist()
    margin, bar = round(MARGIN_MM * DOTS_PER_MM), BAR_MM * DOTS_PER_MM
    size = max(width, round(2.4 * bar)) + 2 * margin, height + margin + round(FOOT_MM * DOTS_PER_MM)
    page = Image.new("RGB", size, "white")
    page.paste(grey_picture(darkness(signal)).resize((width, height), Image.Resampling.BICUBIC), (margin, margin))
    draw, font, radius = ImageDraw.Draw(page), ImageFont.load_default(2 * DOTS_PER_MM), plug_mm / 2 * DOTS_PER_MM
    for pick in picks.to_dict("records"):
        x, y = (margin + (pick[axis] + 0.5) * pixel_mm * DOTS_PER_MM for axis in "xy")
        colour = MAGENTA if pick["kind"] == "marker" else ORANGE if pick["warning"] else BLUE
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), outline=colour, width=2)
        label = pick["name"] if pick["kind"] == "marker" else f"{pick['spot']} {pick['well']}"
        draw.text((x + radius + 3, y), label, colour, font, "lm", stroke_width=2, stroke_fill="white")
    foot = height + margin + 4 * DOTS_PER_MM
    draw.rectangle((margin, foot, margin + bar, foot + DOTS_PER_MM), "black")
    key = f"Print at 100%: the bar must be {BAR_MM} mm long. Rings are {plug_mm:g} mm plugs; orange has a warning."
    draw.text((margin, foot + 3 * DOTS_PER_MM), key, "black", font)
    page.save(path, "PDF", resolution=DPI, quality=92, creationDate=None, modDate=None)
