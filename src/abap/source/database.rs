//! Tells statements on the database from those on internal tables, and queries that are loops from those that are not.

use rustc_hash::FxHashSet;

use super::statement::Record;
use super::{BlockKind, StatementKind};
use crate::abap::grammar::Rule;
use crate::abap::token::{Token, end_of_run, is_at, is_attached};

/// Corrects the kinds that a statement's own words cannot settle.
pub(super) fn settle_kinds(text: &str, statements: &mut [Record]) {
    find_query_loops(text, statements);
    if statements.iter().any(|statement| statement.kind == StatementKind::Modify) {
        find_database_changes(text, statements);
    }
}

/// Whether a query is a loop shows only at its `ENDSELECT`.
fn find_query_loops(text: &str, statements: &mut [Record]) {
    let mut queries = Vec::new();
    for index in 0..statements.len() {
        match statements[index].kind {
            StatementKind::Select => queries.push(index),
            StatementKind::Close(BlockKind::Select) => {
                while let Some(query) = queries.pop() {
                    if may_loop(&statements[query].tokens(text)) {
                        statements[query].kind = StatementKind::Open(BlockKind::Select);
                        break;
                    }
                }
            }
            other if other.ends_procedure() => queries.clear(),
            _ => {}
        }
    }
}

/// `MODIFY a FROM b` names no row, so on an internal table it works only during a loop over that table.
fn find_database_changes(text: &str, statements: &mut [Record]) {
    let mut looped_over = FxHashSet::default();
    for head in statements.iter().filter(|statement| statement.kind == StatementKind::Open(BlockKind::Loop)) {
        looped_over.extend(head.tokens(text).iter().map(|token| token.text.to_ascii_uppercase()));
    }

    for statement in statements.iter_mut().filter(|statement| statement.kind == StatementKind::Modify) {
        let tokens = statement.tokens(text);
        let names_no_row = tokens.len() == 2 || (is_at(&tokens, 2, "FROM") && end_of_run(&tokens, 3) == tokens.len());
        let Some(table) = tokens.get(1).filter(|table| names_no_row && !table.text.contains(['-', '<'])) else {
            continue;
        };
        if !looped_over.contains(&table.text.to_ascii_uppercase()) {
            statement.kind = StatementKind::ChangeDatabase;
        }
    }
}

/// For an `INSERT`, a `MODIFY` or a `DELETE`.
pub(super) fn is_on_database(tokens: &[Token]) -> bool {
    let after_table = end_of_run(tokens, 1);
    let is_named_at_run_time = is_at(tokens, 1, "(") && is_attached(tokens, 2);
    if is_named_at_run_time || tokens.iter().any(|token| token.is("@")) || is_at(tokens, 1, "INTO") {
        return true;
    }

    match &tokens[after_table..] {
        [client, specified, ..] if client.is("CLIENT") && specified.is("SPECIFIED") => true,
        [connection, _, ..] if connection.is("CONNECTION") => true,
        [from, source, _, ..] if from.is("FROM") && (source.is("TABLE") || source.is("(")) => true,
        [from, ..] => from.is("FROM") && tokens[0].is("INSERT"),
        [] => false,
    }
}

/// Whether a query hands over its rows one by one, so that an `ENDSELECT` may belong to it.
fn may_loop(query: &[Token]) -> bool {
    if is_at(query, 1, "SINGLE") {
        return false;
    }
    let clauses = Rule::named("SELECT").map(|rule| rule.clauses(query)).unwrap_or_default();
    let has_clause = |words: &str| clauses.iter().any(|clause| clause.words == words);
    let fills_table = clauses.iter().any(|clause| clause.words.ends_with("TABLE"));

    has_clause("PACKAGE SIZE") || !(fills_table || gives_one_row(query))
}

/// Whether a query only aggregates, so that it has one row also if it finds none.
pub(in crate::abap) fn gives_one_row(query: &[Token]) -> bool {
    const AGGREGATES: [&str; 5] = ["COUNT", "SUM", "MIN", "MAX", "AVG"];

    let mut aggregates = false;
    let mut at = 0;
    while at < query.len() {
        if query[at].is_any(&["GROUP", "UNION", "OVER"]) {
            return false;
        }
        aggregates |= query[at].is_any(&AGGREGATES) && is_at(query, at + 1, "(");
        at = end_of_run(query, at);
    }
    aggregates
}
