"""Packed earth with pebbles and twigs, 2.5 m across."""

import numpy as np

from .fields import Random, blur, mix, noise, occlusion, shade, slopes, step
from .material import Material
from .stones import Pile
from .strands import Strands, scatter

PALETTE = [(0.50, 0.46, 0.40), (0.52, 0.43, 0.32), (0.40, 0.36, 0.31), (0.57, 0.51, 0.42), (0.44, 0.33, 0.24)]


def draw(random: Random) -> Material:
    loose = step(-1, 1.3, noise(random, 20, 170))
    crust = noise(random, 4, 90, 0.8) * 1.2
    ground = 2.2 * noise(random, 30, 200, 0.9) + 0.9 * (np.floor(crust) + step(0.5, 1, crust % 1))
    ground += (0.2 + 0.35 * loose) * noise(random, 1.8, 14, 0.45)
    # Cracks follow the lines on which noise is zero, and fade out before those close into rings.
    crack = np.zeros_like(ground)
    for _ in range(2):
        lines = noise(random, 2.5, 130, 1.0)
        distance = np.abs(lines) / (np.linalg.norm(slopes(blur(lines, 1.5)), axis=2) + 0.01)
        crack = np.maximum(crack, step(1.2, 0.1, distance) * step(0.2, 1.4, noise(random, 30, 120)) * (1 - loose))
    crumbs = Pile(ground - 1.2 * crack)
    crumbs.drop(random, 16000, 1.4, 7, 0, 0.15, density=0.1 + 0.9 * loose)
    pile = Pile(crumbs.height)
    pile.drop(random, 170, 8, 26, -0.13, 0.07)
    pile.drop(random, 7500, 2, 10, 0.0, 0.1, density=0.25 + 0.75 * step(-0.5, 1.2, noise(random, 40, 170)))

    earth = mix(
        (0.45, 0.365, 0.265),
        (0.40, 0.315, 0.225),
        step(-1.5, 1.8, 0.7 * noise(random, 3, 130, 0.3) + 1.6 * loose - 0.8),
    )
    earth = shade(earth, random.normal(0.06, 0.09, crumbs.count + 1)[crumbs.stone] * (crumbs.stone > 0) - 0.3 * crack)
    bare = blur(pile.stone > 0, 0.5) * step(-0.6, 1.6, pile.height - crumbs.height + 0.5 * noise(random, 2, 16))
    colour = mix(earth, pile.colours(random, PALETTE, 0.1), 0.9 * bare)
    strands = Strands(pile.height, colour)
    for count, longest, widest, tint, leaf in [
        (40, 75, 4, (0.33, 0.26, 0.19), False),
        (380, 26, 1.5, (0.5, 0.41, 0.28), False),
        (260, 10, 4.5, (0.3, 0.21, 0.14), True),
    ]:
        heading, length, width, rise = random.uniform(
            [0, longest / 3, widest / 2, 0], [7, longest, widest, 1], (count, 4)
        ).T
        roots = scatter(random, count, loose + 0.3, blur(pile.height, 5) + 2)
        strands.add(
            random, roots, heading, length, width, rise, shade(np.array(tint), random.normal(0, 0.2, count)), leaf=leaf
        )
    height, colour, _, _ = strands.finish()
    colour = shade(colour, 0.085 * noise(random, 1.1, 24, -0.3) - 1.9 * occlusion(height, (1.5, 3, 7, 15)))
    return Material(
        colour, (0.40, 0.32, 0.23), height - 0.6 * blur(ground, 8), 0.85 * slopes(height), 0.94 - 0.2 * bare, (9, 20)
    )
