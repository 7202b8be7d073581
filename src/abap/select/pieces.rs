//! The tokens of a SELECT, in a form that can be changed and written out again.

use crate::abap::token::{Kind, Token, Tokens};

const COMPARISONS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];

#[derive(Debug, Clone)]
pub struct Piece {
    pub kind: Kind,
    pub text: String,
    /// Whether it follows the piece before it with no blank.
    pub is_joined: bool,
}

impl Piece {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), is_joined: false }
    }

    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn is_comparison(&self) -> bool {
        self.is_any(&COMPARISONS)
    }

    /// By how much it changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        match self.text.as_str() {
            "(" | "[" => 1,
            ")" | "]" => -1,
            _ => 0,
        }
    }
}

pub fn text(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces {
        if !text.is_empty() && !piece.is_joined {
            text.push(' ');
        }
        text += &piece.text;
    }
    text
}

/// For a text of our own, which has no comment.
pub fn of(text: &str) -> Vec<Piece> {
    of_tokens(&Tokens::new(text).collect::<Vec<_>>())
}

pub fn of_tokens(tokens: &[Token]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut end = None;
    for token in tokens {
        pieces.push(Piece { is_joined: end == Some(token.offset), ..Piece::new(token.kind, token.text) });
        end = Some(token.end());
    }
    pieces
}

/// What someone has typed, without comments and the final period. Nothing that is left can end a statement or start
/// another.
pub fn of_one_statement(text: &str) -> Result<Vec<Piece>, String> {
    let text = with_star_indented(text);
    let mut pieces = with_abap_spelling(of_tokens(&without_comments(&text)?));
    while pieces.last().is_some_and(|last| last.is_any(&[".", ";", "ENDSELECT"])) {
        pieces.pop();
    }
    refuse_foreign(&pieces)?;
    Ok(pieces)
}

/// Refuses whatever could end the statement, or change how the rest of it is read.
pub fn refuse_foreign(pieces: &[Piece]) -> Result<(), String> {
    // The lexer ends such a literal with its line, and on one line it would swallow the next quote.
    let is_unclosed = |text: &str, quote: char| text.starts_with(quote) && text.matches(quote).count() % 2 == 1;
    for piece in pieces {
        let problem = match piece.text.as_str() {
            "." | ";" | ":" => {
                "Only one statement can be sent, and this has more. Between a table and its column, write ~"
            }
            text if is_unclosed(text, '\'') || is_unclosed(text, '`') => {
                "A quote is not closed on its line. Inside a literal, write it twice"
            }
            _ if piece.kind == Kind::Template => "SQL takes no string template. Write the text in single quotes",
            _ if piece.kind == Kind::Comment => "A comment would hide a part of the query. Take it out",
            text if text.contains(char::is_control) => "The query holds a control character. Take it out",
            _ => continue,
        };
        return Err(format!("{problem}."));
    }
    Ok(())
}

/// Leaves out ABAP's comments, and those of other SQL dialects.
fn without_comments(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut kept: Vec<Token> = Vec::new();
    let mut tokens = Tokens::new(text);
    while let Some(token) = tokens.next() {
        let rest = tokens.rest();
        let follows = |words: &[&str]| kept.last().is_some_and(|last| words.iter().any(|word| last.is(word)));
        let mut comment = "";
        if token.is("/") && rest.starts_with('*') {
            tokens.skip_bytes(rest[1..].find("*/").ok_or("A comment that starts with /* is not closed.")? + 3);
        } else if token.is("-") && rest.starts_with('-') {
            comment = rest.lines().next().unwrap_or_default();
            tokens.skip_bytes(comment.len());
        } else if token.kind != Kind::Comment {
            kept.push(token);
        } else if token.text.starts_with('"') {
            if (follows(&COMPARISONS) || follows(&["LIKE"])) && token.text[1..].contains('"') {
                return Err("In ABAP a double quote starts a comment. Write texts in single quotes.".into());
            }
            comment = token.text;
        }
        // A prompt turns the line ends of a pasted text into blanks, and a comment would then hide the lines after it.
        if !text.contains('\n') && holds_clause(comment) {
            return Err(
                "A comment runs to the end of the line, and would hide a part of the query. Take it out.".into()
            );
        }
    }
    Ok(kept)
}

/// People start a line with the star of `SELECT *`, where ABAP would see a comment.
fn with_star_indented(text: &str) -> String {
    let mut tokens = Tokens::new(text).skip_while(|token| token.kind == Kind::Comment);
    let mut text = text.to_owned();
    if let Some(star) = tokens.find(|token| !["SELECT", "SINGLE", "DISTINCT"].iter().any(|word| token.is(word))) {
        let mut words = star.text.split_whitespace();
        if words.next() == Some("*") && words.next().is_none_or(|word| word.eq_ignore_ascii_case("FROM")) {
            text.insert(star.offset, ' ');
        }
    }
    text
}

fn holds_clause(comment: &str) -> bool {
    let starts = ["FROM", "JOIN", "WHERE", "AND", "OR", "GROUP", "HAVING", "ORDER", "UP", "LIMIT"];
    comment.split_whitespace().any(|word| starts.iter().any(|start| word.eq_ignore_ascii_case(start)))
}

/// Writes `!=` as `<>`, and puts a number with decimals in quotes.
fn with_abap_spelling(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut spelled: Vec<Piece> = Vec::new();
    for piece in pieces {
        let count = spelled.len();
        match &spelled[..] {
            [.., mark] if mark.is("!") && piece.is("=") && piece.is_joined => {
                spelled[count - 1] = Piece::new(Kind::Symbol, "<>");
            }
            [before @ .., whole, point]
                if [whole.kind, piece.kind] == [Kind::Number; 2]
                    && point.is(".")
                    && point.is_joined
                    && piece.is_joined =>
            {
                let is_negative = whole.is_joined && before.last().is_some_and(|sign| sign.is("-"));
                let number = format!("'{}{}.{}'", if is_negative { "-" } else { "" }, whole.text, piece.text);
                spelled.truncate(count - if is_negative { 3 } else { 2 });
                spelled.push(Piece::new(Kind::Text, number));
            }
            _ => spelled.push(piece),
        }
    }
    spelled
}
