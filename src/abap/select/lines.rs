//! Literals and lines, as SAP's data preview takes them.

use crate::abap::token::Tokens;

/// SAP cuts a line after 255 characters.
const MAX_LINE_CHARACTERS: usize = 250;

/// The text in quotes. The error ends the sentence "a value that …".
pub fn literal(text: &str) -> Result<String, &'static str> {
    if text.contains(char::is_control) {
        return Err("holds a line end or another control character");
    }
    let quoted = format!("'{}'", text.replace('\'', "''"));
    // A comma may follow on the same line.
    if width(&quoted) >= MAX_LINE_CHARACTERS { Err("is longer than a line of ABAP") } else { Ok(quoted) }
}

/// ABAP counts in UTF-16.
fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Whether `in_lines` can keep every line within SAP's limit.
pub fn fits_lines(statement: &str) -> bool {
    words(statement).into_iter().all(|word| width(word) <= MAX_LINE_CHARACTERS)
}

/// The pieces between the blanks and line ends that stand outside of literals.
fn words(statement: &str) -> Vec<&str> {
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    for token in Tokens::new(statement) {
        match spans.last_mut() {
            Some(span) if span.end == token.offset => span.end = token.end(),
            _ => spans.push(token.offset..token.end()),
        }
    }
    spans.into_iter().map(|span| &statement[span]).collect()
}

/// Breaks the statement into lines that SAP reads whole.
pub fn in_lines(statement: &str) -> String {
    let mut lines = String::new();
    let mut used = 0;
    for word in words(statement) {
        if !lines.is_empty() {
            if used + 1 + width(word) > MAX_LINE_CHARACTERS {
                lines += "\r\n";
                used = 0;
            }
            // A further line starts with a blank too, since a star in the first column would make it a comment.
            lines.push(' ');
        }
        lines += word;
        used += 1 + width(word);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::token::{Kind, tokenize};
    use crate::abap::value::unquoted;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_stays_one_literal_on_one_line(texts in proptest::collection::vec("[a-z'`\"|*. ä😀]{0,100}", 1..12)) {
            let literals: Vec<_> = texts.iter().map(|text| literal(text).unwrap()).collect();
            let sent = in_lines(&format!("SELECT * FROM t\nWHERE a IN ( {} )", literals.join(" * ")));
            assert!(sent.split("\r\n").all(|line| width(line) <= 255 && !line.contains('\n')));
            let tokens = tokenize(&sent);
            let read: Vec<_> = tokens.iter().filter(|token| token.kind == Kind::Text).map(|token| unquoted(token.text)).collect();
            assert_eq!((read, tokens.len()), (texts.clone(), 8 + 2 * texts.len()));
        }
    }

    #[test]
    fn what_no_literal_can_hold_is_refused() {
        assert!(literal("a\nb").is_err() && literal(&"'".repeat(130)).is_err());
    }
}
