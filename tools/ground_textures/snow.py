"""Snow that the wind has packed and scoured, 4 m across."""

from .fields import Random, blur, mix, noise, shade, shift, slopes, standardise, step
from .material import Material


def draw(random: Random) -> Material:
    height = 3.6 * noise(random, 70, 240, 1, 1.6, 15)
    scoured = step(-0.8, 1.2, noise(random, 70, 240, 0.5, 1.5, 15))
    # The wind cuts the layers of crust back into low terraces.
    for largest, rise in [(190, 3.0), (80, 1.2)]:
        layers = 0.9 * noise(random, 4, largest, 1.25, 1.7, 15)
        exposed = step(-1.2, 0.6, standardise(slopes(blur(layers, 9))[..., 0])) * (0.4 + 0.6 * scoured)
        height += rise * (layers + exposed * blur(step(0.72, 1, layers % 1) - layers % 1 + 0.35, 0.8))
    dimples = shift(noise(random, 9, 30, 0.8, 1.6, 15), 0, 2 * height)
    grain = noise(random, 1.5, 7, 0)
    height += 0.2 * scoured * dimples + (0.07 + 0.03 * scoured) * grain
    hollow = step(-2, 3, 0.7 * standardise(blur(height, 22) - height) + 0.5 * standardise(blur(height, 4) - height))
    colour = shade(mix((0.83, 0.84, 0.865), (0.76, 0.79, 0.848), hollow), 0.011 * noise(random, 1, 6, -0.2))
    return Material(colour, (0.80, 0.82, 0.86), height, slopes(height), 0.72 - 0.17 * scoured + 0.08 * grain, (5, 10))
