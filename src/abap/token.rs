//! ABAP tokens. Any text tokenizes: what is not ABAP becomes `Symbol`.

use logos::{Lexer, Logos};

#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{a0}\u{feff}]+")]
#[logos(subpattern part = r"(/[A-Za-z0-9_]+/)?[A-Za-z0-9_%$]+")]
#[logos(subpattern head = r"/[A-Za-z0-9_]+/[A-Za-z0-9_]+|[A-Za-z_%$][A-Za-z0-9_%$]*|<[A-Za-z_/][A-Za-z0-9_/]*>")]
pub enum Kind {
    #[token("\"", rest_of_line)]
    #[regex(r"##[A-Za-z0-9_]+(\[[^\]\n]*\])*")]
    Comment,
    /// A keyword or a name, with what `-` and `~` join to it: `FIELD-SYMBOLS`, `<row>-amount`, `zif_a~run`.
    #[regex(r"(?&head)([-~](?&part))*")]
    Word,
    #[regex("[0-9]+")]
    Number,
    #[regex(r"'([^'\n]|'')*'")]
    Text,
    #[regex(r"`([^`\n]|``)*`")]
    String,
    #[token("|", rest_of_template)]
    Template,
    #[regex(r"->\*|->|=>|<=|>=|<>|&&=|&&|\*\*|[-+*/?]=")]
    Symbol,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
    /// Counted from 1.
    pub line: u32,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

pub fn tokenize(source: &str) -> Vec<Token<'_>> {
    Tokens::new(source).collect()
}

pub struct Tokens<'a> {
    lexer: Lexer<'a, Kind>,
    /// The line of the last token, and that token's offset.
    line: u32,
    counted: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { lexer: Kind::lexer(source), line: 1, counted: 0 }
    }

    /// The text after the last token.
    pub fn rest(&self) -> &'a str {
        self.lexer.remainder()
    }

    pub fn skip_bytes(&mut self, count: usize) {
        self.lexer.bump(count);
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut kind = self.lexer.next()?.unwrap_or(Kind::Symbol);
        let source = self.lexer.source();
        let offset = self.lexer.span().start;
        let before = &source[..offset];
        if self.lexer.slice().starts_with('*') && (before.ends_with('\n') || matches!(before, "" | "\u{feff}")) {
            rest_of_line(&mut self.lexer);
            kind = Kind::Comment;
        }
        self.line += source[self.counted..offset].matches('\n').count() as u32;
        self.counted = offset;
        Some(Token { kind, text: self.lexer.slice(), offset, line: self.line })
    }
}

fn rest_of_line(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\r', '\n']).unwrap_or(rest.len()));
}

fn rest_of_template(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    match length_to_closer(rest, '|') {
        Some(length) => lexer.bump(length + 1),
        None => rest_of_line(lexer),
    }
}

/// The length of `text` up to the `|` that ends a template, or the `}` that ends an expression in one.
pub fn length_to_closer(text: &str, closer: char) -> Option<usize> {
    let mut awaited = vec![closer];
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match (*awaited.last()?, character) {
            (closer, _) if closer == character => {
                awaited.pop();
                if awaited.is_empty() {
                    return Some(index);
                }
            }
            ('|', '\\') => drop(characters.next()),
            ('|', '{') => awaited.push('}'),
            ('}', '|' | '\'' | '`') => awaited.push(character),
            ('|' | '\'' | '`', '\n') => return None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<&str> {
        tokenize(source).iter().map(|token| token.text).collect()
    }

    #[test]
    fn names_keep_their_components_and_namespaces() {
        assert_eq!(
            texts("<row>-net = /demo/cl_a=>b - lo->zif_a~c / lr->*."),
            ["<row>-net", "=", "/demo/cl_a", "=>", "b", "-", "lo", "->", "zif_a~c", "/", "lr", "->*", "."]
        );
    }

    #[test]
    fn a_star_starts_a_comment_only_in_the_first_column() {
        assert_eq!(texts("* a. b\r\nx * y \" it's"), ["* a. b", "x", "*", "y", "\" it's"]);
    }

    #[test]
    fn templates_nest_and_hide_their_periods() {
        assert_eq!(texts(r"|a. \| { f( |b{ '}' }| ) }|. 'it''s'"), [r"|a. \| { f( |b{ '}' }| ) }|", ".", "'it''s'"]);
    }

    #[test]
    fn text_that_is_not_abap_keeps_its_line() {
        let tokens = tokenize("Größe |open\n注文 'x");
        assert_eq!(tokens.last().map(|token| (token.text, token.line)).unwrap().1, 2);
    }
}
