//! The text of a `.prj` file: well-known text in OGC's, ESRI's or the second dialect, or ArcInfo's older keywords.

use super::{Crs, Ground, Method, Projection, length_named};

/// Real ones nest about six deep.
const MAX_DEPTH: usize = 32;
const PROJECTED: [&str; 6] = ["PROJCS", "PROJCRS", "PROJECTEDCRS", "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const GEOGRAPHIC: [&str; 4] = ["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS"];
const VERTICAL: [&str; 4] = ["VERTCS", "VERT_CS", "VERTCRS", "VERTICALCRS"];
const UNITS: [&str; 3] = ["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// `KEYWORD[value, ..., CHILD[...], ...]`
#[derive(Default)]
struct Element {
    keyword: String,
    values: Vec<String>,
    children: Vec<Element>,
}

/// `None` if the text names no system that is understood.
pub fn read(text: &str) -> Option<Crs> {
    let Some(root) = parse(text).filter(|root| !root.children.is_empty()) else { return read_keywords(text) };
    let mut crs = Crs {
        ground: match root.find(&PROJECTED) {
            Some(system) => projected(system),
            None => root.find(&GEOGRAPHIC).map(|system| Ground::Geographic {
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

fn projected(system: &Element) -> Option<Ground> {
    let metres_per_unit = system.unit()?;
    let conversion = system.child(&["CONVERSION"]).unwrap_or(system);
    let method = conversion
        .child(&["PROJECTION", "METHOD"])
        .and_then(|method| method_named(&method.name(), &system.name()));
    let number = |names: &[&str]| conversion.parameter(names).and_then(Element::number);
    let northing_unit = conversion.parameter(&["falsenorthing"]).and_then(Element::unit);
    let projection = method.map(|method| Projection {
        method,
        scale_factor: number(&["scalefactor", "scalefactoratnaturalorigin"]).unwrap_or(1.0),
        standard_parallel: number(&["standardparallel1", "latitudeof1ststandardparallel"]).unwrap_or(0.0),
        false_northing: number(&["falsenorthing"]).unwrap_or(0.0) * northing_unit.unwrap_or(metres_per_unit),
    });
    Some(Ground::Projected { metres_per_unit, projection })
}

/// Both names are as [`plain_name`] gives them.
fn method_named(method: &str, system: &str) -> Option<Method> {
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
    let system = plain_name(system);
    ["pseudomercator", "webmercator", "popularvisualisation", "googlemaps"]
        .iter()
        .any(|name| system.contains(name))
}

/// The dialects differ in case, spaces and underscores.
fn plain_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Lines such as `Projection UTM`, `Units FEET` and `Zunits METERS`.
fn read_keywords(text: &str) -> Option<Crs> {
    let value = |keyword: &str| {
        let mut lines = text.lines().map(|line| line.split_whitespace());
        lines.find_map(|mut words| words.next()?.eq_ignore_ascii_case(keyword).then(|| words.next())?)
    };
    let ground = match (&*value("projection")?.to_lowercase(), &*value("units")?.to_lowercase()) {
        ("geographic", "dd") => Ground::DEGREES,
        ("geographic", "ds") => Ground::Geographic { degrees_per_unit: 1.0 / 3600.0 },
        ("mercator", _) => return None,
        (_, unit) => Ground::with_unit(None, length_named(unit)?),
    };
    Some(Crs { ground: Some(ground), height_unit: value("zunits").and_then(length_named), ..Crs::default() })
}

/// The root has the text's outermost elements as its children. `None` if its brackets do not match.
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
        self.values.first().map(|name| plain_name(name)).unwrap_or_default()
    }

    /// The number after its name.
    fn number(&self) -> Option<f64> {
        self.values.get(1)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| keywords.contains(&&*child.keyword))
    }

    /// At any depth.
    fn find(&self, keywords: &[&str]) -> Option<&Self> {
        self.child(keywords).or_else(|| self.children.iter().find_map(|child| child.find(keywords)))
    }

    fn parameter(&self, names: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| child.keyword == "PARAMETER" && names.contains(&&*child.name()))
    }

    /// In metres or radians. The second dialect may state it for each axis.
    fn unit(&self) -> Option<f64> {
        self.child(&UNITS)
            .or_else(|| self.child(&["AXIS"])?.child(&UNITS))?
            .number()
            .filter(|unit| *unit > 0.0)
    }
}
