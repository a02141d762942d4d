"""A heap of broken stones, 3 m across."""

import numpy as np

from .fields import Random, blur, mix, noise, occlusion, shade, shift, slopes, step
from .material import Material
from .stones import Pile

PALETTE = [(0.50, 0.49, 0.47), (0.56, 0.53, 0.47), (0.45, 0.44, 0.42), (0.60, 0.58, 0.54), (0.53, 0.485, 0.42)]


def draw(random: Random) -> Material:
    pile = Pile(2 * noise(random, 40, 200) + 0.6 * noise(random, 2, 8))
    pile.drop(random, 9000, 3, 9, 0.1, 0.03)
    pile.drop(random, 2400, 9, 24, 0.2, 0.02, tries=2)
    pile.drop(random, 190, 24, 60, 0.2, 0.015, tries=3)
    pile.drop(random, 1500, 9, 26, 0.2, 0.02, tries=4)
    pile.drop(random, 4000, 3.5, 9, 0.2, 0.03, tries=5)
    # Each stone has its own part of the grain, so that no mark runs on to the next.
    offsets = random.uniform(0, 1000, (2, pile.count + 1))[:, pile.stone]
    flakes = shift(noise(random, 3, 50, 0.8, 2, 30), offsets[0], offsets[1]) * 1.3
    mottle = shift(noise(random, 2, 60, 0.3), offsets[0], offsets[1])
    colour = mix(pile.colours(random, PALETTE, 0.075), (0.47, 0.44, 0.39), pile.stone == 0)
    across, down = (0.6 * noise(random, 4, 30, 0.7) for _ in range(2))
    colour = np.dstack([shift(colour[..., channel], across, down) for channel in range(3)])
    height = shift(pile.height, across, down) + 0.55 * (np.floor(flakes) + step(0.6, 1, flakes % 1))
    height += 0.11 * noise(random, 2, 10)
    colour = mix(colour, colour * (1.04, 0.92, 0.76), 0.6 * step(0.6, 2.2, flakes / 2 - mottle / 2))
    worn = np.tanh(height - blur(height, 1.5))
    colour = shade(
        colour, 0.065 * mottle + 0.035 * noise(random, 1.5, 5) + 0.05 * worn - 1.35 * occlusion(height, (2, 5, 11, 24))
    )
    return Material(colour, (0.50, 0.48, 0.44), height, 0.8 * slopes(height), 0.85 + 0.04 * mottle, (10, 21))
