"""Noise and filters for square pictures that wrap round at their edges."""

from typing import Any, TypeAlias

import numpy as np
from scipy import fft, ndimage

Array: TypeAlias = Any
Random: TypeAlias = np.random.Generator
Colour: TypeAlias = tuple[float, float, float]

SIZE = 1024
ROWS, COLUMNS = np.mgrid[0:SIZE, 0:SIZE].astype(np.float32)


def frequencies(size: int) -> tuple[Array, Array]:
    """Cycles per pixel, across and down, of each term of a real Fourier transform."""
    return fft.rfftfreq(size).astype(np.float32)[None, :], fft.fftfreq(size).astype(np.float32)[:, None]


def standardise(field: Array) -> Array:
    return (field - field.mean()) / field.std()


def noise(
    random: Random, smallest: float, largest: float, power: float = 0.5, stretch: float = 1, angle: float = 0
) -> Array:
    """Noise of deviation 1 between two wavelengths. An octave's strength is its wavelength to the `power`.

    Features are `stretch` times longer in the direction `angle`, in degrees clockwise from the right.
    """
    across, down = frequencies(SIZE)
    cos, sin = float(np.cos(np.radians(angle))), float(np.sin(np.radians(angle)))
    frequency = np.hypot((across * cos + down * sin) * stretch, down * cos - across * sin) + 1e-6
    gain = (
        frequency ** -(power + 1) * np.exp(-((frequency * smallest) ** 2)) * (1 - np.exp(-((frequency * largest) ** 4)))
    )
    return standardise(fft.irfft2(fft.rfft2(random.standard_normal((SIZE, SIZE), np.float32)) * gain))


def blur(field: Array, radius: float) -> Array:
    if field.ndim == 3:
        return np.dstack([blur(field[..., channel], radius) for channel in range(field.shape[2])])
    across, down = frequencies(len(field))
    gain = np.exp(-2 * (np.pi * radius) ** 2 * (across**2 + down**2))
    return fft.irfft2(fft.rfft2(field.astype(np.float32)) * gain)


def shift(field: Array, across: Array, down: Array, smooth: bool = True) -> Array:
    """The field as read at an offset from each pixel."""
    if not smooth:
        return field[np.rint(ROWS + down).astype(int) % SIZE, np.rint(COLUMNS + across).astype(int) % SIZE]
    return ndimage.map_coordinates(field, [ROWS + down, COLUMNS + across], order=1, mode="grid-wrap")


def shrink(field: Array, size: int) -> Array:
    step = len(field) // size
    return field.reshape(size, step, size, step, *field.shape[2:]).mean(axis=(1, 3))


def step(low: Array, high: Array, field: Array) -> Array:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((field - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def mix(under: Array, over: Array, share: Array) -> Array:
    """Lays one colour or picture over another."""
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return under + (over - under) * share[..., None]


def shade(colour: Array, amount: Array) -> Array:
    """Lightens a picture where `amount` is positive, and darkens it elsewhere."""
    return colour * np.exp(amount)[..., None]


def slopes(height: Array) -> Array:
    """The rise per pixel to the right, and downwards."""
    return np.dstack([np.roll(height, -1, axis) - np.roll(height, 1, axis) for axis in (1, 0)]) / 2


def occlusion(height: Array, radii: tuple[float, ...]) -> Array:
    """The share of the sky that is hidden, from 0 to 1, judged by the ground at these distances."""
    hidden = np.zeros_like(height)
    for radius in radii:
        for turn in range(8):
            angle = (turn + radius * 0.37) * np.pi / 4
            offset = (round(radius * np.sin(angle)), round(radius * np.cos(angle)))
            rise = np.maximum(np.roll(height, offset, (0, 1)) - height, 0) / radius
            hidden += rise * rise / (1 + rise * rise)
    return hidden / (8 * len(radii))
