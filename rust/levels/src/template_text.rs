//! The parts of the template formats that the generators share: rows of letters, sizes, weights and mirroring.

use glam::{BVec2, IVec2};
use karst_base::{RonText, SettingError, TextError, Unparsed, check_range};

use crate::grid::Grid2D;

/// Checks the weight of a template, a loot entry or an alternative. The default is 1.
pub fn check_weight(weight: Option<f32>) -> Result<f32, SettingError> {
    check_range("weight", weight.unwrap_or(1.0), 0.0..=1e6)
}

/// A room without a name is called by its number in the file.
pub fn room_name(name: Option<String>, number: usize) -> String {
    name.unwrap_or_else(|| format!("room {number}"))
}

/// Returns each combination of the allowed mirror axes, the unmirrored one first. They share `weight` equally,
/// so that mirroring does not make a template more common.
pub fn mirror_variants(allowed: BVec2, weight: f32) -> impl Iterator<Item = (BVec2, f32)> {
    let weight = weight / (1 << allowed.bitmask().count_ones()) as f32;
    [BVec2::FALSE, BVec2::new(true, false), BVec2::new(false, true), BVec2::TRUE]
        .into_iter()
        .filter(move |&axes| axes & allowed == axes)
        .map(move |axes| (axes, weight))
}

/// One template's place in its file, which lets an error name the template, the line and the column.
#[derive(Clone, Copy)]
pub struct TemplateText<'a, 'b> {
    pub file: RonText<'a>,
    pub part: Unparsed<'a>,
    pub name: &'b str,
}

impl<'a> TemplateText<'a, '_> {
    pub fn error(self, cause: impl std::fmt::Display) -> TextError {
        self.file.error_at(self.part, format!("in \"{}\", {cause}", self.name))
    }

    pub fn weight(self, weight: Option<f32>) -> Result<f32, TextError> {
        check_weight(weight).map_err(|cause| self.error(cause))
    }

    /// Parses the rows into a grid. `letter_error` says what is wrong with a letter at a position, if
    /// anything. It must reject every letter that is not ASCII.
    pub fn rows(
        self,
        rows: &[Unparsed<'a>],
        size: IVec2,
        letter_error: impl Fn(char, IVec2) -> Option<String>,
    ) -> Result<Grid2D<u8>, TextError> {
        if rows.len() != size.y as usize {
            return Err(self.error(format!("there are {} rows, but size asks for {}", rows.len(), size.y)));
        }
        let mut letters = Grid2D::filled(size, b'.');
        for (y, &part) in (0..).zip(rows) {
            let line: String = self.file.parse_part(part)?;
            let at_column = |x: i32, cause: String| {
                let mut error =
                    Self { part, ..self }.error(format!("row {}, column {}: {cause}", y + 1, x + 1));
                error.column += x as usize + 1;
                error
            };
            for (x, letter) in (0..size.x).zip(line.chars()) {
                if let Some(cause) = letter_error(letter, IVec2::new(x, y)) {
                    return Err(at_column(x, cause));
                }
                letters.set(IVec2::new(x, y), letter as u8);
            }
            let length = line.chars().count() as i32;
            if length != size.x {
                let cause = format!("the row has {length} tiles, but needs {}", size.x);
                return Err(at_column(length.min(size.x), cause));
            }
        }
        Ok(letters)
    }
}

/// Parses the size that all rooms of a file have.
pub fn parse_room_size<'a>(
    file: RonText<'a>,
    part: Option<Unparsed<'a>>,
    default: IVec2,
) -> Result<IVec2, TextError> {
    let Some(part) = part else { return Ok(default) };
    let size: [i32; 2] = file.parse_part(part)?;
    for side in size {
        check_range("a side of size", side, 3..=63).map_err(|cause| file.error_at(part, cause.0))?;
    }
    Ok(size.into())
}
