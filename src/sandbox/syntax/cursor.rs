//! Reads the tokens of one statement. Parsers return `None` for what is outside the subset.

use super::tree::{Expr, Role, TypeSpec};
use crate::abap::token::{Kind, Token, tokenize};

/// Keeps the recursive parser and evaluator within a thread's stack.
const MAX_NESTING: usize = 32;
const MAX_OPERATORS: usize = 400;

pub struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    nesting: usize,
    operators: usize,
    /// What `DATA( )` and `FIELD-SYMBOL( )` have declared so far.
    pub inline: Vec<(String, Role, TypeSpec)>,
}

impl<'a> Cursor<'a> {
    pub fn new(mut tokens: Vec<Token<'a>>) -> Self {
        tokens.retain(|token| token.text != "!");
        Self { tokens, position: 0, nesting: 0, operators: 0, inline: Vec::new() }
    }

    /// Parses text that stands outside a statement: a condition, a variable's path, a part of a template.
    pub fn parse(text: &str) -> Option<Expr> {
        Cursor::new(Vec::new()).embedded(text)
    }

    pub fn embedded(&mut self, text: &str) -> Option<Expr> {
        let mut inner = Cursor { nesting: self.nesting, ..Cursor::new(tokenize(text)) };
        inner.nested(Cursor::condition).filter(|_| inner.at_end())
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let parsed = if self.nesting > MAX_NESTING { None } else { parse(self) };
        self.nesting -= 1;
        parsed
    }

    pub fn count_operator(&mut self) -> Option<()> {
        self.operators += 1;
        (self.operators <= MAX_OPERATORS).then_some(())
    }

    pub fn peek(&self, ahead: usize) -> Option<Token<'a>> {
        self.tokens.get(self.position + ahead).copied()
    }

    pub fn advance(&mut self) -> Option<Token<'a>> {
        self.peek(0).inspect(|_| self.position += 1)
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    /// Whether the blank-separated `words` come next.
    pub fn at(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(ahead, word)| self.peek(ahead).is_some_and(|token| token.is(word)))
    }

    pub fn is_ahead(&self, ahead: usize, word: &str) -> bool {
        self.peek(ahead).is_some_and(|token| token.is(word))
    }

    pub fn contains(&self, word: &str) -> bool {
        self.tokens.iter().any(|token| token.is(word))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let found = self.at(words);
        if found {
            self.position += words.split(' ').count();
        }
        found
    }

    pub fn expect(&mut self, words: &str) -> Option<()> {
        self.eat(words).then_some(())
    }

    /// Eats `symbol` if no blank stands before it, which is all that tells `a( )` from `a ( b )`.
    pub fn eat_attached(&mut self, symbol: &str) -> bool {
        let previous = self.position.checked_sub(1).and_then(|index| self.tokens.get(index));
        previous.zip(self.peek(0)).is_some_and(|(previous, next)| previous.end() == next.offset) && self.eat(symbol)
    }

    pub fn name(&mut self) -> Option<String> {
        self.peek(0).filter(|token| token.kind == Kind::Word)?;
        self.advance().map(|token| token.text.to_uppercase())
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.advance()?.text.trim_matches('\'').parse().ok()
    }

    /// Parses what follows `words`, if they come next. The outer `None` is a failure.
    pub fn after<T>(&mut self, words: &str, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.eat(words) { parse(self).map(Some) } else { Some(None) }
    }

    /// A place to write to, which may declare its variable with the type `spec`.
    pub fn destination(&mut self, spec: impl FnOnce() -> TypeSpec) -> Option<Expr> {
        let role = if self.eat("DATA (") {
            Role::Data
        } else if self.eat("FIELD-SYMBOL (") {
            Role::FieldSymbol
        } else {
            return self.operand();
        };
        let name = self.name()?;
        self.expect(")")?;
        self.inline.push((name.clone(), role, spec()));
        Some(Expr::Name(name))
    }
}
