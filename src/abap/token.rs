//! ABAP tokens. Any text tokenizes: what is not ABAP becomes `Symbol`.

use std::ops::Range;

use logos::{Lexer, Logos};

/// A template that is still open after so many lines counts as not closed. This keeps broken code from being read
/// again and again to its end.
const MAX_TEMPLATE_LINES: usize = 500;

#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{a0}\u{feff}]+")]
#[logos(subpattern part = r"(/[A-Za-z0-9_]+/)?[A-Za-z0-9_%$]+")]
#[logos(subpattern head = r"/[A-Za-z0-9_]+/[A-Za-z0-9_]+|[A-Za-z_%$][A-Za-z0-9_%$]*|<[A-Za-z_/][A-Za-z0-9_/]*>")]
pub enum Kind {
    #[token("\"", rest_of_line)]
    #[regex(r"##[A-Za-z0-9_]+(\[[^\]\n#]*\])*")]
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

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.offset..self.end()
    }
}

impl<'a> Token<'a> {
    /// The code in each `{ }` of a template, without comments. Its offsets count from the start of the source.
    pub fn embedded_code(&self) -> Vec<Vec<Token<'a>>> {
        let mut expressions = Vec::new();
        let mut at = 0;
        while let Some(byte) = self.text.as_bytes().get(at) {
            at += if *byte == b'\\' { 2 } else { 1 };
            if *byte != b'{' {
                continue;
            }

            let end = length_to_closer(&self.text[at..], '}').map_or(self.text.len(), |length| at + length);
            let code = Tokens::within(self.text, at..end, self.line).filter(|token| token.kind != Kind::Comment);
            expressions.push(code.map(|token| Token { offset: self.offset + token.offset, ..token }).collect());
            at = end;
        }
        expressions
    }
}

/// Whether there is a token at `index`, and no blank stands before it. That is all that tells `a( )` from `a ( b )`.
pub fn is_attached(tokens: &[Token], index: usize) -> bool {
    index > 0 && tokens.get(index).is_some_and(|token| tokens[index - 1].end() == token.offset)
}

/// Whether the token at `index` is this word or symbol.
pub fn is_at(tokens: &[Token], index: usize, word: &str) -> bool {
    tokens.get(index).is_some_and(|token| token.is(word))
}

/// Whether the token at `index` opens the arguments of a call. A length, as in `text(3)`, has no blank inside.
pub fn opens_call(tokens: &[Token], index: usize) -> bool {
    is_at(tokens, index, "(") && is_attached(tokens, index) && !is_attached(tokens, index + 1)
}

/// The index of the bracket that closes the one at `open`. If none does, that is the number of tokens.
pub fn closing_bracket(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" if depth <= 1 => return index,
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

/// The index after the tokens from `start` on that no blank separates, such as `lt[ 1 ]-text+2(3)`. Blanks in
/// brackets do not count.
pub fn end_of_run(tokens: &[Token], start: usize) -> usize {
    let mut at = start;
    while at < tokens.len() && (at == start || is_attached(tokens, at)) {
        at = if matches!(tokens[at].text, "(" | "[") { closing_bracket(tokens, at) + 1 } else { at + 1 };
    }
    at.min(tokens.len())
}

/// The bytes from the first token to the last.
pub fn span_of(tokens: &[Token]) -> Range<usize> {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => first.offset..last.end(),
        _ => 0..0,
    }
}

/// The tokens on one line, with one blank wherever the source has any space.
pub fn spelled(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && !is_attached(tokens, index) {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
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

    /// The tokens in some bytes of a source, the first of which is in `line`.
    pub fn within(source: &'a str, bytes: Range<usize>, line: u32) -> Self {
        let mut lexer = Kind::lexer(&source[..bytes.end]);
        lexer.bump(bytes.start);
        Self { lexer, line, counted: bytes.start }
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

        self.line += source[self.counted..offset].bytes().filter(|byte| *byte == b'\n').count() as u32;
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
    let mut lines = 0;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        lines += usize::from(character == '\n');
        if lines > MAX_TEMPLATE_LINES {
            return None;
        }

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
            // Code in a template may run over several lines, and have comments at their ends.
            ('}', '"') => awaited.push('\n'),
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
