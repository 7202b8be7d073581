//! Translates the conditions of `WHERE`, `ON`, `HAVING` and `CASE`.

use super::{Term, Translator, align, decimals, joined};
use crate::sandbox::runtime::{Outcome, Typed, runtime_error, unsupported};
use crate::sandbox::syntax::{Expr, Sql};

/// A pattern of `LIKE` or `CP`, for SQLite's `GLOB`, which respects case as SAP's databases do.
fn glob(pattern: &str, [anything, one]: [char; 2], escape: Option<char>) -> String {
    let (mut glob, mut is_escaped) = (String::new(), false);
    for symbol in pattern.chars() {
        if !is_escaped && Some(symbol) == escape {
            is_escaped = true;
            continue;
        }

        if !is_escaped && symbol == anything {
            glob.push('*');
        } else if !is_escaped && symbol == one {
            glob.push('?');
        } else if matches!(symbol, '*' | '?' | '[') {
            glob += &format!("[{symbol}]");
        } else {
            glob.push(symbol);
        }
        is_escaped = false;
    }
    glob
}

impl Translator<'_> {
    pub(super) fn condition(&mut self, condition: &Sql) -> Outcome<String> {
        Ok(match condition {
            Sql::Logical(word, parts) => {
                joined(&parts.iter().map(|part| self.condition(part)).collect::<Outcome<Vec<_>>>()?, word)
            }
            Sql::Not(inner) => format!("NOT ({})", self.condition(inner)?),
            Sql::Compare(left, operator, right) => {
                let mut terms = self.terms([&**left, right].into_iter())?;
                align(&mut terms)?;
                format!("{} {operator} {}", terms[0].sql, terms[1].sql)
            }
            Sql::IsNull(value) => format!("{} IS NULL", self.term(value, None)?.sql),
            Sql::IsInitial(value) => {
                let term = self.term(value, None)?;
                self.compared(&term, "=", term.ty.initial())?
            }
            Sql::Like { value, pattern, escape } => {
                let escape = escape.as_deref().map(|escape| self.pattern_text(escape)).transpose()?;
                let escape = escape.and_then(|escape| escape.chars().next());
                let pattern = Typed::string(&glob(&self.pattern_text(pattern)?, ['%', '_'], escape));
                format!("{} GLOB {}", self.term(value, None)?.sql, self.bind(pattern, None)?.sql)
            }
            Sql::InRange(value, ranges) => {
                let term = self.term(value, None)?;
                self.in_ranges(&term, &self.host(&Expr::Body(ranges.clone().into()))?)?
            }
            Sql::InQuery(value, query) => match (self.term(value, None)?, self.query(query)?) {
                (term, (sql, columns)) if columns.len() == 1 && decimals(&term.ty) == decimals(&columns[0].1.ty) => {
                    format!("{} IN ({sql})", term.sql)
                }
                _ => return unsupported("the subquery has to give one column of the same type"),
            },
            Sql::Exists(query) => format!("EXISTS ({})", self.query(query)?.0),
            _ => return unsupported("it needs a condition, and the sandbox has no dynamic SQL"),
        })
    }

    fn pattern_text(&self, value: &Sql) -> Outcome<String> {
        match self.constant(value)? {
            Some(text) => Ok(text.text().into_owned()),
            None => unsupported("LIKE needs a host value"),
        }
    }

    fn compared(&mut self, term: &Term, operator: &str, value: Typed) -> Outcome<String> {
        let mut terms = [term.clone(), self.bind(value, Some(&term.ty))?];
        align(&mut terms)?;
        Ok(format!("{} {operator} {}", terms[0].sql, terms[1].sql))
    }

    fn in_ranges(&mut self, term: &Term, ranges: &Typed) -> Outcome<String> {
        const OPERATORS: [(&str, &str); 6] =
            [("EQ", "="), ("NE", "<>"), ("LT", "<"), ("LE", "<="), ("GT", ">"), ("GE", ">=")];

        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for range in ranges.rows()? {
            let (option, low) = (range.field("OPTION")?.text().into_owned(), range.field("LOW")?);
            let test = match (option.as_str(), OPERATORS.iter().find(|(name, _)| *name == option)) {
                (_, Some((_, operator))) => self.compared(term, operator, low)?,
                ("BT" | "NB", _) => format!(
                    "{} AND {}",
                    self.compared(term, ">=", low)?,
                    self.compared(term, "<=", range.field("HIGH")?)?
                ),
                ("CP" | "NP", _) => format!(
                    "{} GLOB {}",
                    term.sql,
                    self.bind(Typed::string(&glob(&low.text(), ['*', '+'], Some('#'))), None)?.sql
                ),
                _ => return invalid_range(),
            };

            let test = format!("{}({test})", if matches!(option.as_str(), "NB" | "NP") { "NOT " } else { "" });
            match &*range.field("SIGN")?.text() {
                "I" => included.push(test),
                "E" => excluded.push(test),
                _ => return invalid_range(),
            }
        }

        let included = if included.is_empty() { "1".into() } else { joined(&included, "OR") };
        Ok(format!("({included} AND NOT ({}))", joined(&excluded, "OR")))
    }
}

fn invalid_range<T>() -> Outcome<T> {
    runtime_error("SAPSQL_IN_ITAB_ILLEGAL_OPTION", "A row of the range has no valid SIGN or OPTION.")
}
