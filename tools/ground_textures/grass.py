"""A meadow from above, 2 m across."""

import numpy as np

from .fields import Array, Random, blur, mix, noise, occlusion, shade, slopes, step
from .material import Material
from .strands import Strands, read, scatter

FRESH, DEEP, YELLOW, STRAW = (0.35, 0.47, 0.17), (0.28, 0.41, 0.18), (0.47, 0.52, 0.21), (0.62, 0.59, 0.37)


def thatch(random: Random, strands: Strands, density: Array, ground: Array, count: int) -> None:
    colour = shade(mix((0.37, 0.33, 0.20), STRAW, random.random(count)), random.normal(0, 0.1, count))
    heading, length, width, rise = random.uniform([0, 14, 0.8, 0], [2 * np.pi, 52, 1.8, 5], (count, 4)).T
    strands.add(random, scatter(random, count, density, ground), heading, length, width, rise, colour)


def tufts(
    random: Random, strands: Strands, centres: Array, blades: int, reach: float, breadth: float, dryness: Array
) -> None:
    """Fans blades out from each centre. Neighbours lean the same way, and a tuft's blades share a colour."""
    count = len(centres) * blades
    vigour = random.uniform(0.6, 1.3, len(centres)).repeat(blades)
    base = mix(FRESH, DEEP, random.random(len(centres)) ** 1.5)
    base = shade(base, random.normal(0, 0.07, len(centres))).repeat(blades, 0)
    roots = centres.repeat(blades, 0)
    outward = random.normal(0, 1, (count, 2))
    roots[:, :2] += outward * reach * 0.19
    lean = np.column_stack([read(noise(random, 40, 140), roots) for _ in range(2)])
    direction = outward + 0.7 * lean + random.normal(0, 0.5, (count, 2))
    dry = read(dryness, roots) + random.normal(0, 0.8, count)
    colour = mix(mix(base, YELLOW, step(-0.8, 2, dry)), STRAW, step(1.3, 2.0, dry))
    length = reach * vigour * random.uniform(0.45, 1.3, count)
    width = breadth * random.uniform(0.65, 1.3, count)
    rise = reach * vigour * random.uniform(0.25, 0.7, count)
    heading = np.arctan2(direction[:, 1], direction[:, 0])
    strands.add(
        random,
        roots,
        heading,
        length,
        width,
        rise,
        shade(colour, random.normal(0, 0.13, count)),
        bend=0.75,
        tip=(1.25, 1.16, 1.2),
    )


def rosettes(
    random: Random, strands: Strands, centres: Array, leaves: int, length: float, width: float, colour: Array
) -> None:
    count = len(centres) * leaves
    heading = random.uniform(0, 7, len(centres)).repeat(leaves) + np.arange(count) * 2 * np.pi / leaves
    size = random.uniform(0.7, 1.25, len(centres)).repeat(leaves) * random.uniform(0.85, 1.15, count)
    lightness = random.normal(0, 0.1, len(centres)).repeat(leaves) + random.normal(0, 0.05, count)
    strands.add(
        random,
        centres.repeat(leaves, 0),
        heading + random.normal(0, 0.17, count),
        size * length,
        size * width,
        size * length * 0.2,
        shade(np.array(colour), lightness),
        bend=0.3,
        leaf=True,
        tip=(0.85, 0.92, 0.85),
    )


def draw(random: Random) -> Material:
    lush = noise(random, 35, 150)
    ground = 1.5 * lush
    strands = Strands(ground - 1, shade(np.array((0.25, 0.22, 0.15)), 0.2 * noise(random, 2, 20, 0)))
    dryness = 0.5 * noise(random, 25, 130) - 0.35 * lush
    density = 0.22 + step(-1.4, 0.6, lush)
    thatch(random, strands, 1.5 - density, ground, 9000)
    tufts(random, strands, scatter(random, 5000, density, ground), 6, 19, 1.6, dryness)
    tufts(random, strands, scatter(random, 950, density, ground), 22, 32, 2.0, dryness)
    tufts(random, strands, scatter(random, 130, density, ground), 55, 48, 2.5, dryness - 0.3)
    clover = step(0.9, 1.8, noise(random, 30, 110)) + 0.015
    rosettes(
        random,
        strands,
        scatter(random, 900, clover, ground + 17 + 2 * noise(random, 2, 8)),
        3,
        6.5,
        5.8,
        (0.37, 0.49, 0.23),
    )
    rosettes(random, strands, scatter(random, 45, density, ground + 14), 7, 20, 7, (0.34, 0.48, 0.19))
    thatch(random, strands, density, ground + 17, 800)
    height, colour, tilt, cover = strands.finish()
    colour = shade(colour, -1.35 * occlusion(height, (2, 5, 11, 24)))
    roughness = 0.95 - 0.25 * cover * step(0, 25, height)
    return Material(
        colour, (0.30, 0.38, 0.16), blur(height, 1.5), 0.75 * tilt + 0.7 * slopes(blur(height, 4)), roughness, (16, 28)
    )
