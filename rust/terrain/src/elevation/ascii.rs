//! ESRI's ASCII grid format: keywords with their numbers, and then the samples, with line breaks anywhere.

use std::collections::BTreeMap;

use glam::DVec2;
use karst_base::{TextError, decode_text};

use super::dataset::Dataset;
use super::placement::Placement;
use super::{ElevationError, check_size, parse_number, reject};

const KEYWORDS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];

pub fn is_grid(bytes: &[u8]) -> bool {
    let start = decode_text(&bytes[..bytes.len().min(256)]).to_lowercase();
    start.contains("ncols") && start.contains("nrows")
}

pub fn read(bytes: &[u8]) -> Result<Dataset, ElevationError> {
    let text = decode_text(bytes);
    let error_at =
        |word: &str, message: String| ElevationError(TextError::at(&text, word, message).to_string());
    let abbreviate = |word: &str| word.chars().take(24).collect::<String>();
    // Old editors end a file with Ctrl-Z.
    let mut words = text
        .split(|letter: char| letter.is_whitespace() || letter == '\u{1a}')
        .filter(|word| !word.is_empty())
        .peekable();
    let mut header = BTreeMap::new();
    while let Some(word) =
        words.next_if(|word| word.starts_with(char::is_alphabetic) && parse_number(word).is_none())
    {
        let keyword = word.to_lowercase().replace("centre", "center");
        let keyword = KEYWORDS
            .iter()
            .find(|known| **known == keyword || keyword == "nodata" && known.starts_with("nodata"));
        let keyword = keyword.ok_or_else(|| {
            error_at(word, format!("`{}` is none of {}", abbreviate(word), KEYWORDS.join(", ")))
        })?;
        header.insert(
            *keyword,
            words
                .next()
                .and_then(parse_number)
                .ok_or_else(|| error_at(word, format!("{keyword} needs a number")))?,
        );
    }
    let side = |keyword: &str| match header.get(keyword) {
        Some(&side) if side >= 0.0 && side.fract() == 0.0 => Ok(side as u64),
        _ => reject(format!("its header needs {keyword}, as a whole number")),
    };
    let size = check_size(side("ncols")?, side("nrows")?)?;
    let wanted = size.element_product();
    let mut values = Vec::new();
    if wanted > text.len().div_ceil(2) {
        return reject(format!("its header promises {wanted} samples, but the file is too short for them"));
    }
    for word in words {
        if values.len() == wanted {
            return Err(error_at(
                word,
                format!("there are more than the {wanted} samples that the header promises"),
            ));
        }
        values.push(
            parse_number(word)
                .ok_or_else(|| error_at(word, format!("`{}` is not a number", abbreviate(word))))?
                as f32,
        );
    }
    if values.len() < wanted {
        return reject(format!(
            "it has {} of the {wanted} samples that its header promises; it may be cut short",
            values.len()
        ));
    }
    let either = |first: &str, second: &str| header.get(first).or(header.get(second)).copied();
    let step = either("dx", "cellsize").zip(either("dy", "cellsize")).map(DVec2::from);
    let corner = DVec2::new(
        either("xllcorner", "xllcenter").unwrap_or(0.0),
        either("yllcorner", "yllcenter").unwrap_or(0.0),
    );
    let mut dataset = Dataset::new(size, values);
    // The format's default nodata value applies if the keyword is missing.
    dataset.band.nodata = Some(header.get("nodata_value").map_or(-9999.0, |&nodata| nodata as f32));
    dataset.placement = step.map(|step| {
        let far_corner = corner + step * size.as_dvec2();
        Placement { step, middle: (corner + far_corner) / 2.0, is_rotated: false }
    });
    Ok(dataset)
}
