use std::io::{Cursor, Write};
use std::sync::Arc;

use glam::USizeVec2;
use karst_terrain::Raster;
use karst_terrain::elevation::{ByteOrder, Elevation, ExportFormat, Hints, write};
use karst_terrain::layers::LayerKind;
use proptest::prelude::*;
use tiff::tags::Tag;

use crate::{described, fingerprint, generated, land, largest_gap, largest_step};

const GRID: &str =
    "ncols 3\nnrows 2\nxllcorner 500\nyllcorner 900\ncellsize 2.5\nNODATA_value -9999\n1.5 2 3\n4 5 -6.25\n";

pub fn read(bytes: impl AsRef<[u8]>, name: &str) -> Elevation {
    Elevation::read(bytes.as_ref(), name, &Hints::default()).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

pub fn refusal(bytes: impl AsRef<[u8]>, name: &str) -> String {
    Elevation::read(bytes.as_ref(), name, &Hints::default())
        .err()
        .unwrap_or_else(|| panic!("{name} was read"))
        .0
}

/// An SRTM tile with this height at each column and row.
pub fn tile(height: impl Fn(usize, usize) -> i16) -> Vec<u8> {
    (0..1201 * 1201).flat_map(|cell| height(cell % 1201, cell / 1201).to_be_bytes()).collect()
}

pub fn float_tiff(width: u32, values: &[f32]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    encoder
        .write_image::<tiff::encoder::colortype::Gray32Float>(width, values.len() as u32 / width, values)
        .unwrap();
    bytes.into_inner()
}

pub fn terrain_of(map: Elevation, terrain: &str, layer: &str) -> Raster {
    let mut settings = described(terrain, &format!("(kind: Elevation({layer}))"));
    let LayerKind::Elevation(layer) = &mut settings.layers[0].kind else { panic!() };
    layer.map.data = Some(Arc::new(map));
    generated(&settings).field().heights()
}

#[test]
fn every_public_file_matches_its_published_figures_and_is_refused_when_cut_short() {
    let folder = std::env::var("KARST_DATA").unwrap_or("../../../shared/data".into()) + "/elevation";
    let Ok(table) = std::fs::read_to_string(format!("{folder}/expected.tsv")) else {
        return assert!(std::env::var_os("CI").is_none(), "{folder} is missing; set KARST_DATA");
    };
    assert!(table.lines().count() > 10);
    for row in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let bytes = std::fs::read(format!("{folder}/{}", row[0])).unwrap();
        let Elevation { samples, voids, .. } = read(&bytes, &row[0].to_uppercase());
        let (size, (low, high)) = (samples.size(), samples.range());
        let found = [size.x as f32, size.y as f32, low, high, voids as f32, samples.at(10, 20)];
        for (found, wanted) in found.into_iter().zip(&row[1..]).filter(|(_, wanted)| **wanted != "void") {
            assert_eq!(found, wanted.parse::<f32>().unwrap(), "{}", row[0]);
        }
        for kept in [0, 7, bytes.len() / 2, bytes.len() * 9 / 10] {
            assert!(!refusal(&bytes[..kept], row[0]).is_empty());
        }
    }
}

#[test]
fn ordinary_variations_of_a_grid_load_the_same() {
    let clean = read(GRID, "a.asc");
    assert_eq!(
        (clean.samples.values.clone(), clean.spacing),
        (vec![1.5, 2.0, 3.0, 4.0, 5.0, -6.25], Some([2.5; 2].into()))
    );
    for text in [
        GRID.to_uppercase(),
        format!("\u{feff}{}", GRID.replace('\n', "\r\n")),
        GRID.replace(' ', "\t"),
        GRID.replace("corner", "center"),
        GRID.replace('.', ","),
        GRID.replace(" 3\n4 ", "\n3 4\n"),
        GRID.replace("NODATA_value -9999\n", ""),
        GRID.replace("cellsize 2.5", "dx 2.5\ndy 25e-1"),
    ] {
        assert_eq!(
            [read(&text, "A.ASC"), read(&text, "renamed.txt")],
            [clean.clone(), clean.clone()],
            "{text}"
        );
    }
    assert!(refusal(GRID.replace(" 5 ", " five "), "a.asc").contains("line 8"));
}

#[test]
fn a_tile_loads_renamed_or_zipped_and_a_degree_of_longitude_shrinks() {
    let bytes = tile(|x, _| x as i16);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["__MACOSX/._N60E010.hgt", "tiles/N60E010.HGT"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    let north = read(&bytes, "n60e010.hgt");
    assert!(
        read(zip.finish().unwrap().into_inner(), "download.zip") == north
            && read(&bytes, "my hill.dat").samples == north.samples
    );
    assert!(north.spacing.unwrap().abs_diff_eq([45.63, 92.66].into(), 0.01), "{:?}", north.spacing);
    // It rises by a metre from sample to sample, and so by 1 in 45.63 at any scale.
    for layer in ["", "scale_mode: TrueSize", "region: (0.2, 0.3, 0.05, 0.1)"] {
        let row = terrain_of(north.clone(), "cell_size: 3", layer).row(100).to_vec();
        assert!(row.windows(2).all(|pair| ((pair[1] - pair[0]) / 3.0 * 45.63 - 1.0).abs() < 0.02), "{layer}");
    }
}

#[test]
fn voids_of_any_marker_are_filled_smoothly() {
    let slope = |cell: usize| (cell % 60) as f32 + 0.5 * (cell / 60) as f32;
    let whole = Raster::new(USizeVec2::splat(60), (0..3600).map(slope).collect());
    for marker in [-32768.0, -9999.0, f32::NAN, -3.4e38, f32::INFINITY] {
        let is_void = |cell: usize| (15..40).contains(&(cell % 60)) && (20..45).contains(&(cell / 60));
        let values: Vec<f32> =
            (0..3600).map(|cell| if is_void(cell) { marker } else { slope(cell) }).collect();
        let map = read(float_tiff(60, &values), "a.tif");
        assert!(
            map.voids == 625 && largest_gap(&map.samples, &whole) < 1.0 && largest_step(&map.samples) < 1.3
        );
        assert_eq!(fingerprint(&map.samples.values), 10688101869114457068);
    }
    assert!(refusal(float_tiff(2, &[f32::NAN; 4]), "a.tif").contains("voids"));
}

#[test]
fn feet_and_rows_from_the_south_give_the_land_that_metres_from_the_north_do() {
    let land = |keys: &[u16], step: [f64; 2], height: fn(f32, f32) -> f32| {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
        let mut image = encoder.new_image::<tiff::encoder::colortype::Gray32Float>(30, 20).unwrap();
        let directory = [[1, 1, 0, keys.len() as u16 / 2]]
            .into_iter()
            .chain(keys.chunks(2).map(|key| [key[0], 0, 1, key[1]]));
        image
            .encoder()
            .write_tag(Tag::GeoKeyDirectoryTag, &directory.flatten().collect::<Vec<_>>()[..])
            .unwrap();
        image.encoder().write_tag(Tag::ModelPixelScaleTag, &[step[0], step[1], 0.0][..]).unwrap();
        image
            .write_data(
                &(0..600)
                    .map(|cell| height((cell % 30) as f32, (cell / 30) as f32) + 0.5)
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        terrain_of(
            read(bytes.into_inner(), "a.tif"),
            "resolution: (21, 21)",
            "scale_mode: TrueSize, region: (0.2, 0.2, 1, 0.5)",
        )
    };
    let (metres, feet) = (|x, z| x + z * z, |x, z| (x + z * z) / 0.3048);
    let wanted = land(&[1024, 1], [3.048; 2], metres);
    for found in [
        land(&[3076, 9003, 4099, 9003], [10.0; 2], feet),
        land(&[3076, 9002, 4096, 6360], [10.0; 2], feet),
        land(&[3072, 2227], [10.0; 2], feet),
        land(&[3076, 9003, 4096, 5703], [10.0; 2], metres),
        land(&[1024, 1], [3.048, -3.048], |x, z| x + (19.0 - z) * (19.0 - z)),
    ] {
        assert!(largest_gap(&found, &wanted) < 0.001 && wanted.range().1 > 50.0);
    }
}

#[test]
fn a_gentle_slope_of_whole_metres_has_no_terraces() {
    let map = read(tile(|x, _| x as i16 / 6), "N00E000.hgt");
    let heights = terrain_of(map, "cell_size: 20", "scale_mode: TrueSize");
    let wanted = 20.0 / 6.0 / 92.66;
    assert!(heights.row(9).windows(2).all(|pair| ((pair[1] - pair[0]) / wanted - 1.0).abs() < 0.3));
    assert_eq!(fingerprint(&heights.values), 16819904232521084210);
}

#[test]
fn a_16_bit_ramp_keeps_all_its_levels_in_either_byte_order() {
    let ramp = Raster::new(USizeVec2::splat(256), (0..=u16::MAX).map(f32::from).collect());
    let big_endian: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_be_bytes).collect();
    for (bytes, name) in [
        (write(&ramp, ExportFormat::Png).unwrap(), "a.png"),
        (write(&ramp, ExportFormat::R16).unwrap(), "a.r16"),
        (big_endian, "a.raw"),
    ] {
        assert!(
            largest_gap(
                &terrain_of(read(bytes, name), "resolution: (256, 256)", "height_range: (0, 65535)"),
                &ramp
            ) < 0.01,
            "{name}"
        );
    }
}

#[test]
fn export_and_import_give_the_same_heights() {
    let heights = land("", "");
    let (low, high) = heights.range();
    let (level, range) = ((high - low) / 65_535.0, format!("height_range: ({low}, {high})"));
    for (name, layer, tolerance) in [("a.exr", "", 0.0), ("a.png", "", level), ("a.r16", &range, level)] {
        let bytes = write(&heights, ExportFormat::of_path(name).unwrap()).unwrap();
        assert!(largest_gap(&terrain_of(read(bytes, name), "", layer), &heights) <= tolerance, "{name}");
    }
}

#[test]
fn what_is_ambiguous_or_too_large_is_refused_by_name() {
    assert!(refusal([0; 48], "a.raw").contains("raw_width"));
    let hints = Hints { raw_width: 3, raw_byte_order: ByteOrder::Big, ..Hints::default() };
    assert_eq!(
        Elevation::read(&[0, 1].repeat(6), "a.raw", &hints).unwrap().samples,
        Raster::filled(USizeVec2::new(3, 2), 1.0)
    );
    assert!(refusal(GRID.replace("ncols 3", "ncols 99999999999"), "a.asc").contains("limit"));
    let mut huge = Vec::new();
    drop(png::Encoder::new(&mut huge, 90_000, 90_000).write_header());
    assert!(refusal(huge, "a.png").contains("limit"));
}

proptest! {
    #[test]
    fn a_damaged_file_is_refused_or_finite(kind in 0..4_usize, damage in prop::collection::vec((0..600_usize, any::<u8>()), 1..4)) {
        let heights = land("resolution: (9, 9)", "");
        let mut bytes = match kind {
            0 => float_tiff(9, &heights.values),
            1 => GRID.into(),
            _ => write(&heights, [ExportFormat::Exr, ExportFormat::Png][kind - 2]).unwrap(),
        };
        for (place, byte) in damage {
            let place = place % bytes.len();
            bytes[place] = byte;
        }
        if let Ok(map) = Elevation::read(&bytes, "a", &Hints::default()) {
            prop_assert!(terrain_of(map, "resolution: (9, 9)", "").values.iter().all(|height| height.is_finite()));
        }
    }
}
