//! Holds RON as it is written, comments and all, so that editing one part loses nothing of the rest.

use karst_base::{RonText, TextError};

const WIDTH: usize = 110;
const MAX_NESTING: usize = 128;
/// A new field goes among those that are there in this order. Fields that are not listed go last.
const ORDER: [&str; 14] = [
    "version",
    "parameters",
    "blackboard",
    "starting_values",
    "root",
    "name",
    "kind",
    "state",
    "state_name",
    "weight",
    "scores",
    "decorators",
    "services",
    "children",
];
/// These lists and maps have a line for each entry, so that a change to one is a change of one line.
const ALWAYS_OPEN: [&str; 4] = ["blackboard", "starting_values", "tests", "children"];

/// A word, number or string, or a bracket with what it holds, or a word before a bracket.
#[derive(Clone, Debug, Default)]
pub struct RonTerm {
    pub word: String,
    bracket: Option<char>,
    pub items: Vec<RonItem>,
    /// These comments come just before the closing bracket.
    last_comments: Vec<String>,
    /// Its first byte and the one after its last, in the text that it was read from.
    pub span: [usize; 2],
}

#[derive(Clone, Debug, Default)]
pub struct RonItem {
    pub label: Option<String>,
    pub term: RonTerm,
    above: Vec<String>,
    beside: Option<String>,
}

impl From<RonTerm> for RonItem {
    fn from(term: RonTerm) -> Self {
        Self { term, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RonStep {
    Label(String),
    Index(usize),
}

pub fn quoted(text: &str) -> String {
    karst_base::write_ron(&text, 0, false).unwrap_or_default()
}

pub fn unquoted(word: &str) -> Option<String> {
    RonText::new(word).parse().ok()
}

impl RonTerm {
    /// Reads text that Karst itself wrote, and which therefore has no mistakes.
    pub fn of(text: &str) -> Self {
        Self::read_all(text).ok().and_then(|mut all| all.items.pop()).unwrap_or_default().term
    }

    /// Reads all the values of a text, as the items of one term.
    pub fn read_all(text: &str) -> Result<Self, TextError> {
        let mut all = Self::default();
        RonScanner { text, rest: text }.items(&mut all, None, 0)?;
        Ok(all)
    }

    pub fn write_all(&self) -> String {
        let mut text = String::new();
        self.write_items(&mut text, 0, if self.items.len() > 1 { "," } else { "" });
        text
    }

    pub fn is_list(&self) -> bool {
        self.bracket == Some('[')
    }

    fn position(&self, step: &RonStep) -> Option<usize> {
        match step {
            RonStep::Label(label) => self.items.iter().position(|item| item.label.as_ref() == Some(label)),
            RonStep::Index(index) => (*index < self.items.len()).then_some(*index),
        }
    }

    pub fn get(&self, label: &str) -> Option<&Self> {
        self.at(&[RonStep::Label(label.into())])
    }

    pub fn at(&self, steps: &[RonStep]) -> Option<&Self> {
        steps.iter().try_fold(self, |term, step| Some(&term.items[term.position(step)?].term))
    }

    pub fn at_mut(&mut self, steps: &[RonStep]) -> Option<&mut Self> {
        steps.iter().try_fold(self, |term, step| term.position(step).map(|index| &mut term.items[index].term))
    }

    /// Sets a value, and makes the lists and maps on the way to it if they are not there.
    pub fn put(&mut self, steps: &[RonStep], value: Self) {
        let Some((step, rest)) = steps.split_first() else { return *self = value };
        let index = self.position(step).unwrap_or_else(|| {
            let rank = |label: Option<&str>| {
                ORDER.iter().position(|known| Some(*known) == label).unwrap_or(ORDER.len())
            };
            let label = if let RonStep::Label(label) = step { Some(label.clone()) } else { None };
            let index = self
                .items
                .iter()
                .position(|item| rank(item.label.as_deref()) > rank(label.as_deref()))
                .unwrap_or(self.items.len());
            self.bracket.get_or_insert(
                label.as_ref().map_or('[', |label| if label.starts_with('"') { '{' } else { '(' }),
            );
            self.items.insert(index, RonItem { label, ..RonItem::default() });
            index
        });
        self.items[index].term.put(rest, value);
    }

    /// Removes an item, and also a list or map that this leaves empty.
    pub fn take(&mut self, steps: &[RonStep]) -> Option<RonItem> {
        let (last, before) = steps.split_last()?;
        let holder = self.at_mut(before)?;
        let item = holder.items.remove(holder.position(last)?);
        if holder.items.is_empty() && holder.last_comments.is_empty() && holder.bracket != Some('(') {
            self.take(before);
        }
        Some(item)
    }

    pub fn visit(&mut self, visit: &mut impl FnMut(Option<&str>, &mut Self)) {
        for item in &mut self.items {
            visit(item.label.as_deref(), &mut item.term);
            item.term.visit(visit);
        }
    }

    /// Writes the term on one line, without comments.
    pub fn flat(&self) -> String {
        let Some(open) = self.bracket else { return self.word.clone() };
        let items: Vec<_> = self.items.iter().map(|item| item.head() + &item.term.flat()).collect();
        format!("{}{open}{}{}", self.word, items.join(", "), closing(open))
    }

    fn must_open(&self) -> bool {
        !self.last_comments.is_empty()
            || self
                .items
                .iter()
                .any(|item| !item.above.is_empty() || item.beside.is_some() || item.must_open())
    }

    fn write_items(&self, text: &mut String, depth: usize, comma: &str) {
        let margin = "    ".repeat(depth);
        let comments = |text: &mut String, comments: &[String]| {
            comments.iter().for_each(|comment| *text += &format!("{margin}{comment}\n"))
        };
        for item in &self.items {
            comments(text, &item.above);
            let start = format!("{margin}{}", item.head());
            let Self { word, bracket, items, .. } = &item.term;
            let flat = (!item.must_open()).then(|| format!("{start}{}", item.term.flat()));
            match flat.filter(|line| {
                line.chars().count() < WIDTH && !word.starts_with("BehaviorTree") || items.is_empty()
            }) {
                Some(line) => *text += &line,
                None => {
                    let open = bracket.unwrap_or('(');
                    *text += &format!("{start}{word}{open}\n");
                    item.term.write_items(text, depth + 1, ",");
                    *text += &format!("{margin}{}", closing(open));
                }
            }
            *text += &format!(
                "{comma}{}\n",
                item.beside.as_ref().map_or(String::new(), |comment| format!(" {comment}"))
            );
        }
        comments(text, &self.last_comments);
    }
}

impl RonItem {
    pub fn unlabelled(self) -> Self {
        Self { label: None, ..self }
    }

    fn head(&self) -> String {
        self.label.as_ref().map_or(String::new(), |label| format!("{label}: "))
    }

    fn must_open(&self) -> bool {
        self.term.must_open()
            || !self.term.items.is_empty()
                && ALWAYS_OPEN.iter().any(|label| self.label.as_deref() == Some(label))
    }
}

fn closing(open: char) -> char {
    match open {
        '[' => ']',
        '{' => '}',
        _ => ')',
    }
}

struct RonScanner<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> RonScanner<'a> {
    fn mistake<T>(&self, message: &str) -> Result<T, TextError> {
        Err(TextError::at(self.text, self.rest, message))
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        taken
    }

    fn eat(&mut self, letter: char) -> bool {
        self.rest.strip_prefix(letter).map(|rest| self.rest = rest).is_some()
    }

    /// Reads one comment. An attribute at the top of a file counts as one too.
    fn comment(&mut self) -> Result<Option<String>, TextError> {
        let mut depth = 0;
        let closes = |&(at, _): &(usize, char)| {
            depth += i32::from(self.rest[at..].starts_with("/*"))
                - i32::from(at > 1 && self.rest[at..].starts_with("*/"));
            depth == 0
        };
        let length = match self.rest.get(..2) {
            Some("//") => Some(self.rest.find('\n').unwrap_or(self.rest.len())),
            Some("#!") => self.rest.find(']').map(|end| end + 1),
            Some("/*") => self.rest.char_indices().find(closes).map(|(end, _)| end + 2),
            _ => return Ok(None),
        };
        let Some(length) = length else { return self.mistake("this comment never ends") };
        Ok(Some(self.advance(length).trim_end().into()))
    }

    fn comments(&mut self, found: &mut Vec<String>) -> Result<(), TextError> {
        loop {
            self.rest = self.rest.trim_start();
            let Some(comment) = self.comment()? else { return Ok(()) };
            found.push(comment);
        }
    }

    fn word(&mut self) -> Result<&'a str, TextError> {
        let after_hashes = self
            .rest
            .strip_prefix('r')
            .map(|rest| rest.trim_start_matches('#'))
            .filter(|rest| rest.starts_with('"'));
        let length = if let Some(inside) = after_hashes {
            let opening = self.rest.len() - inside.len() + 1;
            inside[1..].find(&format!("\"{}", "#".repeat(opening - 2))).map(|end| opening + end + opening - 1)
        } else if self.rest.starts_with('"') {
            let mut is_escaped = true;
            self.rest
                .find(|letter| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = letter == '\\';
                        letter == '"'
                    }
                })
                .map(|end| end + 1)
        } else {
            Some(
                self.rest
                    .find(|letter: char| !letter.is_alphanumeric() && !"_.+-#".contains(letter))
                    .unwrap_or(self.rest.len()),
            )
        };
        match length {
            Some(length) => Ok(self.advance(length)),
            None => self.mistake("this text has no closing quote"),
        }
    }

    /// Comments that come before its end and belong to nothing in it go into `stray`.
    fn term(&mut self, stray: &mut Vec<String>, depth: usize) -> Result<RonTerm, TextError> {
        let start = self.text.len() - self.rest.len();
        let mut term = RonTerm { word: self.word()?.into(), ..RonTerm::default() };
        let after_word = self.rest;
        let mut between = Vec::new();
        self.comments(&mut between)?;
        term.bracket = "([{".chars().find(|&open| self.eat(open));
        match term.bracket {
            Some(_) if depth >= MAX_NESTING => return self.mistake("the text is nested too deeply"),
            Some(open) => {
                stray.append(&mut between);
                self.items(&mut term, Some(closing(open)), depth + 1)?;
            }
            None if term.word.is_empty() => return self.mistake("expected a value here"),
            None => self.rest = after_word,
        }
        // An optional field means the same without it.
        if term.word == "Some" && term.items.len() == 1 && !term.must_open() {
            term = term.items.remove(0).term;
        }
        Ok(RonTerm { span: [start, self.text.len() - self.rest.len()], ..term })
    }

    fn items(&mut self, holder: &mut RonTerm, end: Option<char>, depth: usize) -> Result<(), TextError> {
        let mut above = Vec::new();
        let mut needs_comma = false;
        loop {
            self.comments(&mut above)?;
            if end.map_or(self.rest.is_empty(), |end| self.eat(end)) {
                holder.last_comments = above;
                return Ok(());
            }
            if needs_comma && !self.eat(',') {
                return self.mistake("expected a comma or a closing bracket here");
            }
            if std::mem::take(&mut needs_comma) {
                continue;
            }
            let mut item = RonItem::from(self.term(&mut above, depth)?);
            let after_term = self.rest;
            let mut between = Vec::new();
            self.comments(&mut between)?;
            if self.eat(':') {
                above.append(&mut between);
                self.comments(&mut above)?;
                item = RonItem { label: Some(item.term.flat()), ..self.term(&mut above, depth)?.into() };
            } else {
                self.rest = after_term;
            }
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            needs_comma = !self.eat(',');
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            holder.items.push(RonItem { above: std::mem::take(&mut above), beside: self.comment()?, ..item });
        }
    }
}
