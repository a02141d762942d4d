//! Parses and evaluates the arithmetic expressions and conditions in a rule.

use karst_base::{Stream, TextError};

use crate::math::{exp2, log2};

/// This limit keeps parsing and evaluation from overflowing the stack.
const MAX_PARTS: usize = 200;
/// The operators, from the lowest precedence to the highest. A longer sign comes before any sign that it
/// begins with.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"], &["^"]];
const FUNCTIONS: [(&str, usize); 6] =
    [("abs", 1), ("sqrt", 1), ("floor", 1), ("min", 2), ("max", 2), ("rand", 2)];

/// A position in the text that is being parsed.
pub struct Cursor<'a> {
    pub text: &'a str,
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn error<T>(&self, message: impl Into<String>) -> Result<T, TextError> {
        Err(TextError::at(self.text, self.rest, message))
    }

    pub fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        self.peek();
        let Some(rest) = self.rest.strip_prefix(sign) else { return false };
        self.rest = rest;
        true
    }

    pub fn take(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        self.peek();
        let end = self.rest.find(|letter| !fits(letter)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    pub fn name(&mut self) -> &'a str {
        self.take(|letter| letter.is_alphanumeric() || letter == '_')
    }

    /// Parses a comma-separated list in round brackets. The list is empty if no bracket comes next.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, TextError>,
    ) -> Result<Vec<T>, TextError> {
        let mut items = Vec::new();
        while self.eat(if items.is_empty() { "(" } else { "," }) {
            items.push(item(self)?);
        }
        if items.is_empty() || self.eat(")") { Ok(items) } else { self.error("expected a comma or `)` here") }
    }
}

#[derive(Clone, Debug)]
pub enum Formula {
    Number(f32),
    Parameter(usize),
    /// This applies an operator or a function to its arguments.
    Apply(&'static str, Vec<Formula>),
}

struct Parser<'a> {
    parameters: &'a [&'a str],
    parts: usize,
}

impl Parser<'_> {
    fn operation(&mut self, cursor: &mut Cursor, level: usize) -> Result<Formula, TextError> {
        let Some(signs) = OPERATORS.get(level) else { return self.operand(cursor) };
        let mut left = self.operation(cursor, level + 1)?;
        while let Some(sign) =
            signs.iter().find(|sign| !cursor.rest.trim_start().starts_with("->") && cursor.eat(sign))
        {
            left = Formula::Apply(
                sign,
                vec![left, self.operation(cursor, (level + 1).min(OPERATORS.len() - 1))?],
            );
        }
        Ok(left)
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Result<Formula, TextError> {
        self.parts += 1;
        let first = cursor.peek().unwrap_or(' ');
        let start = Cursor { ..*cursor };
        if self.parts > MAX_PARTS {
            return cursor.error(format!("a formula can have {MAX_PARTS} parts at most"));
        }
        // `-x` is parsed as `0 - x`, and `!x` as `0 == x`.
        if let Some((_, operator)) = [("-", "-"), ("!", "==")].into_iter().find(|(sign, _)| cursor.eat(sign))
        {
            return Ok(Formula::Apply(
                operator,
                vec![Formula::Number(0.0), self.operation(cursor, OPERATORS.len() - 1)?],
            ));
        }
        if first.is_ascii_digit() || first == '.' {
            let digits = cursor.take(|letter| letter.is_ascii_digit() || letter == '.');
            return digits
                .parse()
                .map(Formula::Number)
                .or_else(|_| start.error(format!("`{digits}` is not a number")));
        }
        let name = cursor.name();
        if let Some(index) = self.parameters.iter().position(|&parameter| parameter == name) {
            return Ok(Formula::Parameter(index));
        }
        let mut arguments = cursor.list(|cursor| self.operation(cursor, 0))?;
        match FUNCTIONS.iter().find(|(function, _)| *function == name) {
            Some(&(function, count)) if count == arguments.len() => Ok(Formula::Apply(function, arguments)),
            Some((_, count)) => start.error(format!("{name} takes {count} numbers")),
            None if name.is_empty() && arguments.len() == 1 => Ok(arguments.remove(0)),
            None if name.is_empty() => start.error("expected a number here"),
            None => start.error(format!(
                "`{name}` is none of {}",
                [self.parameters, &FUNCTIONS.map(|(name, _)| name)].concat().join(", ")
            )),
        }
    }
}

/// The result is exact for small whole exponents.
fn power(base: f32, exponent: f32) -> f32 {
    if exponent.fract() == 0.0 && exponent.abs() <= 64.0 {
        let product = (0..exponent.abs() as u32).fold(1.0, |product, _| product * base);
        if exponent < 0.0 { 1.0 / product } else { product }
    } else if base > 0.0 {
        let logarithm = log2(base) * exponent;
        if logarithm < 127.0 { exp2(logarithm) } else { f32::INFINITY }
    } else if base == 0.0 {
        0.0
    } else {
        f32::NAN
    }
}

impl Formula {
    pub fn read(cursor: &mut Cursor, parameters: &[&str]) -> Result<Self, TextError> {
        Parser { parameters, parts: 0 }.operation(cursor, 0)
    }

    /// A condition evaluates to 1 or 0.
    pub fn value(&self, parameters: &[f32], random: &mut Stream) -> f32 {
        let (name, arguments) = match self {
            Self::Number(number) => return *number,
            Self::Parameter(index) => return parameters[*index],
            Self::Apply(name, arguments) => (*name, arguments),
        };
        let [a, b] = [0, 1]
            .map(|index| arguments.get(index).map_or(0.0, |argument| argument.value(parameters, random)));
        match name {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            "%" => a % b,
            "^" => power(a, b),
            "abs" => a.abs(),
            "sqrt" => a.sqrt(),
            "floor" => a.floor(),
            "min" => a.min(b),
            "max" => a.max(b),
            "rand" => random.between(a, b),
            "||" => (a != 0.0 || b != 0.0).into(),
            "&&" => (a != 0.0 && b != 0.0).into(),
            "<=" => (a <= b).into(),
            ">=" => (a >= b).into(),
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            _ => (a > b).into(),
        }
    }
}
