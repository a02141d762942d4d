"""Writes the ground textures: python -m tools.ground_textures [NAME ...], after pip install numpy pillow scipy."""

import argparse
import zlib
from pathlib import Path

import numpy as np

from . import dirt, grass, rock, sand, scree, snow

FOLDER = Path(__file__).parents[2] / "addons/karst/textures"
MATERIALS = {
    "grass": grass.draw,
    "dirt": dirt.draw,
    "rock": rock.draw,
    "scree": scree.draw,
    "sand": sand.draw,
    "snow": snow.draw,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(MATERIALS)}; all of them by default")
    names = parser.parse_args().names or list(MATERIALS)
    for name in names:
        if name not in MATERIALS:
            parser.error(f"there is no material named {name}")
    FOLDER.mkdir(exist_ok=True)
    for name in names:
        random = np.random.default_rng(zlib.crc32(name.encode()))
        MATERIALS[name](random).save(FOLDER, name)


if __name__ == "__main__":
    main()
