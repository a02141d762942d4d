"""Has GDAL write one small slope in each of its ways, for the tests of the elevation reader.

Every file has 40 by 24 samples, and the height `300 + 7 * column + row * row` metres. Run it after pip install rasterio.
"""

import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
from rasterio.enums import ColorInterp
from rasterio.transform import Affine

FOLDER = Path(__file__).parents[1] / "rust/terrain/tests/elevation_samples"
ROWS, COLUMNS = np.mgrid[0:24, 0:40]
METRES = 300.0 + 7 * COLUMNS + ROWS * ROWS
FEET = METRES / 0.3048
IS_VOID = (ROWS < 16) & (COLUMNS >= 16) & (COLUMNS < 32)
TILES: dict[str, Any] = {"tiled": True, "blockxsize": 16, "blockysize": 16}
expected = ["file\tvoids\tcell_east\tcell_south\tassumption"]


def measured_cell(crs: str, transform: Affine) -> tuple[float, float]:
    """The true size of the middle cell, on the ellipsoid."""
    to_degrees = pyproj.Transformer.from_crs(pyproj.CRS(crs).to_2d(), "EPSG:4326", always_xy=True)
    middle, east, south = (to_degrees.transform(*(transform * at)) for at in [(20, 12), (21, 12), (20, 13)])
    ellipsoid = pyproj.Geod(ellps="WGS84")
    return ellipsoid.inv(*middle, *east)[2], ellipsoid.inv(*middle, *south)[2]


def grid_at(crs: str, longitude: float, latitude: float, step: float = 10.0) -> dict[str, Any]:
    to_map = pyproj.Transformer.from_crs("EPSG:4326", pyproj.CRS(crs).to_2d(), always_xy=True)
    west, north = to_map.transform(longitude, latitude)
    return {"crs": crs, "transform": Affine(step, 0, west, 0, -step, north)}


UTM = grid_at("EPSG:32632", 9, 45)


def write(
    name: str,
    bands: Any = METRES,
    dtype: str = "float32",
    place: dict[str, Any] = UTM,
    band: dict[str, Any] | None = None,
    mask: bool = False,
    voids: bool = False,
    assumption: str = "",
    **options: Any,
) -> None:
    bands = np.array(bands, ndmin=3)
    if name.endswith(".tif"):
        options.setdefault("compress", "deflate")
    with rasterio.open(FOLDER / name, "w", width=40, height=24, count=len(bands), dtype=dtype, **place, **options) as f:
        for key, value in (band or {}).items():
            setattr(f, key, value)
        f.write((bands if dtype.startswith("float") else bands.round()).astype(dtype))
        if mask:
            f.write_mask(~IS_VOID)
    east, south = measured_cell(place["crs"], place["transform"])
    expected.append(f"{name}\t{IS_VOID.sum() * (mask or voids)}\t{east:.4f}\t{south:.4f}\t{assumption}")


def write_encodings() -> None:
    for compress in ["none", "lzw", "packbits", "zstd"]:
        write(f"{compress}.tif", dtype="int16", compress=compress, blockysize=7)
    write("zstd_tiles_predictor_3.tif", compress="zstd", predictor=3, **TILES)
    write("double_big_endian_predictor_3.tif", dtype="float64", endianness="big", predictor=3, **TILES)
    write("float_predictor_2.tif", predictor=2)
    write("int32_big_endian_predictor_2.tif", dtype="int32", endianness="big", predictor=2, bigtiff="yes")
    write("int64.tif", dtype="int64")
    write("half_floats.tif", nbits=16)
    write("bits_11.tif", dtype="uint16", nbits=11)
    write("bits_20.tif", dtype="uint32", nbits=20, **TILES)
    for interleave in ["pixel", "band"]:
        write(f"bands_by_{interleave}.tif", [METRES, ROWS], interleave=interleave, predictor=3, **TILES)
    for dtype in ["uint16", "int16", "float32"]:
        write(f"white_is_zero_{dtype}.tif", dtype=dtype, photometric="miniswhite")
    write("palette.tif", dtype="uint16", nbits=11, photometric="palette")
    write("cloud_optimized.tif", driver="COG", blocksize=16, mask=True)
    for compress in ["lerc", "lzma"]:
        write(f"unsupported_{compress}.tif", compress=compress)
    write("unsupported_complex.tif", dtype="complex64")


def write_voids() -> None:
    write("sparse.tif", np.where(IS_VOID, -1, METRES), nodata=-1, sparse_ok=True, voids=True, **TILES)
    write("mask.tif", np.where(IS_VOID, 0, METRES), mask=True, **TILES)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        write("mask_beside.tif", np.where(IS_VOID, 0, METRES), mask=True)
    with_alpha = [np.where(IS_VOID, 0, METRES), np.where(IS_VOID, 0, 65535)]
    write("alpha.tif", with_alpha, "uint16", band={"colorinterp": [ColorInterp.gray, ColorInterp.alpha]}, voids=True)


def write_heights() -> None:
    scaled, band = np.where(IS_VOID, 65535, (METRES - 200) * 10), {"scales": [0.1], "offsets": [200.0]}
    write("scaled.tif", scaled, "uint16", band=band, nodata=65535, voids=True)
    # With a vertical system, GDAL puts the scale and offset into the GeoTIFF tags.
    write("scaled_by_tags.tif", (METRES - 200) * 10, "uint16", grid_at("EPSG:32632+5773", 9, 45), band)
    write("baseline.tif", scaled, "uint16", band=band, nodata=65535, voids=True, profile="baseline")
    write("world_file.tif", dtype="uint16", profile="baseline", tfw="yes", assumption="ground_unit")
    (FOLDER / "world_file.tif.aux.xml").unlink()
    write("band_in_feet.tif", FEET, band={"units": ["ft"]})
    write("band_in_millimetres.tif", METRES * 1000, "int32", band={"units": ["mm"]})
    write("band_in_metres_on_feet.tif", place=grid_at("EPSG:2263", -74, 41), band={"units": ["metre"]})
    write("depths.tif", -METRES, place=grid_at("EPSG:32632+5715", 9, 45))
    write("feet_assumed.tif", FEET, place=grid_at("EPSG:6539", -74, 41), assumption="height_unit")
    write("feet_above_metres.tif", FEET, place=grid_at("EPSG:26918+8228", -75, 41))
    write("metres_above_feet.tif", place=grid_at("EPSG:6420+5703", -122, 38))
    code = (METRES + 10_000) * 10
    write("terrain_rgb.tif", [code // 65536, code // 256 % 256, code % 256], "uint8", assumption="Terrain-RGB")


def write_systems() -> None:
    systems = {
        "links": ("EPSG:3140", 178, -18),
        "mercator": ("EPSG:3395", 10, 60),
        "mercator_scaled": ("EPSG:3002", 119, -5),
        "mercator_parallel": ("EPSG:3994", 170, -55),
        "mercator_custom": ("+proj=merc +lat_ts=30 +y_0=2000000 +datum=WGS84", 10, 60),
        "mercator_esri": ("ESRI:54004", 10, 60),
        "mercator_web": ("EPSG:3857", 10, 60),
        "mercator_web_old": ("EPSG:3785", 10, 60),
        "mercator_web_esri": ("ESRI:102113", 10, 60),
        "equidistant": ("EPSG:4087", 10, 60),
        "equal_area": ("EPSG:6933", 10, 60),
        "custom_unit": ("+proj=tmerc +lon_0=10 +datum=WGS84 +to_meter=2.5", 10, 60),
    }
    for name, place in systems.items():
        write(f"{name}.tif", place=grid_at(*place))
    write("mercator_esri_keys.tif", place=grid_at("EPSG:3857", 10, 60), geotiff_keys_flavor="esri_pe")
    write("grads.tif", place=grid_at("EPSG:4807", 2, 48, 0.001))
    for name in ["mercator", "mercator_parallel", "mercator_web", "equal_area"]:
        write(f"{name}.asc", dtype="int16", place=grid_at(*systems[name]))
    write("feet.asc", FEET, place=grid_at("EPSG:2927", -121, 46), decimal_precision=1, assumption="height_unit")
    write("degrees.asc", dtype="int16", place=grid_at("EPSG:4326", 0, 10, 0.25))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    write_encodings()
    write_voids()
    write_heights()
    write_systems()
    (FOLDER / "expected.tsv").write_text("\n".join(expected) + "\n", newline="\n")
