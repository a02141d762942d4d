//! XYZ files, which hold a grid as text. Each line has the easting, northing and height of one point, in any
//! order of points.

use glam::DVec2;
use karst_base::{TextError, decode_text};

use super::dataset::Dataset;
use super::placement::Placement;
use super::{ElevationError, check_size, file_name, parse_number, reject};

/// A title and column names fit into this many lines.
const MAX_HEADER_LINES: usize = 20;
/// Scattered points with rounded coordinates also lie on a grid, but fill far less of it than this.
const MIN_FILLED_SHARE: f64 = 0.02;
/// The accepted names of each of the three columns.
const COLUMN_NAMES: [&[&str]; 3] = [
    &["x", "e", "east", "easting", "lon", "long", "longitude"],
    &["y", "n", "north", "northing", "lat", "latitude"],
    &["z", "h", "height", "elev", "elevation", "alt", "altitude"],
];

struct Point {
    position: DVec2,
    height: f32,
}

/// Splits a line at semicolons, or else at commas that are not decimal commas, or else at spaces.
fn fields(line: &str) -> Vec<&str> {
    let spaced = || line.split_whitespace();
    let separator = if line.contains(';') {
        ';'
    } else if spaced().count() < 3 || spaced().any(|word| word.ends_with(',') || word.starts_with(',')) {
        ','
    } else {
        return spaced().map(|word| word.trim_matches('"')).collect();
    };
    line.split(separator).map(|field| field.trim().trim_matches('"')).collect()
}

fn count_numbers(line: &str) -> usize {
    fields(line).into_iter().filter_map(parse_number).count()
}

pub fn has_points(bytes: &[u8]) -> bool {
    let start = decode_text(&bytes[..bytes.len().min(4096)]).to_lowercase();
    // The rows of an ESRI grid would pass for points.
    !start.contains("ncols")
        && !start.contains("nrows")
        && start.lines().take(MAX_HEADER_LINES).any(|line| count_numbers(line) >= 3)
}

/// Returns the indices of the easting, the northing and the height, if the line names all three.
fn named_columns(line: &str) -> Option<[usize; 3]> {
    let line = line.to_lowercase();
    // A name may come with a comment mark before it, or a unit after it.
    let names: Vec<_> = line
        .split(if line.contains([',', ';', '\t']) { &[',', ';', '\t'][..] } else { &[' '] })
        .filter(|field| !field.trim_matches(['#', '/', ' ']).is_empty() && !field.starts_with(['(', '[']))
        .map(|field| field.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty()))
        .collect();
    let [x, y, z] = COLUMN_NAMES
        .map(|known| names.iter().position(|name| name.is_some_and(|name| known.contains(&name))));
    Some([x?, y?, z?])
}

fn read_points(text: &str) -> Result<Vec<Point>, TextError> {
    let is_blank =
        |line: &str| line.chars().all(|letter| letter.is_whitespace() || ",;\u{1a}".contains(letter));
    let mut lines = text.lines().filter(|line| !is_blank(line)).peekable();
    let mut named = None;
    for _ in 0..MAX_HEADER_LINES {
        // After the columns' names, a line with two numbers is a damaged point and must be reported.
        let least_numbers = if named.is_some() { 2 } else { 3 };
        let Some(header) = lines.next_if(|line| count_numbers(line) < least_numbers || line.starts_with('#'))
        else {
            break;
        };
        named = named_columns(header).or(named);
    }
    let columns = named.unwrap_or([0, 1, 2]);
    let point = |line: &str| {
        let fields = fields(line);
        let [x, y, z] = columns.map(|column| match fields.get(column) {
            // An empty height is a void.
            Some(&"") if column == columns[2] => Ok(f64::NAN),
            Some(field) => parse_number(field)
                .filter(|number| number.is_finite() || column == columns[2])
                .ok_or_else(|| {
                    TextError::at(
                        text,
                        field,
                        format!("`{}` is not a number", field.chars().take(24).collect::<String>()),
                    )
                }),
            None => Err(TextError::at(text, line, "a point needs an easting, a northing and a height")),
        });
        Ok(Point { position: DVec2::new(x?, y?), height: z? as f32 })
    };
    lines.filter(|line| !line.starts_with('#')).map(point).collect()
}

/// The evenly spaced coordinates along one axis.
struct Axis {
    first: f64,
    step: f64,
    count: f64,
}

impl Axis {
    fn from_coordinates(coordinates: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = coordinates.collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let first = sorted.first().copied().unwrap_or(0.0);
        let span = sorted.last().map_or(0.0, |last| last - first);
        // Smaller gaps are the rounding errors of one coordinate.
        let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > span * 1e-7);
        let smallest = gaps.clone().fold(f64::INFINITY, f64::min);
        // Printed coordinates are rounded, so the mean of the single steps is more exact than any one.
        let single_steps: Vec<f64> = gaps.clone().filter(|gap| *gap < 1.5 * smallest).collect();
        let mean = single_steps.iter().sum::<f64>() / single_steps.len() as f64;
        let steps: f64 = gaps.map(|gap| (gap / mean).round()).sum();
        Self { first, step: span / steps, count: steps + 1.0 }
    }

    /// Returns `None` for a coordinate that lies between two grid lines.
    fn index(&self, coordinate: f64) -> Option<usize> {
        let position = (coordinate - self.first) / self.step;
        ((position - position.round()).abs() < 0.2).then_some(position.round() as usize)
    }
}

pub fn read(bytes: &[u8], name: &str) -> Result<Dataset, ElevationError> {
    let points = read_points(&decode_text(bytes)).map_err(|cause| ElevationError(cause.to_string()))?;
    if points.is_empty() {
        return reject("it has no line with an easting, a northing and a height");
    }
    let scattered = || {
        ElevationError(format!(
            "its points do not lie on a grid, and scattered points are unsupported; make a grid with gdal_grid, PDAL or CloudCompare from \"{}\"",
            file_name(name)
        ))
    };
    let east = Axis::from_coordinates(points.iter().map(|point| point.position.x));
    let north = Axis::from_coordinates(points.iter().map(|point| point.position.y));
    if (points.len() as f64) < MIN_FILLED_SHARE * east.count * north.count {
        return Err(scattered());
    }
    let size = check_size(east.count as u64, north.count as u64)?;
    let mut values = vec![f32::NAN; size.element_product()];
    for Point { position, height } in points {
        let (column, row) = east.index(position.x).zip(north.index(position.y)).ok_or_else(scattered)?;
        let known = std::mem::replace(&mut values[(size.y - 1 - row) * size.x + column], height);
        if !known.is_nan() && known != height {
            return reject(format!(
                "it has two heights, {known} and {height}, at {}, {}",
                position.x, position.y
            ));
        }
    }
    let step = DVec2::new(east.step, north.step);
    let middle = DVec2::new(east.first, north.first) + step * (size - 1).as_dvec2() / 2.0;
    Ok(Dataset {
        placement: Some(Placement { step, middle, is_rotated: false }),
        ..Dataset::new(size, values)
    })
}
