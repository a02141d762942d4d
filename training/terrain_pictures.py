"""Shaded reliefs, side by side."""

from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

GAP = 6
CAPTION = 26


def shaded(heights: Tensor, exaggeration: float) -> Image.Image:
    south, east = torch.gradient(heights * exaggeration)
    light = (0.75 + 0.5 * (east + south)) / (1 + east**2 + south**2).sqrt()
    return Image.fromarray((light.clamp(0, 1) * 255).byte().numpy())


def write_sheet(rows: list[dict[str, Tensor]], path: Path) -> None:
    """Each row is lit to suit its first land. All lands are squares of one size."""
    side, columns = len(next(iter(rows[0].values()))), max(map(len, rows))
    sheet = Image.new("L", (columns * (side + GAP) - GAP, len(rows) * (side + CAPTION)), 255)
    for row, lands in enumerate(rows):
        exaggeration = 0.3 / float(next(iter(lands.values())).diff().abs().mean().clamp(min=1e-6))
        for column, (name, heights) in enumerate(lands.items()):
            left, top = column * (side + GAP), row * (side + CAPTION)
            ImageDraw.Draw(sheet).text((left + 2, top + 5), name, 0, ImageFont.load_default(15))
            sheet.paste(shaded(heights, exaggeration), (left, top + CAPTION))
    sheet.save(path, optimize=True)
