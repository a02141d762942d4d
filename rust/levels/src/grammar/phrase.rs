//! One alternative of a rule: text, with tags in braces.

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

/// `{source}`, `{variable = source}` or `{action: source}`, and then any number of `|filter`.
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

pub fn name(text: &str) -> Result<String, String> {
    let (text, is_part) = (text.trim(), |letter: char| !letter.is_whitespace() && !"{}|=:.".contains(letter));
    if text.is_empty() || !text.chars().all(is_part) {
        return Err(format!("\"{text}\" is no name; a name has no spaces and none of {{ }} | = : ."));
    }
    Ok(text.into())
}

fn tag(text: &str) -> Result<Tag, String> {
    let mut pieces = text.split('|');
    let mut rest = pieces.next().unwrap_or_default();
    let mut before = |mark| {
        let split = rest.split_once(mark);
        rest = split.map_or(rest, |(_, after)| after);
        split.map(|(before, _)| name(before)).transpose()
    };
    let (action, variable) = (before(':')?, before('=')?);
    let source = match rest.split_once("..").map(|ends| [ends.0, ends.1].map(|end| end.trim().parse::<i32>()))
    {
        None => Source::Name(name(rest)?),
        Some([Ok(least), Ok(most)]) if least <= most => Source::Number(least.into(), most.into()),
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
        parts.extend([Part::Text(text[..at].into()), Part::Tag(tag(inside)?)]);
        text = after;
    }
    parts.push(Part::Text(text.into()));
    Ok(parts)
}
