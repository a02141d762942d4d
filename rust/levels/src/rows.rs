//! The rows of letters that templates are drawn in.

use glam::IVec2;
use karst_base::{RonText, TextError, Unparsed, check_range};

use crate::Grid;

/// A template in its file.
#[derive(Clone, Copy)]
pub struct Drawn<'a, 'b> {
    pub file: RonText<'a>,
    pub part: Unparsed<'a>,
    pub name: &'b str,
}

impl<'a> Drawn<'a, '_> {
    pub fn mistake(self, cause: impl std::fmt::Display) -> TextError {
        self.file.error_at(self.part, format!("in \"{}\", {cause}", self.name))
    }

    pub fn weight(self, weight: Option<f32>) -> Result<f32, TextError> {
        check_range("weight", weight.unwrap_or(1.0), 0.0..=1e6).map_err(|cause| self.mistake(cause))
    }

    /// `objection` says what is wrong with a letter at a place, and must object to all that are not ASCII.
    pub fn rows(
        self,
        rows: &[Unparsed<'a>],
        size: IVec2,
        objection: impl Fn(char, IVec2) -> Option<String>,
    ) -> Result<Grid<u8>, TextError> {
        if rows.len() != size.y as usize {
            return Err(self.mistake(format!("there are {} rows, but size asks for {}", rows.len(), size.y)));
        }
        let mut letters = Grid::filled(size, b'.');
        for (y, &part) in (0..).zip(rows) {
            let line: String = self.file.parse_part(part)?;
            let at_column = |x: i32, cause: String| {
                let mut error =
                    Self { part, ..self }.mistake(format!("row {}, column {}: {cause}", y + 1, x + 1));
                error.column += x as usize + 1;
                error
            };
            for (x, letter) in (0..size.x).zip(line.chars()) {
                if let Some(cause) = objection(letter, IVec2::new(x, y)) {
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

/// That of the rooms of a file.
pub fn read_size<'a>(
    file: RonText<'a>,
    part: Option<Unparsed<'a>>,
    default: IVec2,
) -> Result<IVec2, TextError> {
    let Some(part) = part else { return Ok(default) };
    let size: [i32; 2] = file.parse_part(part)?;
    let checked = size.iter().try_for_each(|&side| check_range("a side of size", side, 3..=63).map(drop));
    checked.map(|()| IVec2::from(size)).map_err(|cause| file.error_at(part, cause.0))
}
