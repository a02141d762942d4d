//! The Moving AI benchmark formats: `.3dmap` and the flat `.map`.

use glam::IVec3;
use karst_base::{TextError, decode_text};

use crate::{MAX_SIDE, Octree};

/// Reads either format; the first word tells which.
pub fn read_map(bytes: &[u8]) -> Result<Octree, TextError> {
    let text = decode_text(bytes);
    let file = MapText(&text);
    let first = text.split_whitespace().next().unwrap_or_default();
    let mut tree = match first.to_ascii_lowercase().as_str() {
        "voxel" => file.read_voxels(),
        "type" | "height" | "width" => file.read_flat(),
        _ => Err(file.error(first, "a map starts with `voxel X Y Z` (.3dmap) or `type octile` (.map)")),
    }?;
    tree.settle_capacity();
    Ok(tree)
}

#[derive(Clone, Copy)]
struct MapText<'a>(&'a str);

impl<'a> MapText<'a> {
    fn error(self, part: &str, message: impl Into<String>) -> TextError {
        TextError::at(self.0, part, message)
    }

    fn error_at_end(self, message: String) -> TextError {
        self.error(&self.0[self.0.trim_end().len()..], message)
    }

    fn lines(self) -> impl Iterator<Item = &'a str> {
        // Old editors end a file with Ctrl-Z.
        let blank = |letter: char| letter.is_whitespace() || letter == '\u{1a}';
        self.0.lines().map(move |line| line.trim_matches(blank)).filter(|line| !line.is_empty())
    }

    fn number(self, word: &str) -> Result<i32, TextError> {
        word.parse()
            .map_err(|_| self.error(word, format!("`{word:.40}` is not a whole number of a usable size")))
    }

    fn side(self, word: &str) -> Result<i32, TextError> {
        match self.number(word)? {
            side @ 1..=MAX_SIDE => Ok(side),
            side => {
                Err(self.error(word, format!("a side is {side} cells, but must be from 1 to {MAX_SIDE}")))
            }
        }
    }

    fn triple(self, line: &str, read: fn(Self, &str) -> Result<i32, TextError>) -> Result<IVec3, TextError> {
        let mut words = line.split_whitespace();
        match [words.next(), words.next(), words.next(), words.next()] {
            [Some(x), Some(y), Some(z), None] => {
                Ok(IVec3::new(read(self, x)?, read(self, y)?, read(self, z)?))
            }
            [.., Some(extra)] => Err(self.error(extra, "expected three numbers, but there are more")),
            _ => Err(self.error(line, "expected three numbers; is the file cut short?")),
        }
    }

    fn read_voxels(self) -> Result<Octree, TextError> {
        let mut lines = self.lines();
        let header = lines.next().unwrap_or_default();
        let size = self.triple(header.trim_start_matches(char::is_alphabetic), Self::side)?;
        let mut tree = Octree::new(size);
        for line in lines {
            let cell = self.triple(line, Self::number)?;
            if !tree.set_solid(cell, true) {
                return Err(self.error(line, format!("cell {cell} is outside the map, whose size is {size}")));
            }
        }
        Ok(tree)
    }

    fn read_flat_header(self, lines: &mut impl Iterator<Item = &'a str>) -> Result<IVec3, TextError> {
        let mut width = None;
        let mut height = None;
        for line in lines {
            let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, &line[line.len()..]));
            match key.to_ascii_lowercase().as_str() {
                "type" => {}
                "width" => width = Some(self.side(value.trim_start())?),
                "height" => height = Some(self.side(value.trim_start())?),
                "map" => {
                    let size = width.zip(height).map(|(width, height)| IVec3::new(width, 1, height));
                    return size
                        .ok_or_else(|| self.error(line, "`width` and `height` must come before `map`"));
                }
                _ => return Err(self.error(line, "expected `type`, `height`, `width` or `map`")),
            }
        }
        Err(self.error_at_end("the file ends before its `map` line".into()))
    }

    fn read_flat(self) -> Result<Octree, TextError> {
        let mut lines = self.lines();
        let size = self.read_flat_header(&mut lines)?;
        let mut tree = Octree::new(size);
        for z in 0..size.z {
            let cut_short = || self.error_at_end(format!("the file ends after {z} of its {} rows", size.z));
            let row = lines.next().ok_or_else(cut_short)?;
            let width = row.chars().count();
            if width != size.x as usize {
                return Err(
                    self.error(row, format!("this row has {width} cells, but the width is {}", size.x))
                );
            }
            for (x, (offset, letter)) in (0..).zip(row.char_indices()) {
                let solid = match letter {
                    '.' | 'G' | 'S' => false,
                    '@' | 'O' | 'T' | 'W' => true,
                    _ => {
                        let message = format!("`{letter}` is neither free (. G S) nor solid (@ O T W)");
                        return Err(self.error(&row[offset..], message));
                    }
                };
                tree.set_solid(IVec3::new(x, 0, z), solid);
            }
        }
        match lines.next() {
            Some(extra) => Err(self.error(extra, format!("there are more rows than the height, {}", size.z))),
            None => Ok(tree),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::octree::cells_between;

    fn solids(text: &str) -> Vec<[i32; 3]> {
        let tree = read_map(text.as_bytes()).unwrap();
        cells_between(IVec3::ZERO, tree.size() - 1)
            .filter(|&cell| tree.is_solid(cell))
            .map(Into::into)
            .collect()
    }

    #[test]
    fn a_flat_map_lies_on_x_and_z() {
        assert_eq!(solids("type octile\nheight 2\nwidth 3\nmap\n..@\nTG.\n"), [[2, 0, 0], [0, 0, 1]]);
    }

    #[test]
    fn untidy_files_load_like_clean_ones() {
        assert_eq!(solids("\u{feff}\r\nVoxel\t4 3  2 \r\n\r\n 3\t2\t1\r\n3 2 1\r\n\u{1a}"), [[3, 2, 1]]);
        assert_eq!(
            solids("\u{feff}type octile\r\nwidth\t2\r\nheight  1\r\n\r\nmap \r\n.@ \r\n\r\n"),
            [[1, 0, 0]]
        );
    }

    #[test]
    fn mistakes_name_their_line_and_cause() {
        for (text, line, cause) in [
            ("", 1, "starts with"),
            ("voxel 4 4", 1, "three numbers"),
            ("voxel 4 0 4", 1, "from 1 to"),
            ("voxel 4 4 999999999", 1, "from 1 to"),
            ("voxel 4 4 4\n1 1 1\n\n2 2", 4, "cut short"),
            ("voxel 4 4 4\n1 4 1", 2, "outside"),
            ("voxel 4 4 4\n1 x 1", 2, "`x`"),
            ("voxel 4 4 4\n1 1 1 1", 2, "more"),
            ("type octile\nheight 2", 2, "ends before"),
            ("type octile\nheight 2\nmap", 3, "`width`"),
            ("height 2\nwidth 2\nmap\n..\n", 4, "1 of its 2 rows"),
            ("height 2\nwidth 2\nmap\n..\n.", 5, "1 cells"),
            ("height 1\nwidth 2\nmap\n.é", 4, "`é`"),
            ("height 1\nwidth 2\nmap\n..\n..", 5, "more rows"),
        ] {
            let error = read_map(text.as_bytes()).err().unwrap();
            assert!(error.line == line && error.message.contains(cause), "{text:?}: {error}");
        }
    }
}
