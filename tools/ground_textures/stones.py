"""Stones, each cut from a few planes, laid on a height field."""

import numpy as np

from .fields import SIZE, Array, Colour, Random


def window(x: float, y: float, reach: float) -> tuple[Array, Array, Array]:
    """The index of a square round a point, and its pixels' offsets from that point."""
    span = np.arange(-int(reach) - 1, int(reach) + 3)
    index = np.ix_((int(y) + span) % SIZE, (int(x) + span) % SIZE)
    return index, (span - x % 1).astype(np.float32)[None, :], (span - y % 1).astype(np.float32)[:, None]


def shape(random: Random, across: Array, down: Array, radius: float, wear: float) -> Array:
    """A stone's height above its waist, which is negative outside it. `wear` rounds its edges."""
    turn, narrow = random.uniform(0, 2 * np.pi), random.uniform(1, 1.8)
    u = (across * float(np.cos(turn)) + down * float(np.sin(turn))) / radius
    v = (down * float(np.cos(turn)) - across * float(np.sin(turn))) / radius * narrow
    sides, tops = int(random.integers(5, 8)), 5
    angles = np.append((np.arange(sides) + random.uniform(-0.35, 0.35, sides)) / sides, random.random(tops)) * 2 * np.pi
    steepness = np.append(random.uniform(1.6, 4, sides), random.uniform(0.2, 1.0, tops))
    peaks = np.append(steepness[:sides] * random.uniform(0.65, 1, sides), 0.42 + 0.3 * steepness[sides:] ** 2)
    terms = np.array([peaks, steepness * np.cos(angles), steepness * np.sin(angles)], np.float32)[..., None, None]
    planes = terms[0] - terms[1] * u - terms[2] * v
    lowest = planes.min(axis=0)
    return (lowest - wear * np.log(np.exp((lowest - planes) / wear).sum(axis=0)) + wear) * radius


class Pile:
    """A height field, with the number of the stone that shows at each pixel, or 0 for the ground."""

    def __init__(self, ground: Array) -> None:
        self.height = ground.copy()
        self.stone = np.zeros(ground.shape, int)
        self.count = 0

    def drop(
        self,
        random: Random,
        count: int,
        smallest: float,
        largest: float,
        lift: float,
        wear: float,
        tries: int = 1,
        density: Array = None,
    ) -> None:
        """Adds stones, largest first, each at the lowest of `tries` places and `lift` radii above what is there."""
        radii = random.uniform(largest**-1.5, smallest**-1.5, count) ** (-1 / 1.5)
        for radius in sorted(radii.tolist(), reverse=True):
            places = random.uniform(0, SIZE, (tries, 2))
            x, y = min(places.tolist(), key=lambda at: self.height[int(at[1]), int(at[0])])
            if density is not None and random.random() > density[int(y), int(x)]:
                continue
            index, across, down = window(x, y, radius * 1.4)
            body, under = shape(random, across, down, radius, wear), self.height[index]
            inside = body > 0
            if not inside.any():
                continue
            top = body + under[inside].mean() + lift * radius
            shows = inside & (top > under)
            # A stone that would be cut by its neighbours, or perch on one, would not have stayed there.
            if lift > 0 and shows.sum() < 0.8 * inside.sum():
                continue
            self.count += 1
            self.height[index] = np.where(shows, top, under)
            self.stone[index] = np.where(shows, self.count, self.stone[index])

    def colours(self, random: Random, palette: list[Colour], spread: float) -> Array:
        """Gives each stone a colour between two of the palette's, and its own lightness."""
        count = self.count + 1
        first, second = random.choice(np.array(palette), (2, count))
        colours = (first + (second - first) * random.random((count, 1))) * np.exp(random.normal(0, spread, (count, 1)))
        return colours[self.stone].astype(np.float32)
