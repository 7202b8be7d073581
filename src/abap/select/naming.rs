//! SAP reads the rows into a table that it declares from the list of columns, so each column needs a name of its own.

use std::collections::HashSet;

use super::hosts::Known;
use super::tree::{Column, Part, Query, Term};
use super::writer::{Writer, plain_text};

const MAX_NAME_CHARACTERS: usize = 26;

/// Gives an alias to each expression and each repeated column, and sorts by those aliases.
pub fn name_columns(query: &mut Query) -> Result<(), String> {
    // SAP names a lone count itself.
    let is_lone_count = query.first.only_counts() && query.first.group_by.is_empty() && query.others.is_empty();
    if !is_lone_count || !query.order.is_empty() {
        add_aliases(query);
    }
    for key in &mut query.order {
        if let Some(column) = listed_column(&key.term, &query.first.columns)? {
            key.term = match &column.alias {
                Some(alias) => Term(vec![Part::Column(alias.clone())]),
                None => column.term.clone(),
            };
        }
    }
    Ok(())
}

/// SAP takes a lone `COUNT(*)` for a single value even with a GROUP BY, and then fails. Another column in front prevents
/// that. Gives how many columns it has added.
pub fn widen_lone_count(query: &mut Query) -> usize {
    let branch = &query.first;
    if !branch.only_counts() || branch.is_distinct || !query.others.is_empty() {
        return 0;
    }
    let Some(term) = branch.group_by.first().cloned() else { return 0 };

    let alias = Some(unused_name("grouped", &mut names_in(query)));
    query.first.columns.insert(0, Column { term, alias });
    1
}

fn add_aliases(query: &mut Query) {
    let mut used = names_in(query);
    let explicit = query.first.columns.iter().filter(|column| column.alias.is_some());
    let mut listed: HashSet<String> = explicit.filter_map(Column::name).collect();
    for (place, column) in query.first.columns.iter_mut().enumerate() {
        let has_own_name = column.alias.is_some() || column.name().is_some_and(|name| listed.insert(name));
        if !has_own_name && !column.term.is_star() {
            column.alias = Some(unused_name(&name_for(&column.term, place), &mut used));
        }
    }

    // The SELECTs of a UNION have to agree in their names.
    for (_, branch) in &mut query.others {
        for (column, first) in branch.columns.iter_mut().zip(&query.first.columns) {
            if column.name() != first.name() && !column.term.is_star() && !first.term.is_star() {
                column.alias = first.name();
            }
        }
    }
}

/// Every name in the statement, in upper case. An alias must not hide one of them.
fn names_in(query: &Query) -> HashSet<String> {
    let text = Writer::new(&Known::default()).whole_statement(query).to_uppercase();
    words_of(&text).into_iter().map(String::from).collect()
}

fn words_of(text: &str) -> Vec<&str> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    words.filter(|word| !word.is_empty()).collect()
}

/// `SUM( dmbtr )` is called `sum_dmbtr`, and `b~kunnr` is called `b_kunnr`.
fn name_for(term: &Term, place: usize) -> String {
    let text = plain_text(term).to_lowercase().replace("(*)", " all");
    let name = words_of(&text).join("_");
    let is_usable = text.starts_with(|first: char| first.is_ascii_alphabetic()) && name.len() <= MAX_NAME_CHARACTERS;
    if is_usable { name } else { format!("column_{}", place + 1) }
}

fn unused_name(wanted: &str, used: &mut HashSet<String>) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while !used.insert(name.to_uppercase()) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

/// The column that a sort key stands for, if the key is its place in the list or repeats its expression.
fn listed_column<'a>(key: &Term, columns: &'a [Column]) -> Result<Option<&'a Column>, String> {
    if key.as_column().is_some() {
        return Ok(None);
    }
    let text = plain_text(key);
    let Ok(place) = text.parse::<usize>() else {
        return Ok(columns.iter().find(|column| is_same_text(&plain_text(&column.term), &text)));
    };

    match columns.get(..place) {
        Some(up_to @ [.., column]) if !up_to.iter().any(|column| column.term.is_star()) => Ok(Some(column)),
        _ => Err(format!("ORDER BY {place} is not the place of a listed column. Write the column's name.")),
    }
}

/// Letter case counts only where there is a literal.
fn is_same_text(one: &str, other: &str) -> bool {
    one == other || (!one.contains(['\'', '`']) && one.eq_ignore_ascii_case(other))
}
