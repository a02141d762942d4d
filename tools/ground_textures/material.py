"""Turns a drawn surface into the four files of a texture set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from .fields import Array, Colour, blur, shrink


@dataclass
class Material:
    colour: Array
    mean_colour: Colour
    height: Array
    slopes: Array
    roughness: Array
    # The steps to which JPEG rounds the albedo and the normals. Smaller ones make larger files.
    rounding: tuple[float, float]

    def albedo(self) -> Array:
        # The shader blends shifted copies of the tile, and broad patches would give those away.
        colour = self.colour / blur(self.colour, 70) * np.array(self.mean_colour)
        # Highlights roll off, so that none clips.
        return np.where(colour > 0.88, 0.88 + 0.11 * np.tanh((colour - 0.88) / 0.11), colour)

    def normals(self) -> Array:
        """Red points right and green up. The shader works out the third part, and does not read blue."""
        slopes = self.slopes - self.slopes.mean(axis=(0, 1))
        tilt = slopes / np.sqrt(1 + (slopes**2).sum(axis=2, keepdims=True))
        red, green = 0.5 - tilt[..., 0] / 2, 0.5 + tilt[..., 1] / 2
        # This blue keeps one of JPEG's three channels constant, which then takes no room.
        return np.dstack([red, green, (0.299 * red + 0.587 * green) / 0.886 + 0.25])

    def blend_height(self) -> Array:
        height = shrink(self.height - blur(self.height, 90), 512)
        low, high = np.percentile(height, [0.3, 99.7])
        return (height - low) / (high - low)

    def save(self, folder: Path, name: str) -> None:
        write(folder / f"{name}_albedo.jpg", self.albedo(), self.rounding[0])
        write(folder / f"{name}_normal.jpg", self.normals(), self.rounding[1])
        write(folder / f"{name}_height.jpg", self.blend_height(), 22)
        write(folder / f"{name}_roughness.jpg", shrink(self.roughness, 256), 12)


def write(path: Path, picture: Array, rounding: float) -> None:
    pixels = np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)
    # JPEG's usual tables drop fine detail and colour, which are what a magnified normal map needs.
    table = np.rint(rounding * (0.5 + np.hypot(*np.mgrid[0:8, 0:8]) / 7)).astype(int).ravel().tolist()
    table[0] = min(table[0], 4)
    Image.fromarray(pixels).save(path, qtables=[table, table], subsampling="4:4:4", optimize=True)
    # Godot then exports the file as it is.
    path.with_suffix(".jpg.import").write_text('[remap]\n\nimporter="keep"\n', newline="\n")
