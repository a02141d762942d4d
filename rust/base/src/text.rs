//! Decoding text files in the encodings that editors save, and locating errors in them.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A mistake at a place in a text. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct TextError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl TextError {
    /// An error at the start of `part`, which is a slice of `text`.
    pub fn at(text: &str, part: &str, message: impl Into<String>) -> Self {
        let offset = (part.as_ptr() as usize).wrapping_sub(text.as_ptr() as usize);
        let before = text.get(..offset).unwrap_or_default();
        let line_start = before.rfind('\n').map_or(0, |index| index + 1);
        Self {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            message: message.into(),
        }
    }
}

/// Reads UTF-8 or UTF-16, or failing those Windows-1252, without the byte-order mark and with
/// every line ending in `\n`.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    // A byte-order mark overrides this choice. Released projects rely on it for files without one.
    let unmarked = match bytes {
        [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, ..) = unmarked.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_and_line_ending_reads_the_same() {
        let clean = "café “a”\nb\n";
        let utf16 = |unit: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(unit).collect();
        let files: [Vec<u8>; 7] = [
            "\u{feff}café “a”\r\nb\r\n".into(),
            "café “a”\rb\r".into(),
            b"caf\xe9 \x93a\x94\nb\n".into(),
            utf16(u16::to_le_bytes, "\u{feff}café “a”\r\nb\r\n"),
            utf16(u16::to_be_bytes, "\u{feff}café “a”\nb\n"),
            utf16(u16::to_le_bytes, clean),
            utf16(u16::to_be_bytes, clean),
        ];
        for file in files {
            assert_eq!(decode_text(&file), clean);
        }
    }

    #[test]
    fn columns_count_letters_not_bytes() {
        let text = "one\néé here";
        let error = TextError::at(text, &text[9..], "wrong");
        assert_eq!(error.to_string(), "line 2, column 4: wrong");
    }
}
