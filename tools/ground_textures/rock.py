"""A cliff face, 8 m across, with its top at the top of the picture."""

import numpy as np

from .fields import SIZE, Array, Random, blur, mix, noise, occlusion, shade, shift, slopes, step
from .material import Material
from .stones import window

# Rock breaks along its bedding and two sets of joints. These are the directions that those faces look in.
FACES = np.radians([-97, -38, 8, 83, 142, 188])


def blocks(random: Random, count: int, radius: float, flat: float) -> tuple[Array, Array]:
    """The height of overlapping angular blocks, `flat` times wider than tall, and which one shows at each pixel."""
    height = np.full((SIZE, SIZE), -0.6 * radius, np.float32)
    block = np.zeros((SIZE, SIZE), int)
    for number in range(1, count + 1):
        size = radius * random.uniform(0.5, 1.4)
        index, across, down = window(random.uniform(0, SIZE), random.uniform(0, SIZE), size * 2.1)
        tall = random.uniform(0.6, 1.4) / flat
        angles = np.append(FACES + random.normal(0, [0.09, 0.3, 0.2] * 2), random.uniform(0, 7, 3))
        reach = size * random.uniform(0.6, 1.2, 6) * np.array([tall, 1, 1] * 2)
        steepness = np.append(np.exp(random.uniform(0, 1.8, 6)), random.uniform(0.12, 0.62, 3))
        peaks = np.append(reach * steepness[:6], size * steepness[6:] * 0.35)
        terms = np.array([peaks, steepness * np.cos(angles), steepness * np.sin(angles)], np.float32)[..., None, None]
        top = (terms[0] - terms[1] * across - terms[2] * down).min(axis=0) + radius * random.uniform(-0.17, 0.17)
        block[index] = np.where(top > height[index], number, block[index])
        height[index] = np.maximum(top, height[index])
    return height, block


def each(random: Random, block: Array) -> Array:
    """A random value for each block."""
    return random.standard_normal(block.max() + 1, np.float32)[block]


def broken(random: Random, field: Array, block: Array) -> Array:
    """Gives each block its own part of a field, so that features stop at the block's edges."""
    return shift(field, 300 * each(random, block), 300 * each(random, block), smooth=False)


def edges(block: Array) -> Array:
    return ((block != np.roll(block, 1, 0)) | (block != np.roll(block, 1, 1))).astype(np.float32)


def streaks(random: Random, height: Array) -> Array:
    """Stains that run down from under the ledges."""
    source = step(0.6, 2, -slopes(blur(height, 2))[..., 1]) * step(-0.3, 1.2, noise(random, 4, 50, 0.3, 8, 90))
    fading = np.fft.rfft(np.exp(-np.arange(SIZE) / 55))[:, None]
    return np.tanh(np.fft.irfft(np.fft.rfft(source, axis=0) * fading, axis=0) / 6)


def draw(random: Random) -> Material:
    height, large = blocks(random, 95, 125, 1.3)
    middle_height, middle = blocks(random, 650, 46, 2.2)
    small_height, small = blocks(random, 3600, 18, 1.8)
    rough = step(-1, 1.2, 0.8 * each(random, large) + 0.6 * noise(random, 60, 250))
    height += broken(random, middle_height, large) * (0.45 + 0.35 * rough)
    shattered = step(-0.8, 1.3, 0.8 * noise(random, 40, 160) + rough - 0.5)
    height += (small_height - np.median(small_height)) * (0.1 + 0.6 * shattered)
    height += broken(random, small_height, middle) * 0.13

    # Each large block has slipped, so the beds do not run on across the joints.
    beds = broken(random, noise(random, 3, 40, 0.7, 14, -7), large)
    bedded = step(-0.5, 1.2, 0.7 * each(random, large) + 0.7 * noise(random, 40, 200, 0.5, 3, -7))
    height += bedded * 1.1 * (step(-0.15, 0.15, beds) + step(0.8, 1.1, beds) + step(-1.2, -0.9, beds) - 1.5)
    crack = np.clip(blur(edges(large), 1.0) * 2.4, 0, 1) * step(-0.5, 1.0, noise(random, 20, 160))
    crack = np.maximum(crack, 0.7 * edges(broken(random, middle, large)) * step(0.3, 1.3, noise(random, 15, 120)))
    tone = 0.04 * each(random, large) + 0.04 * broken(random, each(random, middle), large) + 0.03 * each(random, small)
    tone += 0.04 * beds * bedded
    iron = 0.5 * each(random, large) + 0.4 * broken(random, each(random, middle), large)

    across, down = (noise(random, 4, 120, 0.85) * 1.6 for _ in range(2))
    height, crack, tone, iron = (shift(field, across, down) for field in (height, crack, tone, iron))
    flakes = noise(random, 3, 60, 0.75, 1.7, -20) * 1.6
    height += 0.42 * (np.floor(flakes) + step(0.7, 1, flakes % 1)) + 0.22 * noise(random, 2, 14, 0.6) - 4 * crack

    colour = mix(
        (0.43, 0.422, 0.40), (0.49, 0.458, 0.40), step(-1, 1.4, 0.7 * iron + 0.7 * noise(random, 3, 160, 0.35))
    )
    colour = mix(colour, (0.48, 0.39, 0.29), 0.5 * step(1.1, 2.4, 0.6 * iron + noise(random, 3, 70, 0.4, 2, 90)))
    worn = np.tanh((height - blur(height, 2.5)) / 1.2)
    colour = shade(
        colour, tone + 0.13 * worn + 0.065 * noise(random, 1.2, 40, -0.15) + 0.02 * noise(random, 4, 50, 0.3, 7, 90)
    )
    stain = streaks(random, height)
    colour = mix(colour, colour * (0.62, 0.62, 0.63), 0.55 * stain)
    lichen = step(1.7, 2.1, 0.75 * noise(random, 2.5, 16, 0.5) + 0.75 * noise(random, 30, 140) - stain)
    colour = mix(
        colour, mix((0.64, 0.65, 0.58), (0.54, 0.54, 0.38), step(0, 1.2, noise(random, 30, 120))), 0.7 * lichen
    )
    colour = shade(colour, -1.45 * occlusion(height, (2, 5, 12, 28)) - 0.4 * crack)
    return Material(
        colour, (0.44, 0.42, 0.38), height, slopes(height), 0.84 - 0.14 * stain + 0.1 * lichen + 0.5 * tone, (8, 16)
    )
