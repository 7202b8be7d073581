//! Which variables a statement writes, judged by its words alone.

use super::names::{Name, names};
use super::token::{Kind, Token, tokenize};

pub(super) const ASSIGNMENTS: [&str; 7] = ["=", "?=", "+=", "-=", "*=", "/=", "&&="];
/// In these sections of a call, the actual parameter is written.
const RETURNING: [&str; 4] = ["IMPORTING", "CHANGING", "RECEIVING", "TABLES"];
const PASSING: [&str; 3] = ["EXPORTING", "USING", "EXCEPTIONS"];
/// Each row has the first words of statements, and the words after which such a statement names what it writes.
const TARGETS: [(&[&str], &[&str]); 12] = [
    (&["CLEAR", "FREE", "REFRESH", "UNASSIGN"], &["CLEAR", "FREE", "REFRESH", "UNASSIGN", ":", ","]),
    (&["SORT", "CONDENSE", "TRANSLATE", "SHIFT", "OVERLAY"], &["SORT", "CONDENSE", "TRANSLATE", "SHIFT", "OVERLAY"]),
    (&["MOVE", "MOVE-CORRESPONDING", "ADD", "WRITE", "ASSIGN", "PACK", "UNPACK"], &["TO"]),
    (&["APPEND"], &["TO", "ASSIGNING", "INTO"]),
    (&["SUBTRACT"], &["FROM"]),
    (&["MULTIPLY", "DIVIDE"], &["MULTIPLY", "DIVIDE"]),
    (&["MODIFY", "DELETE"], &["MODIFY", "DELETE", "TABLE", "DUPLICATES"]),
    (&["REPLACE"], &["IN"]),
    (&["CREATE"], &["OBJECT", "DATA"]),
    (&["FIND"], &["OFFSET", "LENGTH", "COUNT", "RESULTS", "SUBMATCHES"]),
    (&["DESCRIBE", "GET"], &["LINES", "LENGTH", "FIELD", "INTO"]),
    (
        &["LOOP", "READ", "INSERT", "COLLECT", "CONCATENATE", "SPLIT", "SELECT", "CATCH", "MESSAGE", "CONVERT"],
        &["INTO", "ASSIGNING", "APPENDING"],
    ),
];
/// These may stand between such a word and its target.
const FILLERS: [&str; 9] = ["TABLE", "CORRESPONDING", "FIELDS", "OF", "@", "DATA", "FINAL", "FIELD-SYMBOL", "("];

fn is_among(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

/// The names in one statement, or in one chain, that it writes. A write through a field symbol is one to that symbol.
pub fn written(statement: &str) -> Vec<Name> {
    let mut tokens = tokenize(statement);
    tokens.retain(|token| token.kind != Kind::Comment);
    let mut starts = assigned(&tokens);
    starts.extend(returned(&tokens));
    starts.extend(named_as_targets(&tokens));
    let all = names(statement, &|_| true);
    // Of `lt[ 1 ]` and `lt[ 1 ]-a`, which start at the same byte, the longer is meant.
    let longest = |start: &usize| all.iter().rfind(|name| name.span.start == *start && !name.last().is_call).cloned();
    starts.iter().filter_map(longest).collect()
}

/// The byte at which the target of an assignment starts.
fn assigned(tokens: &[Token]) -> Vec<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        let stands_apart = index > 0 && tokens[index - 1].end() < token.offset;
        match token.text {
            "(" | "[" if depth > 0 || !stands_apart => depth += 1,
            ")" | "]" => depth -= 1,
            _ if depth > 0 || !stands_apart => {}
            sign if ASSIGNMENTS.contains(&sign) => return target_from(tokens, 0).into_iter().collect(),
            _ => break,
        }
    }
    Vec::new()
}

fn returned(tokens: &[Token]) -> Vec<usize> {
    let Some(first) = tokens.first() else { return Vec::new() };
    if is_among(first, &["METHODS", "CLASS-METHODS", "FORM", "FUNCTION"]) {
        return Vec::new();
    }
    let mut starts = Vec::new();
    // For each open bracket and for the statement itself, whether its present section returns values.
    let mut sections = vec![false];
    for (index, token) in tokens.iter().enumerate() {
        let last = sections.len() - 1;
        if matches!(token.text, "(" | "[") {
            sections.push(false);
        } else if matches!(token.text, ")" | "]") {
            sections.truncate(last.max(1));
        } else if is_among(token, &RETURNING) || is_among(token, &PASSING) {
            sections[last] = is_among(token, &RETURNING);
        } else if sections[last] && token.text == "=" {
            starts.extend(target_from(tokens, index + 1));
        } else if sections[last] && first.is("PERFORM") && token.kind == Kind::Word {
            starts.push(token.offset);
        }
    }
    starts
}

/// The bytes at which the targets start that follow a keyword, such as `INTO`.
pub(super) fn named_as_targets(tokens: &[Token]) -> Vec<usize> {
    let Some((_, words)) = TARGETS.iter().find(|(keywords, _)| tokens.first().is_some_and(|t| is_among(t, keywords)))
    else {
        return Vec::new();
    };
    let mut starts = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if !is_among(token, words) {
            continue;
        }
        let after = index + 1 + usize::from(token.is("DUPLICATES"));
        if let Some(target) = target_from(tokens, after)
            && !(token.is("DELETE") && is_among(&tokens[after], &["ADJACENT"]))
        {
            starts.push(target);
        }
        // `SPLIT` has any number of targets, and `SELECT` may have a list in parentheses.
        let is_list = tokens[0].is("SELECT") && tokens.get(after).is_some_and(|next| next.text == "(");
        if is_list || tokens[0].is("SPLIT") {
            let ends = |token: &&Token| is_among(token, &["IN", "FROM", "WHERE", "UP", "ORDER", "GROUP"]);
            let rest = tokens[after..].iter().take_while(|token| !ends(token));
            starts
                .extend(rest.filter(|token| token.kind == Kind::Word && !is_among(token, &FILLERS)).map(|t| t.offset));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn target_from(tokens: &[Token], index: usize) -> Option<usize> {
    let rest = tokens.get(index..)?;
    // A variable may itself be called `data` or `table`, and is then the last word or stands before its sign.
    let is_filler = |at: &usize| {
        is_among(&rest[*at], &FILLERS) && rest.get(at + 1).is_some_and(|next| !ASSIGNMENTS.contains(&next.text))
    };
    let target = &rest[(0..rest.len()).find(|at| !is_filler(at))?];
    (target.kind == Kind::Word).then_some(target.offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_told_from_operands() {
        for (statement, expected) in [
            ("me->a-b += c", "me->a-b"),
            ("DATA(a) = b = c", "a"),
            ("a+1(2) = b", "a"),
            ("lt[ id = b ]-net = c", "lt[ id = b ]-net"),
            ("IF a = b", ""),
            ("lo->run( EXPORTING a = b IMPORTING c = DATA(d) CHANGING e = f )", "d f"),
            ("a = lo->run( b = c )", "a"),
            ("PERFORM f USING a CHANGING b c", "b c"),
            ("METHODS m CHANGING a TYPE i", ""),
            ("CLEAR: a, b-c", "a b-c"),
            ("APPEND LINES OF a TO b", "b"),
            ("INSERT a INTO TABLE b", "b"),
            ("LOOP AT a ASSIGNING FIELD-SYMBOL(<b>) FROM c TO d WHERE e = f", "<b>"),
            ("READ TABLE a INTO b WITH KEY c = d", "b"),
            ("DELETE ADJACENT DUPLICATES FROM a", "a"),
            ("DELETE a WHERE b = c", "a"),
            ("SELECT SINGLE a, b FROM t INTO (@c, @DATA(d)) WHERE e = @f", "c d"),
            ("SELECT * FROM t INTO CORRESPONDING FIELDS OF TABLE @a", "a"),
            ("SPLIT a AT b INTO c d", "c d"),
            ("SUBTRACT a FROM b", "b"),
            ("CREATE OBJECT a EXPORTING b = c", "a"),
            ("WRITE a", ""),
        ] {
            let found: Vec<_> = written(statement).into_iter().map(|name| &statement[name.span]).collect();
            assert_eq!(found.join(" "), expected, "{statement}");
        }
    }
}
