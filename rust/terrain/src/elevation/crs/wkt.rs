//! Parses a `.prj` file. It holds well-known text (WKT) in OGC's, ESRI's or the WKT2 dialect, or ArcInfo's
//! older keywords.

use super::{Crs, HorizontalCrs, Method, Projection, parse_length_unit};

/// Real files nest about six deep.
const MAX_DEPTH: usize = 32;
const PROJECTED: [&str; 6] = ["PROJCS", "PROJCRS", "PROJECTEDCRS", "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const GEOGRAPHIC: [&str; 4] = ["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS"];
const VERTICAL: [&str; 4] = ["VERTCS", "VERT_CS", "VERTCRS", "VERTICALCRS"];
const UNITS: [&str; 3] = ["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// An element has the form `KEYWORD[value, ..., CHILD[...], ...]`.
#[derive(Default)]
struct Element {
    keyword: String,
    values: Vec<String>,
    children: Vec<Element>,
}

/// Returns `None` if the text names no coordinate system that Karst understands.
pub fn read(text: &str) -> Option<Crs> {
    let Some(root) = parse(text).filter(|root| !root.children.is_empty()) else { return read_keywords(text) };
    let mut crs = Crs {
        ground: match root.find(&PROJECTED) {
            Some(system) => projected(system),
            None => root.find(&GEOGRAPHIC).map(|system| HorizontalCrs::Geographic {
                degrees_per_unit: system.unit().map_or(1.0, f64::to_degrees),
            }),
        },
        ..Crs::default()
    };
    crs.set_radius(root.find(&["SPHEROID", "ELLIPSOID"]).and_then(Element::number));
    if let Some(system) = root.find(&VERTICAL) {
        let axis = system.child(&["AXIS"]).and_then(|axis| axis.values.get(1));
        crs.height_unit = system.unit();
        crs.is_depth = axis.is_some_and(|direction| direction.eq_ignore_ascii_case("down"))
            || system.parameter(&["direction"]).and_then(Element::number) == Some(-1.0);
    }
    Some(crs).filter(|crs| *crs != Crs::default())
}

fn projected(system: &Element) -> Option<HorizontalCrs> {
    let metres_per_unit = system.unit()?;
    let conversion = system.child(&["CONVERSION"]).unwrap_or(system);
    let method = conversion
        .child(&["PROJECTION", "METHOD"])
        .and_then(|method| parse_method(&method.name(), &system.name()));
    let number = |names: &[&str]| conversion.parameter(names).and_then(Element::number);
    let northing_unit = conversion.parameter(&["falsenorthing"]).and_then(Element::unit);
    let projection = method.map(|method| Projection {
        method,
        scale_factor: number(&["scalefactor", "scalefactoratnaturalorigin"]).unwrap_or(1.0),
        standard_parallel: number(&["standardparallel1", "latitudeof1ststandardparallel"]).unwrap_or(0.0),
        false_northing: number(&["falsenorthing"]).unwrap_or(0.0) * northing_unit.unwrap_or(metres_per_unit),
    });
    Some(HorizontalCrs::Projected { metres_per_unit, projection })
}

/// Both names must have passed through [`normalize_name`].
fn parse_method(method: &str, system: &str) -> Option<Method> {
    let is_any = |names: &[&str]| names.iter().any(|name| method.contains(name));
    if method.starts_with("mercator") || is_any(&["pseudomercator"]) {
        let is_spherical = is_any(&["spher", "pseudo"]) || is_web_mercator(system);
        Some(if is_spherical { Method::WebMercator } else { Method::Mercator })
    } else if is_any(&["equirectangular", "equidistantcylindrical", "platecarree"]) {
        Some(Method::Equidistant)
    } else {
        is_any(&["cylindricalequalarea", "behrmann"]).then_some(Method::EqualArea)
    }
}

/// Older files describe Web Mercator as the plain one, and tell it apart by the system's name alone.
pub fn is_web_mercator(system: &str) -> bool {
    let system = normalize_name(system);
    ["pseudomercator", "webmercator", "popularvisualisation", "googlemaps"]
        .iter()
        .any(|name| system.contains(name))
}

/// The dialects differ in case, spaces and underscores.
fn normalize_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Reads ArcInfo's lines, such as `Projection UTM`, `Units FEET` and `Zunits METERS`.
fn read_keywords(text: &str) -> Option<Crs> {
    let value = |keyword: &str| {
        let mut lines = text.lines().map(|line| line.split_whitespace());
        lines.find_map(|mut words| words.next()?.eq_ignore_ascii_case(keyword).then(|| words.next())?)
    };
    let ground = match (&*value("projection")?.to_lowercase(), &*value("units")?.to_lowercase()) {
        ("geographic", "dd") => HorizontalCrs::DEGREES,
        ("geographic", "ds") => HorizontalCrs::Geographic { degrees_per_unit: 1.0 / 3600.0 },
        ("mercator", _) => return None,
        (_, unit) => HorizontalCrs::with_unit(None, parse_length_unit(unit)?),
    };
    Some(Crs {
        ground: Some(ground),
        height_unit: value("zunits").and_then(parse_length_unit),
        ..Crs::default()
    })
}

/// Returns a root whose children are the text's outermost elements, or `None` if the brackets do not match.
fn parse(text: &str) -> Option<Element> {
    let mut open = vec![Element::default()];
    let mut word = String::new();
    let mut is_quoted = false;
    for letter in text.chars() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => word.push(letter),
            '[' | '(' if open.len() < MAX_DEPTH => {
                open.push(Element {
                    keyword: std::mem::take(&mut word).to_uppercase(),
                    ..Element::default()
                });
            }
            ',' | ']' | ')' => {
                if !word.is_empty() {
                    open.last_mut()?.values.push(std::mem::take(&mut word));
                }
                if letter != ',' {
                    let closed = open.pop()?;
                    open.last_mut()?.children.push(closed);
                }
            }
            _ if letter.is_whitespace() => {}
            _ => word.push(letter),
        }
    }
    open.pop().filter(|_| open.is_empty())
}

impl Element {
    fn name(&self) -> String {
        self.values.first().map(|name| normalize_name(name)).unwrap_or_default()
    }

    /// Returns the number that follows the element's name.
    fn number(&self) -> Option<f64> {
        self.values.get(1)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| keywords.contains(&&*child.keyword))
    }

    /// Searches the descendants at any depth.
    fn find(&self, keywords: &[&str]) -> Option<&Self> {
        self.child(keywords).or_else(|| self.children.iter().find_map(|child| child.find(keywords)))
    }

    fn parameter(&self, names: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| child.keyword == "PARAMETER" && names.contains(&&*child.name()))
    }

    /// Returns the size of the unit in metres or radians. WKT2 may state it on each axis instead.
    fn unit(&self) -> Option<f64> {
        self.child(&UNITS)
            .or_else(|| self.child(&["AXIS"])?.child(&UNITS))?
            .number()
            .filter(|unit| *unit > 0.0)
    }
}
