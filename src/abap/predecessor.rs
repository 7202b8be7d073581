//! Which statement has run just before a stop, and has changed a variable there.

use std::ops::Range;

use super::effects::written;
use super::statement::{Statement, statements};

const LOOPS: [&str; 3] = ["LOOP", "DO", "WHILE"];
const LOOP_ENDS: [&str; 3] = ["ENDLOOP", "ENDDO", "ENDWHILE"];
const FORKS: [&str; 3] = ["IF", "CASE", "TRY"];
const FORK_ENDS: [&str; 3] = ["ENDIF", "ENDCASE", "ENDTRY"];
const BRANCHES: [&str; 4] = ["ELSE", "ELSEIF", "WHEN", "CATCH"];
const PROCEDURES: [&str; 4] = ["METHOD", "FORM", "FUNCTION", "MODULE"];

pub struct Writer {
    pub line: u32,
    /// The statement, on one line and without comments.
    pub text: String,
}

fn is(statement: &Statement, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| statement.tokens[0].is(keyword))
}

/// 1 where a block opens, and -1 where one ends.
fn nesting(statement: &Statement) -> i32 {
    i32::from(is(statement, &LOOPS) || is(statement, &FORKS))
        - i32::from(is(statement, &LOOP_ENDS) || is(statement, &FORK_ENDS))
}

/// Where the block that opens or ends at the first of these has its other end.
fn other_end(all: &[Statement], mut indexes: impl Iterator<Item = usize>) -> Option<usize> {
    let mut depth = 0;
    indexes.find(|index| {
        depth += nesting(&all[*index]);
        depth == 0
    })
}

/// The block from which several ways lead to the statement at `here`, if there is one.
fn joining_block(all: &[Statement], here: usize) -> Option<Range<usize>> {
    let previous = here - 1;
    if all.get(here).is_some_and(|statement| is(statement, &FORK_ENDS)) {
        Some(other_end(all, (0..=here).rev())?..here)
    } else if nesting(&all[previous]) < 0 {
        Some(other_end(all, (0..here).rev())?..previous)
    } else if is(&all[previous], &LOOPS) {
        Some(previous..other_end(all, previous..all.len())?)
    } else {
        None
    }
}

fn text(statement: &Statement) -> String {
    let mut text = String::new();
    let mut end = statement.tokens[0].offset;
    for token in &statement.tokens {
        if token.offset != end {
            text.push(' ');
        }
        text += token.text;
        end = token.end();
    }
    text + "."
}

/// Whether the statement names the variable, a part of it, or what it is part of, as something that it writes.
fn names_as_written(text: &str, variable: &str) -> bool {
    let own = |name: &str| name.to_uppercase().trim_start_matches("ME->").to_owned();
    let holds = |whole: &str, part: &str| {
        part.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '[', '+', '(']))
    };
    let variable = own(variable);
    written(text)
        .iter()
        .map(|name| own(&text[name.span.clone()]))
        .any(|name| holds(&name, &variable) || holds(&variable, &name))
}

/// The statements that can have changed the variable just before a stop on `line`. Only where ways join are there several.
pub fn writers(source: &str, line: u32, variable: &str) -> Vec<Writer> {
    let all = statements(source);
    let here = all.partition_point(|statement| statement.last_line < line);
    if here == 0 {
        return Vec::new();
    }
    let writer = |index: usize| Writer { line: all[index].first_line, text: text(&all[index]) };
    let Some(block) = joining_block(&all, here) else {
        let previous = &all[here - 1];
        let ends_something = previous.tokens[0].text.to_uppercase().starts_with("END");
        let is_unknown = ends_something || is(previous, &PROCEDURES) || is(previous, &["ELSE", "WHEN"]);
        return if is_unknown { Vec::new() } else { vec![writer(here - 1)] };
    };
    let ends_branch = |statement: &Statement| nesting(statement) < 0 || is(statement, &BRANCHES);
    let is_last = |index: &usize| {
        let is_plain = nesting(&all[*index]) == 0 && !is(&all[*index], &BRANCHES);
        (is_plain && ends_branch(&all[index + 1])) || is(&all[*index], &LOOPS)
    };
    // What none of them names is written through a field symbol, a reference or a call.
    let (named, others): (Vec<_>, Vec<_>) =
        block.filter(is_last).map(writer).partition(|writer| names_as_written(&writer.text, variable));
    if named.is_empty() { others } else { named }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_ways_join_the_last_statement_of_each_counts_if_it_writes_the_variable() {
        let source = "FORM f.|a = 1.|IF x = 1.|a = 2.|b = 1.|ELSE.|me->a-c = 3.|ENDIF.|LOOP AT t INTO r.|b = 2.|a += r.|ENDLOOP.|\
                      CASE x.|WHEN 1.|a = 4.|WHEN 2.|CLEAR a.|ENDCASE.|ENDFORM."
            .replace('|', "\n");
        let cases: [(u32, &str, &[u32]); 9] = [
            (2, "A", &[]),
            (3, "A", &[2]),
            (8, "B", &[5]),
            (9, "A", &[7]),
            (10, "R", &[9]),
            (10, "A", &[11]),
            (13, "A", &[11]),
            (19, "A", &[15, 17]),
            (19, "ALIASED", &[15, 17]),
        ];
        for (line, variable, expected) in cases {
            let found: Vec<_> = writers(&source, line, variable).iter().map(|writer| writer.line).collect();
            assert_eq!(found, expected, "{variable} before line {line}");
        }
    }
}
