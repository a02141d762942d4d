"""Writes the table of coordinate systems that the elevation reader looks codes up in.

The source is the EPSG dataset in PROJ's database. To update it: pip install -U pyproj, then run this script.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyproj
from pyproj.crs import CoordinateOperation
from pyproj.database import get_codes, get_database_metadata, get_units_map
from pyproj.enums import PJType

TABLE = Path(__file__).parents[1] / "rust/terrain/src/elevation/crs/epsg.tsv"
# A GeoTIFF key has 16 bits.
LARGEST_CODE = 65535
# The reader corrects the stretch of these. The first fitting entry counts.
METHODS = {
    "Pseudo Mercator": "web_mercator",
    "Mercator (1SP) (Spherical)": "web_mercator",
    "Transverse Mercator": "",
    "Oblique Mercator": "",
    "Mercator": "mercator",
    "Equidistant Cylindrical": "equidistant",
    "Cylindrical Equal Area": "equal_area",
}
Row = tuple[str, ...]


def number(value: float) -> str:
    return f"{value:.12g}"


def codes_of(kind: PJType) -> Iterator[tuple[str, int]]:
    for authority in ("EPSG", "ESRI"):
        for code in get_codes(authority, kind, allow_deprecated=True):
            if code.isdigit() and int(code) <= LARGEST_CODE:
                yield authority, int(code)


def projection(operation: CoordinateOperation) -> Row:
    """The method, scale factor, standard parallel and false northing, or nothing if the stretch is slight."""
    method = next((short for name, short in METHODS.items() if name in operation.method_name), "")
    values = {parameter.name: parameter.value * parameter.unit_conversion_factor for parameter in operation.params}
    scale = values.get("Scale factor at natural origin", 1.0)
    parallel = math.degrees(values.get("Latitude of 1st standard parallel", 0.0))
    return (method, number(scale), number(parallel), number(values.get("False northing", 0.0))) if method else ()


def rows() -> Iterator[tuple[Row, int]]:
    for authority, code in codes_of(PJType.PROJECTED_CRS):
        crs = pyproj.CRS.from_authority(authority, code)
        assert crs.coordinate_operation is not None
        stretch = projection(crs.coordinate_operation)
        yield ("projected", number(crs.axis_info[0].unit_conversion_factor), *stretch), code
    for authority, code in itertools.chain(codes_of(PJType.GEOGRAPHIC_2D_CRS), codes_of(PJType.GEOGRAPHIC_3D_CRS)):
        radians = pyproj.CRS.from_authority(authority, code).axis_info[0].unit_conversion_factor
        yield ("geographic", number(math.degrees(radians))), code
    for authority, code in codes_of(PJType.VERTICAL_CRS):
        axis = pyproj.CRS.from_authority(authority, code).axis_info[0]
        yield ("vertical", number(axis.unit_conversion_factor * (-1 if axis.direction == "down" else 1))), code
    for authority, code in codes_of(PJType.CONVERSION):
        if stretch := projection(CoordinateOperation.from_authority(authority, code)):
            yield ("conversion", "1", *stretch), code
    for unit in get_units_map("EPSG", allow_deprecated=True).values():
        if unit.category == "linear":
            yield ("length", number(unit.conv_factor)), int(unit.code)
        elif unit.category == "angular" and unit.conv_factor:
            yield ("angle", number(math.degrees(unit.conv_factor))), int(unit.code)


def ranges(codes: set[int]) -> Iterator[str]:
    for _, members in itertools.groupby(enumerate(sorted(codes)), lambda pair: pair[1] - pair[0]):
        run = [code for _, code in members]
        yield f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0])


def main() -> None:
    groups: dict[Row, set[int]] = defaultdict(set)
    for row, code in rows():
        groups[row].add(code)
    lines = [
        f"# Written by tools/epsg_table.py from the EPSG dataset {get_database_metadata('EPSG.VERSION')} of the IOGP,",
        f"# with ESRI's codes, as PROJ {pyproj.proj_version_str} holds them.",
        "# kind, codes, metres or degrees in a unit, method, scale factor, standard parallel, false northing",
    ]
    lines += ["\t".join((row[0], " ".join(ranges(codes)), *row[1:])) for row, codes in sorted(groups.items())]
    TABLE.write_text("\n".join(lines) + "\n", newline="\n")


if __name__ == "__main__":
    main()
