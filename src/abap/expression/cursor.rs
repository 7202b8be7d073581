//! Reads the tokens of one statement. Parsers return `None` for what is outside the subset.

use super::{Expr, Mention, Name, Role, Typing};
use crate::abap::token::{Kind, Token, tokenize};

/// These keep the recursive parser and evaluator within a thread's stack.
const MAX_NESTING: usize = 64;
const MAX_CHAIN: usize = 400;

/// `Spec` is how the reader of whole statements keeps the type of an inline declaration.
pub struct Cursor<'a, Spec = Typing> {
    tokens: Vec<Token<'a>>,
    position: usize,
    nesting: usize,
    /// How high the tree of operators and selectors is that has been read at this level.
    chain: usize,
    /// How many comparisons have been read that copy their left side, as `BETWEEN` does.
    pub(super) copying_comparisons: usize,
    /// Whether `IN ( a, b )` and `LIKE` are taken, which people know from SQL and a program cannot have.
    pub(super) takes_sql_forms: bool,
    /// Whether parsing has failed at a limit, and not at a mistake.
    pub is_too_deep: bool,
    /// What `DATA( )` and `FIELD-SYMBOL( )` have declared so far.
    pub inline: Vec<(Name, Role, Spec)>,
    pub mentions: Vec<Mention>,
    /// The message class of `REPORT … MESSAGE-ID`.
    pub message_id: Option<Name>,
}

impl<'a, Spec: From<Typing>> Cursor<'a, Spec> {
    pub fn new(given: Vec<Token<'a>>) -> Self {
        let mut tokens = Vec::with_capacity(given.len());
        for token in given.into_iter().filter(|token| token.text != "!" && token.kind != Kind::Comment) {
            // The tokenizer takes the `/3` of a `WRITE` for the start of a namespace.
            match token.text.strip_prefix('/').filter(|rest| token.kind == Kind::Symbol && !matches!(*rest, "" | "=")) {
                Some(rest) => {
                    tokens.push(Token { text: "/", ..token });
                    for part in tokenize(rest) {
                        tokens.push(Token { offset: token.offset + 1 + part.offset, ..part });
                    }
                }
                None => tokens.push(token),
            }
        }

        Self {
            tokens,
            position: 0,
            nesting: 0,
            chain: 0,
            copying_comparisons: 0,
            takes_sql_forms: false,
            is_too_deep: false,
            inline: Vec::new(),
            mentions: Vec::new(),
            message_id: None,
        }
    }

    /// Parses text that stands outside a statement: a condition, or a variable's path.
    pub fn parse(text: &str) -> Option<Expr> {
        Self::new(Vec::new()).embedded(text, |inner| inner.logical())
    }

    /// Like `parse`, for what a person has typed.
    pub fn parse_typed(text: &str) -> Option<Expr> {
        Self { takes_sql_forms: true, ..Self::new(Vec::new()) }.embedded(text, |inner| inner.logical())
    }

    /// Parses all of `text`, as a part of this statement.
    pub fn embedded<T>(&mut self, text: &str, parse: impl FnOnce(&mut Cursor<Spec>) -> Option<T>) -> Option<T> {
        // The blank keeps a leading `*` from starting a comment.
        let text = format!(" {text}");
        let mut inner =
            Cursor { nesting: self.nesting, takes_sql_forms: self.takes_sql_forms, ..Cursor::new(tokenize(&text)) };
        let parsed = inner.nested(parse);

        self.is_too_deep |= inner.is_too_deep;
        self.copying_comparisons += inner.copying_comparisons;
        self.mentions.append(&mut inner.mentions);
        self.chain = self.chain.max(inner.chain);
        if inner.at_end() { parsed } else { None }
    }

    /// Parses one level further in, and fails past the limit.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let parsed = if self.nesting > MAX_NESTING { self.too_deep() } else { self.sibling(parse) };
        self.nesting -= 1;
        parsed
    }

    /// Parses what stands beside the parts read so far, and so adds nothing to their height.
    pub fn sibling<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = std::mem::take(&mut self.chain);
        let parsed = parse(self);
        self.chain = self.chain.max(before);
        parsed
    }

    /// Counts one more operator or selector in a row, and fails past the limit.
    pub fn lengthen_chain(&mut self) -> Option<()> {
        self.chain += 1;
        if self.chain > MAX_CHAIN { self.too_deep() } else { Some(()) }
    }

    pub(super) fn too_deep<T>(&mut self) -> Option<T> {
        self.is_too_deep = true;
        None
    }

    pub fn peek(&self, ahead: usize) -> Option<Token<'a>> {
        self.tokens.get(self.position + ahead).copied()
    }

    pub fn advance(&mut self) -> Option<Token<'a>> {
        self.peek(0).inspect(|_| self.position += 1)
    }

    pub fn restart(&mut self) {
        self.position = 0;
        self.chain = 0;
        self.inline.clear();
        self.mentions.clear();
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    /// Whether the blank-separated `words` come next.
    pub fn at(&self, words: &str) -> bool {
        let mut ahead = 0;
        for word in words.as_bytes().split(|byte| *byte == b' ') {
            match self.tokens.get(self.position + ahead) {
                Some(token) if token.text.as_bytes().eq_ignore_ascii_case(word) => ahead += 1,
                _ => return false,
            }
        }
        true
    }

    pub fn at_any(&self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.at(words))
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

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|words| self.eat(words))
    }

    pub fn expect(&mut self, words: &str) -> Option<()> {
        self.eat(words).then_some(())
    }

    /// Whether no blank stands before the token, which is all that tells `a( )` from `a ( b )`.
    pub fn is_attached(&self, ahead: usize) -> bool {
        let previous = (self.position + ahead).checked_sub(1).and_then(|index| self.tokens.get(index));
        previous.zip(self.peek(ahead)).is_some_and(|(previous, next)| previous.end() == next.offset)
    }

    pub fn eat_attached(&mut self, symbol: &str) -> bool {
        self.at(symbol) && self.is_attached(0) && self.eat(symbol)
    }

    /// Eats a keyword that could also be the name of a variable or a component.
    pub fn eat_keyword(&mut self, words: &str) -> bool {
        let count = words.split(' ').count();
        self.at(words) && !self.is_ahead(count, "=") && !self.is_attached(count) && self.eat(words)
    }

    pub fn at_named_value(&self) -> bool {
        self.peek(0).is_some_and(|token| token.kind == Kind::Word) && self.is_ahead(1, "=")
    }

    pub fn name(&mut self) -> Option<Name> {
        self.peek(0).filter(|token| token.kind == Kind::Word)?;
        self.advance().map(|token| token.text.to_ascii_uppercase().into())
    }

    /// Parses what follows `words`, if they come next. The outer `None` is a failure.
    pub fn after<T>(&mut self, words: &str, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.eat(words) { parse(self).map(Some) } else { Some(None) }
    }

    /// Parses something that `words` must follow.
    pub fn closed_by<T>(&mut self, words: &str, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let parsed = parse(self)?;
        if self.eat(words) { Some(parsed) } else { None }
    }

    /// Parses again and again, up to one of the words or the end of the statement.
    pub fn list<T>(&mut self, ends: &[&str], mut parse: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.at_end() && !self.at_any(ends) {
            items.push(self.nested(&mut parse)?);
        }
        Some(items)
    }

    /// A place to write to, which may declare its variable with the type `spec`.
    pub fn destination(&mut self, spec: impl FnOnce() -> Spec) -> Option<Expr> {
        let Some(name) = self.inline_name() else { return self.operand() };
        let role = if name.starts_with('<') { Role::FieldSymbol } else { Role::Inline };
        self.inline.push((name.clone(), role, spec()));
        Some(Expr::Name(name))
    }

    pub fn at_inline(&self) -> bool {
        self.at_any(&["DATA (", "FINAL (", "FIELD-SYMBOL ("])
            && self.is_ahead(3, ")")
            && self.is_attached(2)
            && self.peek(2).is_some_and(|name| name.kind == Kind::Word)
    }

    pub fn inline_name(&mut self) -> Option<Name> {
        if !self.at_inline() {
            return None;
        }
        self.position += 2;
        let name = self.name();
        self.position += 1;
        name
    }

    pub fn field_symbol(&mut self, spec: impl FnOnce() -> Spec) -> Option<Name> {
        match self.destination(spec)? {
            Expr::Name(name) if name.starts_with('<') => Some(name),
            _ => None,
        }
    }
}
