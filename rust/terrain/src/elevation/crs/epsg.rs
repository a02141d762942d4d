//! Looking codes up in `epsg.tsv`, which `tools/epsg_table.py` writes.

use super::{Ground, Method, Projection};

const TABLE: &str = include_str!("epsg.tsv");

struct Entry {
    /// The metres or degrees in its unit. Negative for a depth.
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

pub fn projected(code: u16) -> Option<Ground> {
    find("projected", code)
        .map(|entry| Ground::Projected { metres_per_unit: entry.unit, projection: entry.projection })
}

/// A projection that is named apart from a coordinate system.
pub fn conversion(code: u16) -> Option<Projection> {
    find("conversion", code)?.projection
}

/// The degrees in a unit of a geographic system.
pub fn geographic(code: u16) -> Option<f64> {
    Some(find("geographic", code)?.unit)
}

/// The metres in a unit of a vertical system. Negative if it measures depth.
pub fn vertical(code: u16) -> Option<f64> {
    Some(find("vertical", code)?.unit)
}

/// In metres.
pub fn length(code: u16) -> Option<f64> {
    Some(find("length", code)?.unit)
}

/// In degrees.
pub fn angle(code: u16) -> Option<f64> {
    Some(find("angle", code)?.unit)
}
