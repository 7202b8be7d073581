//! Moving through the words of a SELECT. The grammar is in `clauses` and `terms`.

use super::tree::Query;
use super::words::{self, Word};
use crate::abap::token::Kind;

/// This keeps the recursive parser and writer within a thread's stack.
const MAX_DEPTH: usize = 64;
const MAX_QUOTED_WORDS: usize = 6;

/// The error is a message for the user.
pub type Parsed<T> = Result<T, String>;

pub struct Parser<'a> {
    words: &'a [Word],
    position: usize,
    depth: usize,
    /// In a program, a name that is compared with is a host variable. People mean a column too.
    pub is_from_source: bool,
    /// Whether a host variable has an `@`. Where one has, all have.
    pub marks_hosts: bool,
}

impl<'a> Parser<'a> {
    /// Fails unless every word has its place.
    pub fn parse(words: &'a [Word], is_from_source: bool) -> Parsed<Query> {
        let marks_hosts = words.iter().any(|word| word.is("@"));
        let mut parser = Self { words, position: 0, depth: 0, is_from_source, marks_hosts };
        let query = parser.query()?;
        match parser.peek(0) {
            Some(_) => Err(parser.expected("a clause such as WHERE or ORDER BY, or the end")),
            None => Ok(query),
        }
    }

    /// The error for the place that has been reached.
    pub fn expected(&self, what: &str) -> String {
        let before = &self.words[self.position.saturating_sub(MAX_QUOTED_WORDS)..self.position];
        let before = words::text(before);
        match self.peek(0) {
            Some(word) => format!("`{}` is not understood after `{before}`. Expected: {what}.", word.text),
            None => format!("The query ends after `{before}`. Expected: {what}."),
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("The query is nested more than {MAX_DEPTH} levels deep."));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn peek(&self, ahead: usize) -> Option<&'a Word> {
        self.words.get(self.position + ahead)
    }

    pub fn rest(&self) -> &'a [Word] {
        &self.words[self.position..]
    }

    /// The next `count` words, or as many as there are.
    pub fn take(&mut self, count: usize) -> &'a [Word] {
        let taken = &self.rest()[..count.min(self.rest().len())];
        self.position += taken.len();
        taken
    }

    pub fn is_ahead(&self, ahead: usize, text: &str) -> bool {
        self.peek(ahead).is_some_and(|word| word.is(text))
    }

    pub fn is_kind_ahead(&self, ahead: usize, kind: Kind) -> bool {
        self.peek(ahead).is_some_and(|word| word.kind == kind)
    }

    /// Whether no blank stands before that word.
    pub fn is_joined(&self, ahead: usize) -> bool {
        self.peek(ahead).is_some_and(|word| word.is_joined)
    }

    /// Whether a value ends right before the next word, so that a minus there subtracts.
    pub fn follows_operand(&self) -> bool {
        let previous = self.words[..self.position].last();
        previous.is_some_and(|word| word.kind != Kind::Symbol || word.is(")"))
    }

    /// Whether the blank-separated words come next.
    pub fn at(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(ahead, text)| self.is_ahead(ahead, text))
    }

    pub fn at_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.at(phrase))
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        let is_there = self.at(phrase);
        if is_there {
            self.take(phrase.split(' ').count());
        }
        is_there
    }

    pub fn eat_any(&mut self, phrases: &[&'static str]) -> Option<&'static str> {
        phrases.iter().copied().find(|phrase| self.eat(phrase))
    }

    pub fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("`{phrase}`"))) }
    }

    /// The words of one name with its selectors. It ends at the first blank, comma or comparison outside its brackets.
    pub fn take_operand(&mut self) -> Parsed<&'a [Word]> {
        let mut depth = 0;
        for (count, word) in self.rest().iter().enumerate() {
            let starts_something_else = !word.is_joined || word.is_any(&[",", ")"]) || word.is_any(&words::COMPARISONS);
            if count > 0 && depth == 0 && starts_something_else {
                return Ok(self.take(count));
            }
            depth += word.nesting();
        }

        let all = self.take(usize::MAX);
        if depth == 0 && !all.is_empty() { Ok(all) } else { Err(self.expected("a closing bracket")) }
    }
}
