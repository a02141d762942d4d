//! Looks up EPSG codes in `epsg.tsv`, which `tools/epsg_table.py` writes.

use super::{HorizontalCrs, Method, Projection};

const TABLE: &str = include_str!("epsg.tsv");

struct Entry {
    /// The size of the entry's unit, in metres or degrees. It is negative for a depth.
    unit: f64,
    projection: Option<Projection>,
}

fn find(kind: &str, code: u16) -> Option<Entry> {
    let holds_code = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().is_ok_and(|first: u16| first <= code)
            && last.parse().is_ok_and(|last: u16| code <= last)
    };
    let mut rows = TABLE.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let row = rows.find(|row| row[0] == kind && row[1].split(' ').any(holds_code))?;
    let number = |column: usize| row.get(column)?.parse().ok();
    let projection = || {
        let method = match *row.get(3)? {
            "mercator" => Method::Mercator,
            "web_mercator" => Method::WebMercator,
            "equidistant" => Method::Equidistant,
            _ => Method::EqualArea,
        };
        Some(Projection {
            method,
            scale_factor: number(4)?,
            standard_parallel: number(5)?,
            false_northing: number(6)?,
        })
    };
    Some(Entry { unit: number(2)?, projection: projection() })
}

pub fn projected(code: u16) -> Option<HorizontalCrs> {
    find("projected", code)
        .map(|entry| HorizontalCrs::Projected { metres_per_unit: entry.unit, projection: entry.projection })
}

/// Looks up a projection that is named separately from a coordinate system.
pub fn conversion(code: u16) -> Option<Projection> {
    find("conversion", code)?.projection
}

/// Returns the size of a geographic system's unit, in degrees.
pub fn geographic(code: u16) -> Option<f64> {
    Some(find("geographic", code)?.unit)
}

/// Returns the size of a vertical system's unit, in metres. It is negative if the system measures depth.
pub fn vertical(code: u16) -> Option<f64> {
    Some(find("vertical", code)?.unit)
}

/// Returns the size of a unit of length, in metres.
pub fn length(code: u16) -> Option<f64> {
    Some(find("length", code)?.unit)
}

/// Returns the size of a unit of angle, in degrees.
pub fn angle(code: u16) -> Option<f64> {
    Some(find("angle", code)?.unit)
}
