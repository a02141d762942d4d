//! The tags that say where a TIFF lies and what its values mean.

use glam::DVec2;
use tiff::tags::Tag;

use super::TiffDecoder;
use crate::elevation::crs::{Crs, HorizontalCrs, Method, Projection, epsg, wkt};
use crate::elevation::dataset::{Band, Dataset};
use crate::elevation::parse_number;
use crate::elevation::placement::Placement;

const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// The GeoTIFF keys that matter here.
#[derive(Clone, Copy)]
enum Key {
    ModelType = 1024,
    GeographicSystem = 2048,
    AngularUnit = 2054,
    SemiMajorAxis = 2057,
    ProjectedSystem = 3072,
    Conversion = 3074,
    ProjectionMethod = 3075,
    LinearUnit = 3076,
    LinearUnitSize = 3077,
    StandardParallel = 3078,
    FalseNorthing = 3083,
    ScaleFactor = 3092,
    VerticalSystem = 4096,
    VerticalUnit = 4099,
}

const GEOGRAPHIC_MODEL: u16 = 2;

struct Keys {
    /// After a header, each key is its id, the tag that holds its value or 0, a count, and the value or its index.
    directory: Vec<u16>,
    numbers: Vec<f64>,
    citations: String,
}

/// Sets every field of `dataset` except its samples and its band.
pub fn read(file: &mut TiffDecoder, dataset: &mut Dataset) {
    let size = dataset.samples.size();
    let keys = Keys {
        directory: file.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default(),
        numbers: numbers(file, Tag::GeoDoubleParamsTag),
        citations: file.get_tag_ascii_string(Tag::GeoAsciiParamsTag).unwrap_or_default(),
    };
    dataset.crs = keys.crs();

    let scale = numbers(file, Tag::ModelPixelScaleTag);
    let tiepoints = numbers(file, Tag::ModelTiepointTag);
    dataset.placement = match (&scale[..], &tiepoints[..], &numbers(file, Tag::ModelTransformationTag)[..]) {
        (&[x, y, ..], &[column, row, _, east, north, ..], _) => Some(Placement::from_corner(
            DVec2::new(east - column * x, north + row * y),
            DVec2::new(x, y),
            size,
        )),
        (&[x, y, ..], _, _) => Some(Placement::from_corner(DVec2::ZERO, DVec2::new(x, y), size)),
        (_, _, &[xx, xy, _, east, yx, yy, _, north, ..]) => Some(Placement::from_affine(
            DVec2::new(east, north),
            DVec2::new(xx, yx),
            DVec2::new(xy, yy),
            size,
        )),
        _ => None,
    };
    if dataset.placement.is_none() && !tiepoints.is_empty() {
        let assumption = "it is placed by control points, so its size on the ground is unknown; run gdalwarp, or set sample_spacing";
        dataset.assumptions.push(assumption.into());
    }
    // The tags' third axis counts only in a file with a vertical system. Others have arbitrary numbers there.
    if let (&[_, _, scale], &[_, _, value, _, _, height]) = (&scale[..], &tiepoints[..])
        && keys.code(Key::VerticalSystem).is_some()
        && scale != 0.0
        && dataset.band.scale.or(dataset.band.offset).is_none()
    {
        dataset.band.scale = Some(scale);
        dataset.band.offset = Some(height - value * scale);
    }
}

fn numbers(file: &mut TiffDecoder, tag: Tag) -> Vec<f64> {
    // The `tiff` crate returns a list of one number as a plain number.
    file.get_tag_f64_vec(tag)
        .or_else(|_| file.get_tag_f64(tag).map(|number| vec![number]))
        .unwrap_or_default()
}

pub fn band(file: &mut TiffDecoder) -> Band {
    let nodata = file.get_tag_ascii_string(Tag::GdalNodata).unwrap_or_default();
    let metadata = file.get_tag_ascii_string(GDAL_METADATA).unwrap_or_default();
    let metadata = roxmltree::Document::parse(&metadata).ok();
    let item = |role: &str| {
        let mut items = metadata.as_ref()?.descendants();
        items
            .find(|item| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0"))?
            .text()
    };
    Band {
        nodata: parse_number(nodata.trim_matches([' ', '\0'])).map(|nodata| nodata as f32),
        scale: item("scale").and_then(|text| parse_number(text.trim())),
        offset: item("offset").and_then(|text| parse_number(text.trim())),
        unit: item("unittype").map(String::from),
    }
}

impl Keys {
    fn entry(&self, key: Key, holder: u16) -> Option<u16> {
        let mut entries = self.directory.chunks_exact(4).skip(1);
        entries.find(|entry| entry[0] == key as u16 && entry[1] == holder).map(|entry| entry[3])
    }

    fn code(&self, key: Key) -> Option<u16> {
        self.entry(key, 0)
    }

    fn number(&self, key: Key) -> Option<f64> {
        self.numbers.get(usize::from(self.entry(key, Tag::GeoDoubleParamsTag.to_u16())?)).copied()
    }

    fn crs(&self) -> Crs {
        // ArcGIS describes a system that has no code in a citation.
        let cited = self.citations.split('|').find_map(|citation| citation.strip_prefix("ESRI PE String = "));
        let cited = cited.and_then(wkt::read).unwrap_or_default();
        let vertical = self.code(Key::VerticalSystem).and_then(epsg::vertical);
        let unit = self.code(Key::VerticalUnit).and_then(epsg::length);
        let mut crs = Crs {
            ground: self.ground(cited.ground),
            height_unit: unit.or(vertical.map(f64::abs)).or(cited.height_unit),
            is_depth: vertical.map_or(cited.is_depth, |unit| unit < 0.0),
            radius: None,
        };
        crs.set_radius(self.number(Key::SemiMajorAxis).or(cited.radius));
        crs
    }

    fn ground(&self, cited: Option<HorizontalCrs>) -> Option<HorizontalCrs> {
        let is_geographic = match self.code(Key::ModelType) {
            Some(model) => model == GEOGRAPHIC_MODEL,
            None => self.code(Key::GeographicSystem).is_some() && self.code(Key::ProjectedSystem).is_none(),
        };
        if is_geographic {
            let of_system = || epsg::geographic(self.code(Key::GeographicSystem)?);
            let degrees = self.code(Key::AngularUnit).and_then(epsg::angle).or_else(of_system);
            return Some(HorizontalCrs::Geographic { degrees_per_unit: degrees.unwrap_or(1.0) });
        }
        let system = self.code(Key::ProjectedSystem).and_then(epsg::projected).or(cited);
        let unit = self.code(Key::LinearUnit).and_then(epsg::length).or(self.number(Key::LinearUnitSize));
        match (system, unit) {
            (Some(_), Some(unit)) => Some(HorizontalCrs::with_unit(system, unit)),
            (Some(_), None) => system,
            (None, unit) => {
                let projection = self.projection(unit.unwrap_or(1.0));
                let metres_per_unit = unit.or(projection.map(|_| 1.0))?;
                Some(HorizontalCrs::Projected { metres_per_unit, projection })
            }
        }
    }

    /// Reads the projection of a coordinate system that has no EPSG code.
    fn projection(&self, metres_per_unit: f64) -> Option<Projection> {
        let method = match self.code(Key::ProjectionMethod) {
            Some(7) if wkt::is_web_mercator(&self.citations) => Method::WebMercator,
            Some(7) => Method::Mercator,
            Some(17) => Method::Equidistant,
            Some(28) => Method::EqualArea,
            _ => return epsg::conversion(self.code(Key::Conversion)?),
        };
        Some(Projection {
            method,
            scale_factor: self.number(Key::ScaleFactor).unwrap_or(1.0),
            standard_parallel: self.number(Key::StandardParallel).unwrap_or(0.0),
            false_northing: self.number(Key::FalseNorthing).unwrap_or(0.0) * metres_per_unit,
        })
    }
}
