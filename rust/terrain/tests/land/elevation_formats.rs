//! Each way of storing the same ground must give that ground.

use std::io::{Cursor, Write};

use glam::DVec2;
use karst_terrain::elevation::{
    ColorEncoding, Elevation, ElevationError, GroundUnit, HeightUnit, Hints, RawFormat, Sidecars, Unit,
};
use proptest::prelude::*;

use crate::elevation::{float_tiff, read, refusal, terrain_of, tile};

/// GDAL wrote these, by `tools/elevation_samples.py`.
const SAMPLES: &str = "tests/elevation_samples";

fn open(path: &str, hints: &Hints) -> Result<Elevation, ElevationError> {
    let sidecars = Sidecars::beside(path, |path| std::fs::read(path).ok().map(Ok::<_, ()>)).unwrap();
    Elevation::read_with_sidecars(&std::fs::read(path).unwrap(), path, &sidecars, hints)
}

fn read_with(bytes: impl AsRef<[u8]>, name: &str, hints: Hints) -> Elevation {
    Elevation::read(bytes.as_ref(), name, &hints).unwrap()
}

fn rows_of(folder: &str) -> Option<Vec<Vec<String>>> {
    let table = std::fs::read_to_string(format!("{folder}/expected.tsv")).ok()?;
    Some(table.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect())
}

fn assumes(map: &Elevation, text: &str) -> bool {
    map.assumptions.iter().any(|assumption| assumption.contains(text))
}

fn grid(header: &str, rise: f32) -> String {
    let values: Vec<String> = (0..24).map(|cell| (100.0 + rise * (cell % 6) as f32).to_string()).collect();
    format!("ncols 6\nnrows 4\n{header}\n{}\n", values.join(" "))
}

fn with_prj(prj: &str) -> Elevation {
    let sidecars = Sidecars([("prj".into(), prj.into())].into());
    let text = grid("xllcorner 10\nyllcorner 20\ncellsize 10", 1.0);
    Elevation::read_with_sidecars(text.as_bytes(), "a.asc", &sidecars, &Hints::default()).unwrap()
}

#[test]
fn all_that_gdal_writes_gives_the_true_ground_or_is_named_as_unsupported() {
    let rows = rows_of(SAMPLES).unwrap();
    assert!(rows.len() > 50);
    let mut wrong = Vec::new();
    for row in rows {
        let name = &row[0];
        let map = match (
            open(&format!("{SAMPLES}/{name}"), &Hints::default()),
            name.strip_prefix("unsupported_"),
        ) {
            (Err(ElevationError(cause)), Some(feature)) => {
                assert!(cause.to_lowercase().contains(feature.trim_end_matches(".tif")), "{cause}");
                assert!(
                    cause.contains("unsupported")
                        && cause.contains("gdal_translate")
                        && !cause.contains("damaged")
                );
                continue;
            }
            (result, _) => result.unwrap_or_else(|cause| panic!("{name}: {cause}")),
        };
        let metres = map.unit.in_metres().unwrap_or(f32::NAN);
        let is_true = |(x, z): (usize, usize)| {
            let is_void = map.voids > 0 && z < 16 && (16..32).contains(&x);
            let height = map.samples.at(x, z) * metres;
            // A void is filled from the heights around it.
            if is_void {
                (404.0..=781.0).contains(&height)
            } else {
                (height - (300 + 7 * x + z * z) as f32).abs() < 0.02
            }
        };
        let cell = DVec2::new(row[2].parse().unwrap(), row[3].parse().unwrap());
        // Degrees and Web Mercator are measured on a sphere.
        let on_sphere = ["degrees", "grads", "web", "esri_keys"].iter().any(|part| name.contains(part));
        let tolerance = if on_sphere { 0.006 } else { 0.002 };
        let holds = (0..24).flat_map(|z| (0..40).map(move |x| (x, z))).all(is_true)
            && map.voids.to_string() == row[1]
            && map.spacing.is_some_and(|spacing| (spacing / cell).abs_diff_eq(DVec2::ONE, tolerance))
            && if row[4].is_empty() { map.assumptions.is_empty() } else { assumes(&map, &row[4]) };
        if !holds {
            wrong.push(format!(
                "{row:?}: {:?}",
                (map.samples.range(), map.unit, map.voids, map.spacing, map.assumptions)
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_public_variants_match_their_published_figures() {
    let folder = std::env::var("KARST_DATA").unwrap_or("../../../shared/data".into()) + "/elevation/variants";
    let Some(rows) = rows_of(&folder) else {
        return assert!(std::env::var_os("CI").is_none(), "{folder} is missing; set KARST_DATA");
    };
    assert_eq!(rows.len(), 10);
    for row in rows {
        let map = open(&format!("{folder}/{}", row[0]), &Hints::default()).unwrap();
        let [low, high, voids, cell] = [1, 2, 3, 4].map(|column| row[column].parse::<f32>().unwrap());
        let metres = map.unit.in_metres().unwrap();
        let range = map.samples.range();
        assert!(
            (range.0 * metres - low).abs() < 0.05 && (range.1 * metres - high).abs() < 0.05,
            "{row:?} {range:?}"
        );
        assert_eq!(map.voids as f32, voids, "{row:?}");
        assert!(
            (map.spacing.unwrap() / f64::from(cell)).abs_diff_eq(DVec2::ONE, 0.003),
            "{row:?} {:?}",
            map.spacing
        );
    }
}

#[test]
fn a_grid_without_units_is_in_degrees_only_on_evidence_and_says_what_was_assumed() {
    for (header, rise, unit) in [
        ("xllcorner 0\nyllcorner -4\ncellsize 1", 25.0, "metres"),
        ("xllcorner 0\nyllcorner 0\ncellsize 0.1", 25.0, "metres"),
        ("xllcorner 12\nyllcorner 30\ncellsize 0.5", 0.2, "metres"),
        ("xllcorner 2\nyllcorner 3\ncellsize 0.01", 0.002, "metres"),
        ("xllcorner 500000\nyllcorner 3\ncellsize 0.01", 9.0, "metres"),
        ("xllcorner 0\nyllcorner 0\ncellsize 0.000833", 9.0, "degrees"),
        ("xllcorner 5\nyllcorner 45\ncellsize 0.008333", 0.0, "degrees"),
        ("xllcorner 5\nyllcorner 45\ncellsize 0.25", 90.0, "degrees"),
        ("xllcorner -180\nyllcorner -90\ndx 60\ndy 45", 90.0, "degrees"),
    ] {
        let map = read(grid(header, rise), "a.asc");
        assert!(assumes(&map, &format!("as {unit}; set ground_unit")), "{header}: {:?}", map.assumptions);
        assert_eq!(map.spacing.unwrap().y > 50.0, unit == "degrees", "{header}");
    }
}

#[test]
fn the_users_units_go_before_the_files_and_leave_nothing_assumed() {
    let text = grid("xllcorner 0\nyllcorner 0\ncellsize 0.001", 10.0);
    let spacing =
        |hints| Some(read_with(&text, "a.asc", hints)).filter(|map| map.assumptions.is_empty())?.spacing;
    assert_eq!(
        spacing(Hints { ground_unit: GroundUnit::Metres, ..Hints::default() }),
        Some(DVec2::splat(0.001))
    );
    assert_eq!(spacing(Hints { sample_spacing: 4.0, ..Hints::default() }), Some(DVec2::splat(4.0)));
    let hints =
        Hints { ground_unit: GroundUnit::Metres, height_unit: HeightUnit::Centimetres, ..Hints::default() };
    let map = open(&format!("{SAMPLES}/feet.asc"), &hints).unwrap();
    assert_eq!((map.unit, map.spacing, map.assumptions.len()), (Unit::Metres, Some(DVec2::splat(10.0)), 0));
    assert!((map.samples.at(0, 0) - 9.843).abs() < 0.001);
    assert!(assumes(&read(grid("cellsize 30", 2000.0), "a.asc"), "set height_unit"));
}

#[test]
fn every_dialect_of_a_prj_is_understood() {
    let second_dialect = r#"COMPOUNDCRS["a, b", PROJCRS["a", BASEGEOGCRS["c", ANGLEUNIT["degree", 0.01745]],
        CONVERSION["d", METHOD["Transverse Mercator"], PARAMETER["False northing", 0, LENGTHUNIT["metre", 1]]],
        CS[Cartesian, 2], AXIS["easting (X)", east, LENGTHUNIT["foot", 0.3048]]],
        VERTCRS["b", CS[vertical, 1], AXIS["depth (D)", down, LENGTHUNIT["metre", 1]]]]"#;
    let esri = r#"PROJCS["a",GEOGCS["c",UNIT["Degree",0.01745]],UNIT["Meter",1.0]],VERTCS["b",UNIT["Foot_US",0.3048006]]"#;
    for (prj, cell, first_height) in [
        (second_dialect, 3.048, -100.0),
        (esri, 10.0, 30.48),
        ("\u{feff}Projection STATEPLANE\r\nUnits FEET\r\nZunits METERS\r\n", 3.048, 100.0),
    ] {
        let map = with_prj(prj);
        assert!((map.spacing.unwrap().x - cell).abs() < 1e-4 && map.assumptions.is_empty(), "{prj}");
        assert!((map.samples.at(0, 0) * map.unit.in_metres().unwrap() - first_height).abs() < 1e-4, "{prj}");
    }
    let on_mars =
        with_prj(r#"GEOGCS["Mars",DATUM["d",SPHEROID["s",3396190,0]],UNIT["Degree",0.0174532925199433]]"#);
    assert!((on_mars.spacing.unwrap().y - 592_747.0).abs() < 1.0);
    for rubbish in ["", "PROJCS[", &"A[".repeat(100_000)] {
        assert!(assumes(&with_prj(rubbish), ".prj file beside it is not understood"));
    }
}

#[test]
fn points_in_any_order_and_punctuation_give_the_grid() {
    let points =
        || (0..12).map(|cell| (400_000.5 + 2.5 * f64::from(cell % 4), 5e6 - 2.5 * f64::from(cell / 4), cell));
    let text =
        |line: &dyn Fn(f64, f64, i32) -> String| points().map(|(x, y, z)| line(x, y, z)).collect::<String>();
    let plain = text(&|x, y, z| format!("{x} {y} {z}.25\n"));
    let clean = read(&plain, "a.xyz");
    assert_eq!(clean.samples.values, (0..12).map(|cell| cell as f32 + 0.25).collect::<Vec<_>>());
    assert_eq!(clean.spacing, Some(DVec2::splat(2.5)));
    for variant in [
        plain.lines().rev().collect::<Vec<_>>().join("\r\n"),
        format!("\u{feff}Survey of 2020\n\nX,Y,Z\n{},,\n", plain.replace(' ', ",")),
        plain.replace(' ', ", "),
        plain.replace(' ', ";").replace('.', ","),
        plain.replace(' ', "\t").replace('.', ","),
        format!("# id north east height\n{}", text(&|x, y, z| format!(" 7 {y} {x} {z}.25 \n"))),
        format!(
            "\"Easting (m)\",\"Northing (m)\",\"Z\",\"Class\"\n{}",
            text(&|x, y, z| format!("{x},{y},{z}.25,soil\n"))
        ),
        plain.repeat(2),
    ] {
        assert_eq!(read(&variant, "a.XYZ"), clean, "{variant}");
    }
    let holed = read(plain.replace("400003 4999997.5 5.25\n", ""), "a.xyz");
    assert!(holed.voids == 1 && (holed.samples.at(1, 1) - 5.25).abs() < 0.1);
    assert!(refusal(plain.replace("5.25", "five"), "a.xyz").contains("line 6"));
    assert!(refusal(format!("x y z\nn/a 5000000 1\n{plain}"), "a.xyz").contains("line 2"));
    assert!(refusal(format!("{plain}400003 5000000 9\n"), "a.xyz").contains("two heights"));
    let cloud: String =
        (0..500_u64).map(|n| format!("{}.{} {} 1\n", n * n % 97, n * 37 % 100, n * n * n % 89)).collect();
    assert!(refusal(cloud, "a.xyz").contains("gdal_grid"));

    let arc_second = |index: i32| f64::from(index) / 3600.0;
    let line = |cell: i32| {
        format!("{:.6} {:.6} {}\n", 7.0 + arc_second(cell % 900), 60.0 + arc_second(cell / 900), cell % 7)
    };
    let rounded = read((0..2700).map(line).collect::<String>(), "a.xyz");
    assert_eq!((rounded.samples.size().x, rounded.voids), (900, 0));
    assert!(rounded.spacing.unwrap().abs_diff_eq(DVec2::new(15.44, 30.89), 0.1));
}

#[test]
fn archives_give_what_is_in_them_with_its_sidecars() {
    let bytes = tile(|x, z| (x + z) as i16);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&bytes).unwrap();
    let gzip = gzip.finish().unwrap();
    assert!(read(&gzip, "N60E010.hgt.gz") == read(&bytes, "N60E010.hgt"));
    assert!(refusal(&gzip[..gzip.len() / 2], "N60E010.hgt.gz").contains("cut short"));
    assert!(assumes(&read(&bytes, "hill.hgt"), "set latitude"));

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (inner, sample) in
        [("d/FEET.ASC", "feet.asc"), ("d/FEET.PRJ", "feet.prj"), ("d/copy.xyz", "feet.prj")]
    {
        zip.start_file(inner, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&std::fs::read(format!("{SAMPLES}/{sample}")).unwrap()).unwrap();
    }
    assert_eq!(read(zip.finish().unwrap().into_inner(), "a.zip").unit, Unit::Feet);
    assert!(refusal("EHFA_HEADER_TAG", "a.img").contains("gdal_translate"));
}

fn rgb_png(pixel: impl Fn(u32, u32) -> [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 64, 64);
    encoder.set_color(png::ColorType::Rgb);
    let pixels: Vec<u8> = (0..64 * 64).flat_map(|cell| pixel(cell % 64, cell / 64)).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

#[test]
fn packed_colours_are_unpacked_and_other_pictures_stay_levels() {
    let code = |code: f32| <[u8; 3]>::try_from(&(code.round() as u32).to_be_bytes()[1..]).unwrap();
    for (lowest, rise) in [(3.0, 0.1), (1000.0, 31.7), (-4000.0, 120.0)] {
        let height = |x: u32, z: u32| lowest + rise * x as f32 + 0.3 * z as f32;
        for (name, png) in [
            ("Terrain-RGB", rgb_png(|x, z| code((height(x, z) + 10_000.0) * 10.0))),
            ("Terrarium", rgb_png(|x, z| code((height(x, z) + 32_768.0) * 256.0))),
        ] {
            let map = read(&png, "tile.png");
            assert!(
                assumes(&map, name) && map.unit == Unit::Metres && map.spacing.is_none(),
                "{name} {lowest}"
            );
            assert!(
                (0..64).all(|x| (map.samples.at(x as usize, 9) - height(x, 9)).abs() < 0.06),
                "{name} {lowest}"
            );
            let placed = read(&png, "tiles/12/2161/1189.png").spacing.unwrap();
            assert!((placed.x - 76.4).abs() < 0.2, "a tile at 60° is 4,890 m wide: {placed}");
            let hints = Hints { color_encoding: ColorEncoding::Gray, ..Hints::default() };
            assert_eq!(read_with(&png, "tile.png", hints).unit, Unit::Levels(255));
        }
    }
    assert!(read(rgb_png(|x, _| [100 + x as u8 / 2; 3]), "a.png").assumptions.is_empty());
    for png in [
        rgb_png(|x, _| [100 + x as u8 / 2, 0, 0]),
        rgb_png(|x, z| [100 + x as u8 / 2, 200 - x as u8, z as u8]),
    ] {
        let map = read(png, "a.png");
        assert!(
            map.unit == Unit::Levels(255) && map.samples.at(10, 0) == 105.0 && assumes(&map, "red channel")
        );
    }
}

#[test]
fn a_raw_files_sample_format_is_told_by_its_contents() {
    let shares = crate::land("resolution: (128, 128)", "").map(|height| height / 48.0 + 0.5).values;
    let bytes_of =
        |encode: &dyn Fn(f32) -> Vec<u8>| shares.iter().copied().flat_map(encode).collect::<Vec<u8>>();
    for (bytes, unit, full) in [
        (bytes_of(&|share| vec![(share * 255.0).round() as u8]), Unit::Levels(255), 255.0),
        (bytes_of(&|share| vec![(share * 255.0).round() as u8; 2]), Unit::Levels(65535), 65535.0),
        (bytes_of(&|share| ((share * 65535.0) as u16).to_le_bytes().into()), Unit::Levels(65535), 65535.0),
        (bytes_of(&|share| ((share * 30000.0) as u16).to_be_bytes().into()), Unit::Levels(65535), 30000.0),
        (bytes_of(&|share| share.to_le_bytes().into()), Unit::Metres, 1.0),
        (bytes_of(&|share| (share * 900.0).round().to_le_bytes().into()), Unit::Metres, 900.0),
        (bytes_of(&|share| (share * 900.0).to_be_bytes().into()), Unit::Metres, 900.0),
    ] {
        let half = &bytes[..bytes.len() / 2];
        for map in
            [read(&bytes, "a.raw"), read_with(half, "a.raw", Hints { raw_width: 128, ..Hints::default() })]
        {
            assert_eq!((map.unit, map.samples.size().x), (unit, 128), "{full}");
            assert!(
                map.samples
                    .values
                    .iter()
                    .zip(&shares)
                    .all(|(value, share)| (value / full - share).abs() < 0.003)
            );
            assert_eq!(assumes(&map, "raw_format"), unit != Unit::Levels(65535));
        }
        // Half of a square is a square again in another format.
        assert!(refusal(half, "a.raw").contains("raw_width"), "{full}");
    }
    let hints = Hints { raw_format: RawFormat::Bits8, ..Hints::default() };
    assert_eq!(read_with([0; 64], "a.raw", hints).samples.size().x, 8);
}

#[test]
fn a_height_range_stretches_floats_from_0_to_1_and_leaves_metres_alone() {
    let heights = |values: [f32; 4], layer: &str| {
        terrain_of(read(float_tiff(2, &values), "a.tif"), "resolution: (2, 2)", layer).values
    };
    assert_eq!(heights([0.0, 0.25, 0.5, 1.0], "height_range: (-20, 80)"), [-20.0, 5.0, 30.0, 80.0]);
    assert_eq!(heights([0.0, 0.25, 0.5, 1.0], ""), [0.0, 0.25, 0.5, 1.0]);
    assert_eq!(heights([0.0, 0.25, 0.5, 7.0], "height_range: (-20, 80)"), [0.0, 0.25, 0.5, 7.0]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]
    #[test]
    fn a_damaged_sample_is_refused_by_name_or_finite(
        file: prop::sample::Index,
        damage in prop::collection::vec((0..700_usize, any::<u8>()), 1..4),
    ) {
        let rows = rows_of(SAMPLES).unwrap();
        let name = &file.get(&rows)[0];
        let mut bytes = std::fs::read(format!("{SAMPLES}/{name}")).unwrap();
        for (place, byte) in damage {
            let place = place % bytes.len();
            bytes[place] = byte;
        }
        match Elevation::read(&bytes, name, &Hints::default()) {
            Ok(map) => prop_assert!(map.samples.values.iter().all(|height| height.is_finite())),
            // This is the message after a panic.
            Err(cause) => prop_assert_ne!(cause.0, "the file is damaged"),
        }
    }
}
