//! A ranges table or a select-option as a condition.

use super::hosts::HostRow;
use super::lines::literal;

pub const COLUMNS: [&str; 4] = ["SIGN", "OPTION", "LOW", "HIGH"];

/// `None` if every value passes. The error ends a sentence whose subject is the table.
pub fn condition(column: &str, rows: &[HostRow]) -> Result<Option<String>, String> {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for row in rows {
        if !COLUMNS.iter().all(|name| row.contains_key(*name)) {
            return Err("is no ranges table".into());
        }
        let comparison = comparison(column, row)?;
        match row["SIGN"].text.as_str() {
            "I" => included.push(comparison),
            "E" => excluded.push(format!("NOT ( {comparison} )")),
            sign => return Err(format!("has a row with the sign '{sign}'")),
        }
    }

    let mut all = Vec::new();
    if !included.is_empty() {
        all.push(grouped(included, " OR "));
    }
    all.extend(excluded);
    Ok(if all.is_empty() { None } else { Some(grouped(all, " AND ")) })
}

fn grouped(conditions: Vec<String>, joint: &str) -> String {
    if conditions.len() == 1 { conditions.concat() } else { format!("( {} )", conditions.join(joint)) }
}

fn in_a_row(flaw: &str) -> String {
    format!("has a value that {flaw}")
}

fn comparison(column: &str, row: &HostRow) -> Result<String, String> {
    let low = row["LOW"].literal().map_err(in_a_row)?;
    let option = row["OPTION"].text.as_str();
    let not = if matches!(option, "NB" | "NP") { "NOT " } else { "" };

    let operator = match option {
        "EQ" => "=",
        "NE" => "<>",
        "LT" => "<",
        "LE" => "<=",
        "GT" => ">",
        "GE" => ">=",
        "BT" | "NB" => {
            return Ok(format!("{column} {not}BETWEEN {low} AND {}", row["HIGH"].literal().map_err(in_a_row)?));
        }
        // ABAP would go on reading the pattern in HIGH.
        "CP" | "NP" if !row["HIGH"].text.trim_matches(['0', ' ']).is_empty() => {
            return Err("has a pattern that goes on in HIGH".into());
        }
        "CP" | "NP" => {
            let pattern = like_pattern(&row["LOW"].text);
            let escape = if pattern.contains('#') { " ESCAPE '#'" } else { "" };
            return Ok(format!("{column} {not}LIKE {}{escape}", literal(&pattern).map_err(in_a_row)?));
        }
        _ => return Err(format!("has a row with the option '{option}'")),
    };
    Ok(format!("{column} {operator} {low}"))
}

/// ABAP's `*` and `+` are SQL's `%` and `_`. In both, `#` takes the meaning from the next character.
fn like_pattern(pattern: &str) -> String {
    let mut like = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let plain = match character {
            '*' | '+' => {
                like.push(if character == '*' { '%' } else { '_' });
                continue;
            }
            '#' => characters.next().unwrap_or('#'),
            _ => character,
        };
        if matches!(plain, '%' | '_' | '#') {
            like.push('#');
        }
        like.push(plain);
    }
    like
}
