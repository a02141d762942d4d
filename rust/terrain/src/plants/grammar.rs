//! Reading an axiom and rules, and rewriting by them.

use karst_base::{Progress, Stream, TextError};
use rustc_hash::FxHashMap;

use super::PlantError;
use super::formula::{Cursor, Formula};

const MAX_PARAMETERS: usize = 4;
/// For one symbol.
const MAX_RULES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Symbol {
    pub letter: char,
    count: u8,
    values: [f32; MAX_PARAMETERS],
}

impl Symbol {
    pub fn parameters(&self) -> &[f32] {
        &self.values[..self.count.into()]
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let values: Vec<_> = self.parameters().iter().map(f32::to_string).collect();
        if values.is_empty() {
            write!(out, "{}", self.letter)
        } else {
            write!(out, "{}({})", self.letter, values.join(","))
        }
    }
}

#[derive(Debug)]
struct Rule {
    /// Of the rules' text, or zero for the axiom.
    line: usize,
    condition: Option<Formula>,
    successor: Vec<(char, Vec<Formula>)>,
    weight: Formula,
}

#[derive(Debug)]
pub struct Grammar {
    axiom: Rule,
    /// By their letter and its number of parameters.
    rules: FxHashMap<(char, u8), Vec<Rule>>,
}

fn letter(cursor: &mut Cursor) -> Result<char, TextError> {
    let Some(letter) = cursor.peek().filter(|letter| !"(),:".contains(*letter)) else {
        return cursor.mistake("expected a symbol here");
    };
    cursor.rest = &cursor.rest[letter.len_utf8()..];
    // Books print a minus and a wedge for these.
    Ok(match letter {
        '−' | '–' => '-',
        '∧' => '^',
        other => other,
    })
}

fn few<T>(items: Vec<T>, cursor: &Cursor) -> Result<Vec<T>, TextError> {
    if items.len() <= MAX_PARAMETERS {
        Ok(items)
    } else {
        cursor.mistake(format!("a symbol has {MAX_PARAMETERS} parameters at most"))
    }
}

/// Up to a colon or the end.
fn successor(cursor: &mut Cursor, parameters: &[&str]) -> Result<Vec<(char, Vec<Formula>)>, TextError> {
    let (mut symbols, mut open) = (Vec::new(), Vec::new());
    while let Some(next) = cursor.peek().filter(|&next| next != ':') {
        open.extend((next == '[').then_some(cursor.rest));
        if next == ']' && open.pop().is_none() {
            return cursor.mistake("this `]` closes nothing");
        }
        symbols
            .push((letter(cursor)?, few(cursor.list(|cursor| Formula::read(cursor, parameters))?, cursor)?));
    }
    open.pop().map_or(Ok(symbols), |rest| Cursor { rest, ..*cursor }.mistake("this `[` is never closed"))
}

fn rule(cursor: &mut Cursor, line: usize) -> Result<((char, u8), Rule), TextError> {
    if matches!(cursor.peek(), Some('[' | ']')) {
        return cursor.mistake("a bracket cannot be rewritten");
    }
    let letter = letter(cursor)?;
    let name = |cursor: &mut Cursor<'_>| match cursor.peek() {
        Some(first) if first.is_alphabetic() => Ok(cursor.name().to_owned()),
        _ => cursor.mistake("expected the name of a parameter here"),
    };
    let names = few(cursor.list(name)?, cursor)?;
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let condition =
        (cursor.eat(":") && !cursor.eat("*")).then(|| Formula::read(cursor, &names)).transpose()?;
    if !["->", "→", "=>", "="].iter().any(|arrow| cursor.eat(arrow)) {
        return cursor.mistake("expected `->` here; a rule rewrites one symbol, as in `F -> FF`");
    }
    let successor = successor(cursor, &names)?;
    let weight = if cursor.eat(":") { Formula::read(cursor, &names)? } else { Formula::Number(1.0) };
    Ok(((letter, names.len() as u8), Rule { line, condition, successor, weight }))
}

fn whole<'a, T>(
    text: &'a str,
    part: &'a str,
    read: impl FnOnce(&mut Cursor<'a>) -> Result<T, TextError>,
) -> Result<T, TextError> {
    let mut cursor = Cursor { text, rest: part };
    let value = read(&mut cursor)?;
    if cursor.peek().is_none() { Ok(value) } else { cursor.mistake("expected the end of the line here") }
}

impl Grammar {
    pub fn parse(axiom: &str, rules: &str) -> Result<Self, PlantError> {
        let (axiom, text) = (axiom.trim_start_matches('\u{feff}'), rules.trim_start_matches('\u{feff}'));
        let successor = whole(axiom, axiom, |cursor| successor(cursor, &[]))
            .map_err(|cause| PlantError::Text("axiom", cause))?;
        let mut grammar = Self {
            axiom: Rule { line: 0, condition: None, successor, weight: Formula::Number(1.0) },
            rules: FxHashMap::default(),
        };
        let lines =
            (1..).zip(text.lines()).map(|(number, line)| (number, line.split('#').next().unwrap_or(line)));
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let (key, rule) = whole(text, line, |cursor| rule(cursor, number))
                .map_err(|cause| PlantError::Text("rules", cause))?;
            let fellows = grammar.rules.entry(key).or_default();
            fellows.push(rule);
            if fellows.len() > MAX_RULES {
                return Err(PlantError::Text(
                    "rules",
                    TextError::at(text, line, format!("a symbol can have {MAX_RULES} rules at most")),
                ));
            }
        }
        Ok(grammar)
    }

    /// By weight, among those whose condition holds.
    fn choose(&self, symbol: &Symbol, random: &mut Stream) -> Option<&Rule> {
        let (mut chosen, mut total) = (None, 0.0);
        for rule in self.rules.get(&(symbol.letter, symbol.count))? {
            let holds = rule
                .condition
                .as_ref()
                .is_none_or(|condition| condition.value(symbol.parameters(), random) != 0.0);
            let weight = if holds { rule.weight.value(symbol.parameters(), random) } else { 0.0 };
            if weight > 0.0 {
                total += weight;
                chosen =
                    if chosen.is_none() || random.between(0.0, total) < weight { Some(rule) } else { chosen };
            }
        }
        chosen
    }

    /// Each iteration's rules are chosen, and its length is checked, before any of it is written.
    pub fn expand(
        &self,
        iterations: usize,
        limit: usize,
        random: &mut Stream,
        progress: &Progress,
    ) -> Result<Vec<Symbol>, PlantError> {
        let mut word = vec![Symbol { letter: ' ', count: 0, values: [0.0; MAX_PARAMETERS] }];
        for iteration in 0..=iterations {
            let choose = |symbol| {
                progress
                    .check()
                    .map(|()| if iteration == 0 { Some(&self.axiom) } else { self.choose(symbol, random) })
            };
            let rules: Vec<Option<&Rule>> = word.iter().map(choose).collect::<Result<_, _>>()?;
            let length = rules.iter().map(|rule| rule.map_or(1, |rule| rule.successor.len())).sum();
            if length > limit {
                return Err(PlantError::TooLong { iteration, length, limit });
            }
            let mut next = Vec::with_capacity(length);
            for (symbol, rule) in word.iter().zip(rules) {
                match rule {
                    Some(rule) => rule.apply(symbol, &mut next, random)?,
                    None => next.push(*symbol),
                }
            }
            word = next;
            progress.advance(1)?;
        }
        Ok(word)
    }
}

impl Rule {
    fn apply(&self, symbol: &Symbol, word: &mut Vec<Symbol>, random: &mut Stream) -> Result<(), PlantError> {
        for (letter, formulas) in &self.successor {
            let values = std::array::from_fn(|index| {
                formulas.get(index).map_or(0.0, |formula| formula.value(symbol.parameters(), random))
            });
            let made = Symbol { letter: *letter, count: formulas.len() as u8, values };
            if !values.iter().all(|value| value.abs() <= 1e9) {
                let place = if self.line == 0 {
                    "the axiom".into()
                } else {
                    format!("line {} of the rules", self.line)
                };
                return Err(PlantError::Number(place, made.to_string()));
            }
            word.push(made);
        }
        Ok(())
    }
}
