//! Reading RON so that every mistake, of syntax or of meaning, has a line and a column.

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

use crate::TextError;

/// This limit keeps deeply nested text from overflowing a thread's stack.
const RECURSION_LIMIT: usize = 256;

/// A value left as text, which remembers where in the file it stands.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Unparsed<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Unparsed<'a> {
    pub fn text(self) -> &'a str {
        self.0.trim().get_ron()
    }
}

#[derive(Deserialize)]
struct Header<'a> {
    #[serde(borrow)]
    version: Option<Unparsed<'a>>,
}

/// A RON file's text.
#[derive(Clone, Copy)]
pub struct RonText<'a>(&'a str, Extensions);

impl<'a> RonText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.trim_start_matches('\u{feff}'), Extensions::IMPLICIT_SOME)
    }

    /// Reads a variant that holds a struct with one pair of brackets, not two.
    pub fn with_flat_variants(self) -> Self {
        Self(self.0, self.1 | Extensions::UNWRAP_VARIANT_NEWTYPES)
    }

    /// Returns the name before the file's first bracket, which says what kind of file it is.
    pub fn title(self) -> &'a str {
        let mut rest = skip_comments(self.0);
        while rest.starts_with('#') {
            rest = skip_comments(rest.split_once(']').map_or("", |(_, after)| after));
        }
        rest.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default()
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, TextError> {
        self.parse_slice(self.0)
    }

    pub fn parse_part<T: Deserialize<'a>>(self, part: Unparsed<'a>) -> Result<T, TextError> {
        self.parse_slice(part.text())
    }

    pub fn error_at(self, part: Unparsed<'a>, message: impl Into<String>) -> TextError {
        TextError::at(self.0, part.text(), message)
    }

    /// Refuses a file of another kind, and one whose version is missing or newer, before its fields can confuse.
    pub fn of_kind(self, title: &str, newest: u32) -> Result<Self, TextError> {
        let own = self.title();
        if own != title {
            return Err(TextError::at(self.0, own, format!("the file must begin with `{title}(`")));
        }
        let after_title = own.as_ptr() as usize - self.0.as_ptr() as usize + own.len();
        let missing = || TextError::at(self.0, own, format!("the field `version: {newest}` is missing"));
        self.check_version(
            self.parse_slice::<Header>(&self.0[after_title..])?.version.ok_or_else(missing)?,
            newest,
        )
        .map(|_| self)
    }

    /// Refuses a format version that this release does not know.
    pub fn check_version(self, version: Unparsed<'a>, newest: u32) -> Result<u32, TextError> {
        let number: u32 = self.parse_part(version)?;
        if (1..=newest).contains(&number) {
            return Ok(number);
        }
        let message =
            format!("format version {number} is unknown; the newest that this Karst reads is {newest}");
        Err(self.error_at(version, message))
    }

    fn parse_slice<T: Deserialize<'a>>(self, slice: &'a str) -> Result<T, TextError> {
        let options =
            ron::Options::default().with_default_extension(self.1).with_recursion_limit(RECURSION_LIMIT);
        options.from_str(slice).map_err(|cause| {
            let mut error = TextError::at(self.0, slice, cause.code.to_string());
            let place = cause.span.start;
            error.column = if place.line == 1 { error.column + place.col - 1 } else { place.col };
            error.line += place.line - 1;
            match cause.code {
                ron::Error::ExceededRecursionLimit => error.message = "the text is nested too deeply".into(),
                ron::Error::SuggestRawIdentifier(_) | ron::Error::ExpectedIdentifier => {
                    error.message = "expected a name here; fields are written as `name: value`, and a choice has no quotes".into();
                }
                ron::Error::ExpectedStructLike => {
                    error.message = "expected `(` here; a name that takes fields needs `()` even when none is given".into();
                }
                _ => {}
            }
            error
        })
    }
}

/// The text after any leading space and comments. RON's block comments nest.
pub(crate) fn skip_comments(text: &str) -> &str {
    let mut rest = text;
    let mut depth = 0_usize;
    loop {
        rest = rest.trim_start();
        let skipped = if rest.starts_with("/*") {
            depth += 1;
            2
        } else if depth > 0 && rest.starts_with("*/") {
            depth -= 1;
            2
        } else if depth == 0 && rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(letter) = rest.chars().next().filter(|_| depth > 0) {
            letter.len_utf8()
        } else {
            return rest;
        };
        rest = &rest[skipped..];
    }
}

/// Writes text that [`RonText`] reads back, with a line for each value down to `depth`.
pub fn write_ron(value: &impl Serialize, depth: usize, flat_variants: bool) -> Result<String, String> {
    let plain = RonText::new("");
    let RonText(_, extensions) = if flat_variants { plain.with_flat_variants() } else { plain };
    let layout = ron::ser::PrettyConfig::new().depth_limit(depth).new_line("\n");
    ron::Options::default()
        .with_default_extension(extensions)
        .to_string_pretty(value, layout)
        .map_err(|cause| cause.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    struct Outer<'a> {
        #[serde(borrow)]
        inner: Unparsed<'a>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Inner {
        width: u32,
    }

    fn read(text: &str) -> Result<Inner, TextError> {
        let file = RonText::new(text);
        file.parse_part(file.parse::<Outer>()?.inner)
    }

    #[test]
    fn a_byte_order_mark_and_crlf_are_fine() {
        assert_eq!(read("\u{feff}(\r\n inner: (width: 3), // wide\r\n)\r\n"), Ok(Inner { width: 3 }));
    }

    #[test]
    fn an_unknown_field_is_placed_in_the_whole_file_and_lists_the_known_ones() {
        let error = read("(\n  inner: /* note */ (wdth: 3),\n)").unwrap_err();
        assert_eq!((error.line, error.column), (2, 22));
        assert!(error.message.contains("wdth") && error.message.contains("width"), "{error}");
    }

    #[test]
    fn the_title_is_found_behind_nested_comments_and_attributes() {
        for start in ["/* a /* é */ Old( */", "// /*\n/**/ /* // */", "#![enable(implicit_some)] /*/**/*/\n"]
        {
            let text = format!("{start} Loot(version: 1)");
            assert!(RonText::new(&text).of_kind("Loot", 1).is_ok(), "{text}");
        }
        assert_eq!(RonText::new("/* /* */ Loot(version: 1)").title(), "");
    }

    #[test]
    fn deep_nesting_is_an_error() {
        for opening in ["[", "(a: ", "A("] {
            assert!(read(&format!("(inner: {}", opening.repeat(100_000))).is_err());
        }
    }
}
