//! The small files that GIS tools put beside an elevation file, to say what it cannot say itself.

use std::collections::BTreeMap;

use glam::DVec2;
use karst_base::decode_text;

use super::crs::wkt;
use super::dataset::Dataset;
use super::placement::Placement;
use super::{ElevationError, geotiff, parse_number};

pub const MAX_SIDECAR_BYTES: u64 = 64 << 20;

/// These replace the file's extension.
const REPLACING_EXTENSIONS: [&str; 6] = ["prj", "tfw", "tifw", "pgw", "pngw", "wld"];
/// These follow the file's extension.
const APPENDED_EXTENSIONS: [&str; 2] = ["aux.xml", "msk"];

/// Each sidecar's bytes, by its extension.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sidecars(pub BTreeMap<String, Vec<u8>>);

impl Sidecars {
    /// Collects the sidecars of the file at `path`. `read` gives `None` for a file that does not exist.
    pub fn beside<E>(
        path: &str,
        mut read: impl FnMut(&str) -> Option<Result<Vec<u8>, E>>,
    ) -> Result<Self, E> {
        let path = path.strip_suffix(".gz").unwrap_or(path);
        let (stem, own_extension) = path.rsplit_once('.').unwrap_or((path, ""));
        // `a.tfw` belongs to `a.tif`, and not to `a.png` beside it.
        let belongs = |extension: &&str| match *extension {
            "tfw" | "tifw" => own_extension.to_lowercase().starts_with("tif"),
            "pgw" | "pngw" => own_extension.eq_ignore_ascii_case("png"),
            _ => true,
        };
        let replacing = REPLACING_EXTENSIONS.into_iter().filter(belongs).map(|extension| (stem, extension));
        let mut found = BTreeMap::new();
        for (start, extension) in replacing.chain(APPENDED_EXTENSIONS.map(|extension| (path, extension))) {
            let spellings = [extension.into(), extension.to_uppercase()];
            if let Some(bytes) = spellings.iter().find_map(|extension| read(&format!("{start}.{extension}")))
            {
                found.insert(extension.into(), bytes?);
            }
        }
        Ok(Self(found))
    }

    /// As in GDAL, an `.aux.xml` overrides the file's own metadata, which overrides the other sidecars.
    pub(super) fn apply_to(&self, dataset: &mut Dataset) -> Result<(), ElevationError> {
        if dataset.levels.is_some_and(|levels| !levels.may_be_measured) {
            return Ok(());
        }
        for (extension, bytes) in &self.0 {
            let understood = match extension.as_str() {
                "msk" => Some(geotiff::apply_mask_file(dataset, bytes).map_err(|cause| {
                    ElevationError(format!("the .msk file beside it cannot be used: {cause}"))
                })?),
                "aux.xml" => apply_auxiliary_xml(dataset, &decode_text(bytes)),
                "prj" if dataset.crs.ground.is_none() => {
                    wkt::read(&decode_text(bytes)).map(|crs| dataset.crs = crs)
                }
                "prj" => Some(()),
                _ if dataset.placement.is_none() => apply_world_file(dataset, &decode_text(bytes)),
                _ => Some(()),
            };
            if understood.is_none() {
                dataset
                    .assumptions
                    .push(format!("the .{extension} file beside it is not understood, and is ignored"));
            }
        }
        Ok(())
    }
}

fn six_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Option<[f64; 6]> {
    words.map(|word| parse_number(word.trim())).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn apply_world_file(dataset: &mut Dataset, text: &str) -> Option<()> {
    let [xx, yx, xy, yy, east, north] = six_numbers(text.split_whitespace())?;
    let along_row = DVec2::new(xx, yx);
    let down_column = DVec2::new(xy, yy);
    // A world file gives the middle of the first sample.
    let corner = DVec2::new(east, north) - (along_row + down_column) / 2.0;
    dataset.placement = Some(Placement::from_affine(corner, along_row, down_column, dataset.samples.size()));
    Some(())
}

fn apply_auxiliary_xml(dataset: &mut Dataset, text: &str) -> Option<()> {
    fn child_text<'a>(parent: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
        parent.children().find(|child| child.has_tag_name(name))?.text().map(str::trim)
    }
    let document = roxmltree::Document::parse(text).ok()?;
    let root = document.root_element();
    if let Some(crs) = child_text(root, "SRS").and_then(wkt::read) {
        let own = dataset.crs;
        dataset.crs = crs;
        // ArcGIS repeats only the horizontal system here.
        if crs.height_unit.is_none() {
            dataset.crs.height_unit = own.height_unit;
            dataset.crs.is_depth = own.is_depth;
        }
    }
    if let Some(transform) = child_text(root, "GeoTransform") {
        let [east, xx, xy, north, yx, yy] = six_numbers(transform.split(','))?;
        let size = dataset.samples.size();
        dataset.placement = Some(Placement::from_affine(
            DVec2::new(east, north),
            DVec2::new(xx, yx),
            DVec2::new(xy, yy),
            size,
        ));
    }
    let is_first_band =
        |node: &roxmltree::Node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some("1");
    if let Some(stated) = root.children().find(is_first_band) {
        let number = |name| child_text(stated, name).and_then(parse_number);
        let band = &mut dataset.band;
        band.nodata = number("NoDataValue").map(|nodata| nodata as f32).or(band.nodata);
        band.scale = number("Scale").or(band.scale);
        band.offset = number("Offset").or(band.offset);
        band.unit = child_text(stated, "UnitType").map(String::from).or(band.unit.take());
    }
    Some(())
}
