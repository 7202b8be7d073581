//! Literals and lines, as SAP's data preview takes them. It tidies the text before it compiles it, with no regard for
//! literals: it cuts long lines, drops comments, and makes one blank of several.

use std::ops::Range;

use crate::abap::token::{Kind, Tokens};

/// SAP cuts a line after 255 characters.
const MAX_LINE_CHARACTERS: usize = 250;

/// The text in quotes. The error ends the sentence "a value that …".
pub fn literal(text: &str) -> Result<String, &'static str> {
    let quoted = format!("'{}'", text.replace('\'', "''"));
    match flaw_of_literal(&quoted) {
        Some(flaw) => Err(flaw),
        None => Ok(quoted),
    }
}

/// Why SAP would not read the literal as it is written.
fn flaw_of_literal(quoted: &str) -> Option<&'static str> {
    if quoted.contains(char::is_control) {
        Some("holds a line end or another control character")
    } else if quoted.contains('"') {
        Some("holds a double quote, where SAP's data preview sees a comment (LIKE with _ in its place finds it)")
    } else if quoted.contains("  ") {
        Some("holds several blanks in a row, of which SAP's data preview keeps one (LIKE with _ for each finds it)")
    } else if width(quoted) >= MAX_LINE_CHARACTERS {
        // The last place is left for a comma.
        Some("is longer than a line of ABAP, which holds 255 characters")
    } else {
        None
    }
}

/// ABAP counts in UTF-16.
fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Refuses a statement that `in_lines` cannot get to SAP unchanged. The error is a message for the user.
pub fn refuse_what_no_line_holds(statement: &str) -> Result<(), String> {
    let mut literals = Tokens::new(statement).filter(|token| matches!(token.kind, Kind::Text | Kind::String));
    if let Some(flaw) = literals.find_map(|literal| flaw_of_literal(literal.text)) {
        return Err(format!("Nothing was sent, since a literal {flaw}."));
    }
    if unbreakable_stretches(statement).into_iter().any(|stretch| width(stretch) > MAX_LINE_CHARACTERS) {
        return Err("A name is longer than a line of ABAP, which holds 255 characters.".into());
    }
    Ok(())
}

/// The stretches between which a line may end. A star never starts one, since it would make the line a comment even
/// behind blanks.
fn unbreakable_stretches(statement: &str) -> Vec<&str> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for token in Tokens::new(statement) {
        match spans.last_mut() {
            Some(span) if span.end == token.offset || token.text.starts_with('*') => span.end = token.end(),
            _ => spans.push(token.offset..token.end()),
        }
    }
    spans.into_iter().map(|span| &statement[span]).collect()
}

/// Breaks the statement into lines that SAP reads whole.
pub fn in_lines(statement: &str) -> String {
    let mut lines = String::new();
    let mut used = 0;
    for stretch in unbreakable_stretches(statement) {
        if !lines.is_empty() {
            if used + 1 + width(stretch) > MAX_LINE_CHARACTERS {
                lines += "\r\n";
                used = 0;
            }
            lines.push(' ');
        }
        lines += stretch;
        used += 1 + width(stretch);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::token::tokenize;
    use crate::abap::value::unquoted;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_stays_one_literal_on_one_line(texts in proptest::collection::vec("([a-z'`|*.ä😀] ?){0,60}", 1..12)) {
            let literals: Vec<_> = texts.iter().map(|text| literal(text).unwrap()).collect();
            let sent = in_lines(&format!("SELECT * FROM t\nWHERE a IN ( {} )", literals.join(" * ")));
            for line in sent.split("\r\n") {
                assert!(width(line) <= 255 && !line.contains('\n') && !line.trim_start().starts_with('*'), "{line}");
            }

            let tokens = tokenize(&sent);
            let read: Vec<_> = tokens.iter().filter(|token| token.kind == Kind::Text).map(|token| unquoted(token.text)).collect();
            assert_eq!((read, tokens.len()), (texts.clone(), 8 + 2 * texts.len()));
        }
    }

    #[test]
    fn what_sap_would_read_otherwise_is_refused() {
        for text in ["a\nb", "a  b", "5\"", &"'".repeat(130)] {
            assert!(literal(text).is_err(), "{text}");
        }
    }
}
