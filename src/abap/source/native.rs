//! The bodies of database procedures and of `EXEC SQL`, which are not ABAP: their periods and colons end nothing.

use logos::Logos;

use crate::abap::token::Token;

/// The parts of SQL in which a word is no keyword, and the words themselves.
#[derive(Logos, PartialEq)]
enum Sql {
    #[regex(r"--[^\n]*|\n\*[^\n]*", allow_greedy = true)]
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    Comment,
    #[regex(r#"'[^'\n]*'|"[^"\n]*""#)]
    Quoted,
    #[regex(r"[A-Za-z0-9_]+")]
    Word,
}

/// The keyword that ends the body, if the statement starts one.
pub fn closing_keyword(statement: &[Token]) -> Option<&'static str> {
    match statement {
        [method, _, by, database, ..] if method.is("METHOD") && by.is("BY") && database.is("DATABASE") => {
            Some("ENDMETHOD")
        }
        [exec, sql, ..] if exec.is("EXEC") && sql.is("SQL") => Some("ENDEXEC"),
        _ => None,
    }
}

/// The length in bytes of the body that `text` starts with.
pub fn body_length(text: &str, closing_keyword: &str) -> usize {
    for (token, span) in Sql::lexer(text).spanned() {
        let is_keyword = token == Ok(Sql::Word) && text[span.clone()].eq_ignore_ascii_case(closing_keyword);
        if is_keyword && text[span.end..].trim_start().starts_with('.') {
            return span.start;
        }
    }
    text.len()
}
