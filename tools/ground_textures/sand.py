"""Sand with wind ripples, 3 m across."""

import numpy as np
from scipy import fft

from .fields import SIZE, Array, Random, blur, mix, noise, shade, shift, slopes, step
from .material import Material
from .stones import Pile


def ripples(random: Random, count: int) -> tuple[Array, Array]:
    """The height and strength of about `count` ripples. Waves of nearly one length fork where they cancel."""
    cycles = fft.fftfreq(SIZE, 1 / SIZE)
    band = np.exp(-(((cycles[:, None] - count) / 6.5) ** 2) - ((cycles[None, :] - 5) / 6) ** 2)
    wave = fft.ifft2(band * np.exp(2j * np.pi * random.random((SIZE, SIZE))))
    strength = np.tanh(3 * np.abs(wave) / np.abs(wave).mean())
    phase = np.angle(wave)
    # The overtones sharpen the crests and make the lee side steeper.
    profile = np.cos(phase) + strength**2 * (
        0.16 * np.cos(2 * phase) + 0.13 * np.sin(2 * phase) + 0.03 * np.sin(3 * phase)
    )
    return profile * strength, strength


def draw(random: Random) -> Material:
    crests = shift(ripples(random, 27)[0], 0, 2.6 * noise(random, 6, 150, 1.4))
    crests *= 0.65 + 0.35 * step(-1.8, 0.8, noise(random, 90, 300))
    ground = 1.7 * crests + 2 * noise(random, 90, 300) + 0.12 * noise(random, 2, 20, 0.4)
    pile = Pile(ground)
    pile.drop(random, 420, 1.1, 4.5, 0, 0.12, density=step(0.6, -0.8, crests))
    colour = mix(
        (0.735, 0.64, 0.475), (0.685, 0.588, 0.428), step(-2, 2, 0.45 * noise(random, 2, 150, 0.1) - 1.1 * crests)
    )
    grain = noise(random, 1, 5, -0.3)
    colour = shade(colour, 0.035 * grain - 0.14 * step(2.2, 3.2, noise(random, 1.5, 4) - 0.3 * crests))
    stones = blur(pile.stone > 0, 0.5)
    colour = mix(
        colour,
        pile.colours(random, [(0.5, 0.44, 0.36), (0.78, 0.72, 0.6), (0.55, 0.42, 0.3)], 0.1),
        0.8 * stones * (pile.stone > 0),
    )
    return Material(
        colour,
        (0.72, 0.62, 0.45),
        pile.height - 0.7 * blur(ground, 20),
        slopes(pile.height + 0.045 * grain),
        0.9 - 0.15 * stones + 0.04 * grain,
        (13, 12),
    )
