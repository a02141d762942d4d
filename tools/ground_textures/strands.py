"""Blades, leaves and twigs, drawn at twice the size with a depth buffer."""

import numpy as np

from .fields import SIZE, Array, Random, shrink

FINE = 2 * SIZE


class Strands:
    def __init__(self, height: Array, colour: Array) -> None:
        self.height = height.repeat(2, 0).repeat(2, 1).astype(np.float32).ravel()
        # Each sample holds a colour, two slopes, and 1 where a strand covers it.
        self.surface = (
            np.dstack([colour, np.zeros_like(colour)]).astype(np.float32).repeat(2, 0).repeat(2, 1).reshape(-1, 6)
        )

    def add(
        self,
        random: Random,
        roots: Array,
        heading: Array,
        length: Array,
        width: Array,
        rise: Array,
        colour: Array,
        *,
        bend: float = 0.6,
        leaf: bool = False,
        tip: Array = (1, 1, 1),
    ) -> None:
        """Draws a curved strand from each root (x, y, height). Its colour is multiplied by `tip` towards its end."""
        count = len(roots)
        curve, roll, pitch = random.normal(0, [[bend], [0.45], [0.3]], (3, count))
        table = np.column_stack([roots, heading, length, width, rise, curve, roll, pitch]).astype(np.float32)
        for batch in np.array_split(np.argsort(length), count // 500 + 1):
            x, y, z, angle, long, wide, high, curve, roll, pitch = table[batch].T[..., None, None]
            along = np.linspace(0, 1, int(long.max() * 2.8) + 2, dtype=np.float32)[:, None]
            side = np.linspace(-1, 1, int(wide.max() * 2.6) + 2, dtype=np.float32)
            cos, sin = np.cos(angle + curve * along), np.sin(angle + curve * along)
            outline = np.sqrt(4 * along * (1 - along)) if leaf else np.minimum(0.6 + along * 2, 1) * (1 - along**3)
            offset = side * outline * wide / 2
            column = x + np.cumsum(cos, axis=1) * long / len(along) - sin * offset
            row = y + np.cumsum(sin, axis=1) * long / len(along) + cos * offset
            height = (z + high * along * (2.6 - 1.7 * along) + offset * roll).ravel()
            pixel = (
                np.floor(row * 2).astype(np.int32) % FINE * FINE + np.floor(column * 2).astype(np.int32) % FINE
            ).ravel()
            np.maximum.at(self.height, pixel, height)
            shows = np.flatnonzero(self.height[pixel] == height)
            strand, i, j = np.unravel_index(shows, row.shape)
            forward = 0.75 - 1.1 * along[i, 0] + pitch[strand, 0, 0]
            sideways = roll[strand, 0, 0] + 0.3 * side[j]
            cos, sin = cos[strand, i, 0], sin[strand, i, 0]
            tint = colour[batch][strand] * (1 + (np.array(tip) - 1) * along[i] ** 1.5)
            self.surface[pixel[shows]] = np.column_stack(
                [tint, forward * cos - sideways * sin, forward * sin + sideways * cos, np.ones(len(shows))]
            )

    def finish(self) -> tuple[Array, Array, Array, Array]:
        """The height, the colour, the strands' slopes, and the share of each pixel that they cover."""
        surface = shrink(self.surface.reshape(FINE, FINE, 6), SIZE)
        return shrink(self.height.reshape(FINE, FINE), SIZE), surface[..., :3], surface[..., 3:5], surface[..., 5]


def scatter(random: Random, count: int, density: Array, height: Array) -> Array:
    """Roots (x, y, height), more of them where `density` is high."""
    weights = density.astype(float).ravel()
    rows, columns = np.divmod(random.choice(SIZE * SIZE, count, p=weights / weights.sum()), SIZE)
    return np.column_stack([columns + random.random(count), rows + random.random(count), height[rows, columns]])


def read(field: Array, roots: Array) -> Array:
    return field[roots[:, 1].astype(int) % SIZE, roots[:, 0].astype(int) % SIZE]
