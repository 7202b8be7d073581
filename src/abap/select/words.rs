//! The words of a SELECT, without its comments and in ABAP's spelling.

use crate::abap::token::{Kind, Token, Tokens};

pub const COMPARISONS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];
/// A comment that holds one of these may be the rest of a query.
const SIGNS_OF_CODE: [&str; 16] = [
    "FROM",
    "JOIN",
    "ON",
    "WHERE",
    "AND",
    "OR",
    "GROUP",
    "HAVING",
    "ORDER",
    "DESC",
    "DESCENDING",
    "UP",
    "LIMIT",
    "OFFSET",
    "UNION",
    "FETCH",
];

#[derive(Debug, Clone)]
pub struct Word {
    pub kind: Kind,
    pub text: String,
    /// Whether it follows the word before it with no blank.
    pub is_joined: bool,
}

impl Word {
    fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), is_joined: false }
    }

    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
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

/// The words as they were written, with one blank wherever they stood apart.
pub fn text(words: &[Word]) -> String {
    let mut text = String::new();
    for word in words {
        if !text.is_empty() && !word.is_joined {
            text.push(' ');
        }
        text += &word.text;
    }
    text
}

/// For a text of our own, which has no comment.
pub fn of(text: &str) -> Vec<Word> {
    of_tokens(&Vec::from_iter(Tokens::new(text)))
}

pub fn of_tokens(tokens: &[Token]) -> Vec<Word> {
    let mut words = Vec::new();
    let mut previous_end = None;
    for token in tokens {
        words.push(Word { is_joined: previous_end == Some(token.offset), ..Word::new(token.kind, token.text) });
        previous_end = Some(token.end());
    }
    words
}

/// What someone has typed, without comments and the final period. Nothing that is left can end a statement or start
/// another.
pub fn of_one_statement(text: &str) -> Result<Vec<Word>, String> {
    let mut words = with_abap_spelling(of_tokens(&without_comments(text)?));
    while words.last().is_some_and(|last| last.is_any(&[".", ";", "ENDSELECT"])) {
        words.pop();
    }
    refuse_foreign(&words)?;
    Ok(words)
}

/// Refuses whatever could end the statement, or change how the rest of it is read.
pub fn refuse_foreign(words: &[Word]) -> Result<(), String> {
    match words.iter().find_map(what_is_foreign) {
        Some(problem) => Err(problem.into()),
        None => Ok(()),
    }
}

fn what_is_foreign(word: &Word) -> Option<&'static str> {
    if word.is_any(&[".", ";", ":"]) {
        Some("Only one statement can be sent, and this has more. Between a table and its column, write ~.")
    } else if is_unclosed(&word.text, '\'') || is_unclosed(&word.text, '`') {
        Some("A quote is not closed on its line. Inside a literal, write it twice.")
    } else if word.kind == Kind::Template {
        Some("SQL takes no string template. Write the text in single quotes.")
    } else if word.kind == Kind::Comment {
        Some("A comment would hide a part of the query. Take it out.")
    } else if word.text.contains(char::is_control) {
        Some("The query holds a control character. Take it out.")
    } else {
        None
    }
}

/// The lexer ends such a literal with its line. Once the statement is on one line, it would swallow the next quote.
fn is_unclosed(text: &str, quote: char) -> bool {
    text.starts_with(quote) && text.matches(quote).count() % 2 == 1
}

/// Leaves out ABAP's comments, and those of other SQL dialects.
fn without_comments(text: &str) -> Result<Vec<Token<'_>>, String> {
    let is_one_line = !text.trim().contains(['\r', '\n']);
    let mut kept = Vec::new();
    let mut tokens = Tokens::new(text);
    while let Some(token) = tokens.next() {
        let rest = tokens.rest();
        if token.is("/") && rest.starts_with('*') {
            let length = rest[1..].find("*/").ok_or("A comment that starts with /* is not closed.")?;
            tokens.skip_bytes(length + "**/".len());
        } else if token.is("-") && rest.starts_with('-') {
            let comment = rest.split(['\r', '\n']).next().unwrap_or_default();
            tokens.skip_bytes(comment.len());
            refuse_comment_over_code(comment, is_one_line)?;
        } else if let Some(comment) = token.text.strip_prefix('"') {
            if comment.contains('"') {
                return Err(format!(
                    "In ABAP a double quote starts a comment, which would hide `{}`. Write texts in single quotes, and \
                     names with none.",
                    token.text
                ));
            }
            refuse_comment_over_code(comment, is_one_line)?;
        } else if token.kind != Kind::Comment {
            kept.push(token);
        }
    }
    Ok(kept)
}

/// A prompt turns the line ends of a pasted text into blanks, and a comment then hides the lines that came after it.
fn refuse_comment_over_code(comment: &str, is_one_line: bool) -> Result<(), String> {
    let mut words = comment.split(|character: char| !character.is_alphanumeric() && character != '_');
    let has_keyword = words.any(|word| SIGNS_OF_CODE.iter().any(|keyword| word.eq_ignore_ascii_case(keyword)));
    if is_one_line && (has_keyword || comment.contains([',', '=', '<', '>', '+', '*'])) {
        return Err("A comment runs to the end of the line, and would hide a part of the query. Take it out.".into());
    }
    Ok(())
}

/// People start a line with the star of `SELECT *`, where ABAP would see a comment.
pub fn with_star_of_list_indented(text: &str) -> String {
    let mut tokens = Tokens::new(text).skip_while(|token| token.kind == Kind::Comment);
    let start_of_list = tokens.find(|token| !["SELECT", "SINGLE", "DISTINCT"].iter().any(|word| token.is(word)));

    let mut indented = text.to_owned();
    if let Some(star) = start_of_list {
        let mut words = star.text.split_whitespace();
        if words.next() == Some("*") && words.next().is_none_or(|word| word.eq_ignore_ascii_case("FROM")) {
            indented.insert(star.offset, ' ');
        }
    }
    indented
}

/// The lines that start with a star.
pub fn star_comments(text: &str) -> Vec<Token<'_>> {
    Tokens::new(text).filter(|token| token.kind == Kind::Comment && token.text.starts_with('*')).collect()
}

/// Writes `!=` as `<>` and `==` as `=`, and puts a number with decimals in quotes.
fn with_abap_spelling(words: Vec<Word>) -> Vec<Word> {
    let mut spelled: Vec<Word> = Vec::new();
    for word in words {
        let ends_operator = word.is_joined && word.is("=");
        let ends_number = word.is_joined && word.kind == Kind::Number;
        match &mut spelled[..] {
            [.., mark] if ends_operator && mark.is("!") => mark.text = "<>".into(),
            [.., equals] if ends_operator && equals.is("=") => {}
            [.., whole, point] if ends_number && whole.kind == Kind::Number && point.is(".") && point.is_joined => {
                *whole = Word::new(Kind::Text, format!("'{}.{}'", whole.text, word.text));
                spelled.pop();
            }
            _ => spelled.push(word),
        }
    }
    spelled
}
