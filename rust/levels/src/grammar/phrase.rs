//! Parses one alternative of a rule, which is text with tags in braces.

use crate::named::unknown_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filter {
    Article,
    Capital,
    Plural,
    Upper,
    Lower,
    Hidden,
}

const FILTERS: [(&str, Filter); 6] = [
    ("a", Filter::Article),
    ("capital", Filter::Capital),
    ("plural", Filter::Plural),
    ("upper", Filter::Upper),
    ("lower", Filter::Lower),
    ("hidden", Filter::Hidden),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Name(String),
    Number(i64, i64),
}

/// A tag is `{source}`, `{variable = source}` or `{action: source}`. Any number of `|filter` can follow the
/// source.
#[derive(Clone, Debug, PartialEq)]
pub struct Tag {
    pub action: Option<String>,
    pub variable: Option<String>,
    pub source: Source,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Tag(Tag),
}

impl Filter {
    /// `Article` and `Plural` follow regular English spelling.
    pub fn apply(self, text: String) -> String {
        let is_vowel = |letter: char| "aeiouAEIOU".contains(letter);
        match self {
            Self::Article => format!("{} {text}", if text.starts_with(is_vowel) { "an" } else { "a" }),
            Self::Capital => {
                text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
            }
            Self::Plural => match text.strip_suffix('y') {
                Some(stem) if !stem.ends_with(is_vowel) => format!("{stem}ies"),
                _ if ["s", "x", "z", "ch", "sh"].iter().any(|end| text.ends_with(end)) => text + "es",
                _ => text + "s",
            },
            Self::Upper => text.to_uppercase(),
            Self::Lower => text.to_lowercase(),
            Self::Hidden => String::new(),
        }
    }
}

pub fn parse_name(text: &str) -> Result<String, String> {
    let text = text.trim();
    let is_part = |letter: char| !letter.is_whitespace() && !"{}|=:.".contains(letter);
    if text.is_empty() || !text.chars().all(is_part) {
        return Err(format!("\"{text}\" is no name; a name has no spaces and none of {{ }} | = : ."));
    }
    Ok(text.into())
}

fn parse_tag(text: &str) -> Result<Tag, String> {
    let mut pieces = text.split('|');
    let mut rest = pieces.next().unwrap_or_default();
    let mut before = |mark| {
        let split = rest.split_once(mark);
        rest = split.map_or(rest, |(_, after)| after);
        split.map(|(before, _)| parse_name(before)).transpose()
    };
    let action = before(':')?;
    let variable = before('=')?;
    let source = match rest.split_once("..").map(|ends| [ends.0, ends.1].map(|end| end.trim().parse::<i32>()))
    {
        None => Source::Name(parse_name(rest)?),
        Some([Ok(min), Ok(max)]) if min <= max => Source::Number(min.into(), max.into()),
        Some(_) => return Err(format!("{{{text}}} needs two whole numbers, the lower first")),
    };
    let filter = |word: &str| {
        let found = FILTERS.iter().find(|(name, _)| *name == word.trim()).map(|(_, filter)| *filter);
        found.ok_or_else(|| unknown_name("filter", word.trim(), FILTERS.map(|(name, _)| name)))
    };
    Ok(Tag { action, variable, source, filters: pieces.map(filter).collect::<Result<_, _>>()? })
}

pub fn parse(mut text: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    while let Some(at) = text.find(['{', '}']) {
        let (brace, after) = text[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            parts.push(Part::Text(text[..=at].into()));
            text = after;
            continue;
        }
        let (inside, after) = after.split_once('}').filter(|_| brace == "{").ok_or_else(|| {
            format!("a `{brace}` has no partner; write `{brace}{brace}` for the brace itself")
        })?;
        parts.extend([Part::Text(text[..at].into()), Part::Tag(parse_tag(inside)?)]);
        text = after;
    }
    parts.push(Part::Text(text.into()));
    Ok(parts)
}
