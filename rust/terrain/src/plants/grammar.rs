//! Parses an L-system's axiom and rules, and rewrites a word with them.

use karst_base::{Progress, Stream, TextError};
use rustc_hash::FxHashMap;

use super::PlantError;
use super::formula::{Cursor, Formula};

const MAX_PARAMETERS: usize = 4;
/// The limit on the number of rules for one symbol.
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
    /// The line in the text of the rules, or zero for the axiom.
    line: usize,
    condition: Option<Formula>,
    successor: Vec<(char, Vec<Formula>)>,
    weight: Formula,
}

#[derive(Debug)]
pub struct Grammar {
    axiom: Rule,
    /// The rules, by their letter and its number of parameters.
    rules: FxHashMap<(char, u8), Vec<Rule>>,
}

fn parse_letter(cursor: &mut Cursor) -> Result<char, TextError> {
    let Some(letter) = cursor.peek().filter(|letter| !"(),:".contains(*letter)) else {
        return cursor.error("expected a symbol here");
    };
    cursor.rest = &cursor.rest[letter.len_utf8()..];
    // Books print a minus sign and a wedge for these two symbols.
    Ok(match letter {
        '−' | '–' => '-',
        '∧' => '^',
        other => other,
    })
}

fn check_parameter_count<T>(items: Vec<T>, cursor: &Cursor) -> Result<Vec<T>, TextError> {
    if items.len() <= MAX_PARAMETERS {
        Ok(items)
    } else {
        cursor.error(format!("a symbol has {MAX_PARAMETERS} parameters at most"))
    }
}

/// Parses symbols up to a colon or the end of the line.
fn parse_successor(cursor: &mut Cursor, parameters: &[&str]) -> Result<Vec<(char, Vec<Formula>)>, TextError> {
    let mut symbols = Vec::new();
    let mut open = Vec::new();
    while let Some(next) = cursor.peek().filter(|&next| next != ':') {
        if next == '[' {
            open.push(cursor.rest);
        }
        if next == ']' && open.pop().is_none() {
            return cursor.error("this `]` closes nothing");
        }
        symbols.push((
            parse_letter(cursor)?,
            check_parameter_count(cursor.list(|cursor| Formula::read(cursor, parameters))?, cursor)?,
        ));
    }
    open.pop().map_or(Ok(symbols), |rest| Cursor { rest, ..*cursor }.error("this `[` is never closed"))
}

fn parse_rule(cursor: &mut Cursor, line: usize) -> Result<((char, u8), Rule), TextError> {
    if matches!(cursor.peek(), Some('[' | ']')) {
        return cursor.error("a bracket cannot be rewritten");
    }
    let letter = parse_letter(cursor)?;
    let name = |cursor: &mut Cursor<'_>| match cursor.peek() {
        Some(first) if first.is_alphabetic() => Ok(cursor.name().to_owned()),
        _ => cursor.error("expected the name of a parameter here"),
    };
    let names = check_parameter_count(cursor.list(name)?, cursor)?;
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let condition =
        (cursor.eat(":") && !cursor.eat("*")).then(|| Formula::read(cursor, &names)).transpose()?;
    if !["->", "→", "=>", "="].iter().any(|arrow| cursor.eat(arrow)) {
        return cursor.error("expected `->` here; a rule rewrites one symbol, as in `F -> FF`");
    }
    let successor = parse_successor(cursor, &names)?;
    let weight = if cursor.eat(":") { Formula::read(cursor, &names)? } else { Formula::Number(1.0) };
    Ok(((letter, names.len() as u8), Rule { line, condition, successor, weight }))
}

/// Parses `part` of `text`, and fails if anything is left over.
fn parse_all<'a, T>(
    text: &'a str,
    part: &'a str,
    read: impl FnOnce(&mut Cursor<'a>) -> Result<T, TextError>,
) -> Result<T, TextError> {
    let mut cursor = Cursor { text, rest: part };
    let value = read(&mut cursor)?;
    if cursor.peek().is_none() { Ok(value) } else { cursor.error("expected the end of the line here") }
}

impl Grammar {
    pub fn parse(axiom: &str, rules: &str) -> Result<Self, PlantError> {
        let axiom = axiom.trim_start_matches('\u{feff}');
        let text = rules.trim_start_matches('\u{feff}');
        let successor = parse_all(axiom, axiom, |cursor| parse_successor(cursor, &[]))
            .map_err(|cause| PlantError::Text("axiom", cause))?;
        let mut grammar = Self {
            axiom: Rule { line: 0, condition: None, successor, weight: Formula::Number(1.0) },
            rules: FxHashMap::default(),
        };
        let lines =
            (1..).zip(text.lines()).map(|(number, line)| (number, line.split('#').next().unwrap_or(line)));
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let (key, rule) = parse_all(text, line, |cursor| parse_rule(cursor, number))
                .map_err(|cause| PlantError::Text("rules", cause))?;
            let alternatives = grammar.rules.entry(key).or_default();
            alternatives.push(rule);
            if alternatives.len() > MAX_RULES {
                return Err(PlantError::Text(
                    "rules",
                    TextError::at(text, line, format!("a symbol can have {MAX_RULES} rules at most")),
                ));
            }
        }
        Ok(grammar)
    }

    /// Picks one of the rules whose condition holds, by weight.
    fn choose(&self, symbol: &Symbol, random: &mut Stream) -> Option<&Rule> {
        let mut chosen = None;
        let mut total = 0.0;
        for rule in self.rules.get(&(symbol.letter, symbol.count))? {
            let holds = rule
                .condition
                .as_ref()
                .is_none_or(|condition| condition.value(symbol.parameters(), random) != 0.0);
            let weight = if holds { rule.weight.value(symbol.parameters(), random) } else { 0.0 };
            if weight > 0.0 {
                total += weight;
                if chosen.is_none() || random.between(0.0, total) < weight {
                    chosen = Some(rule);
                }
            }
        }
        chosen
    }

    /// Each iteration chooses its rules and checks the resulting length before it allocates the new word.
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
            let produced = Symbol { letter: *letter, count: formulas.len() as u8, values };
            if !values.iter().all(|value| value.abs() <= 1e9) {
                let place = if self.line == 0 {
                    "the axiom".into()
                } else {
                    format!("line {} of the rules", self.line)
                };
                return Err(PlantError::Number(place, produced.to_string()));
            }
            word.push(produced);
        }
        Ok(())
    }
}
