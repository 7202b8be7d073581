//! The variables that an expression names, and the rows that its table expressions pick.

use std::sync::Arc;

use super::evaluator::{Evaluator, Found, unsupported};
use super::operands::IDS_PER_REQUEST;
use super::value::Value;
use super::{NoValue, Outcome};
use crate::abap::expression::{Expr, PRIMARY_KEY, RowKey, Search};
use crate::engine::{Shape, Variable};

/// SAP cannot search a table, so the key of each row is read, at about 1 KB a value.
const MAX_SEARCHED_ROWS: u64 = 1_000;
/// A search reads this many rows first. Through references it reads no more, since each takes a request in the batch.
const FIRST_SEARCHED_ROWS: u64 = 50;

/// A variable that is yet to be looked up.
struct Place {
    name: String,
    /// Whether the name is built on an id of SAP's, so that the answer comes under it.
    is_id: bool,
    /// The same place in the next row, which a loop is likely to want after the step.
    next: Option<String>,
}

impl Place {
    fn named(name: String) -> Self {
        Self { name, is_id: false, next: None }
    }

    fn row(table: &Variable, index: u64) -> Self {
        Self { name: table.row_id(index), is_id: true, next: None }
    }

    fn with(self, selector: &str) -> Self {
        let is_id = self.is_id && !selector.contains('>');
        Self { name: self.name + selector, is_id, next: self.next.map(|next| next + selector) }
    }
}

/// What a path selects from, and how, unless it is a name or a row.
fn selection(path: &Expr) -> Option<(&Expr, String)> {
    match path {
        Expr::Field(base, name) => Some((base, format!("-{name}"))),
        Expr::Attribute(base, name) => Some((base, format!("->{name}"))),
        Expr::Dereference(base) => Some((base, "->*".into())),
        Expr::Body(base) => Some((base, "[]".into())),
        _ => None,
    }
}

/// The name of a path that holds nothing to compute. In a key, it is what follows the row's name.
fn fixed_name(path: &Expr) -> Option<String> {
    match path {
        Expr::Name(name) => Some(name.to_string()),
        Expr::Static(class, name) => Some(format!("{class}=>{name}")),
        Expr::CurrentRow => Some(String::new()),
        Expr::Row(table, row) => match **row {
            RowKey { key: None, search: Search::Index(Expr::Integer(index)) } => {
                Some(format!("{}[{index}]", fixed_name(table)?))
            }
            _ => None,
        },
        _ => selection(path).and_then(|(base, selector)| Some(fixed_name(base)? + &selector)),
    }
}

pub fn is_fixed(path: &Expr) -> bool {
    fixed_name(path).is_some()
}

fn no_row(table: &Variable, index: i64) -> NoValue {
    let rows = if table.rows == 1 { "row" } else { "rows" };
    NoValue::Fault(format!("{} has {} {rows}, and so no row {index}.", table.own_name(), table.rows))
}

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, path: &Expr) -> Outcome<Arc<Variable>> {
        // A fixed name is asked for at once, beside the tables on its way.
        let fixed = fixed_name(path).map(|name| self.look_up(&Place::named(name)));
        match (fixed, self.place(path)) {
            (Some(Ok(variable)), _) => Ok(variable),
            (_, Err(reason @ (NoValue::Fault(_) | NoValue::Invalid(_)))) | (None, Err(reason)) => Err(reason),
            (Some(Err(reason)), _) => Err(reason),
            (None, Ok(place)) => self.look_up(&place),
        }
    }

    fn place(&mut self, path: &Expr) -> Outcome<Place> {
        if let Expr::Row(table, row) = path {
            let (table, index) = self.row(table, row)?;
            let index = match (index, &row.search) {
                (Ok(index), _) => index,
                (Err(index), Search::Index(_)) => return Err(no_row(&table, index)),
                (Err(_), _) => return Err(NoValue::Fault(format!("{} has no row with this key.", table.own_name()))),
            };
            return Ok(Place { next: Some(table.row_id(index + 1)), ..Place::row(&table, index) });
        }
        let Some((base, selector)) = selection(path) else {
            return match fixed_name(path) {
                Some(name) => Ok(Place::named(name)),
                None => self.find(path).and(Err(unsupported("the parts of a computed value"))),
            };
        };
        let base = self.place(base)?;
        let known = self.values.operand(&base.name).flatten().or(self.values.answer_to(&base.name));
        if selector.starts_with("->") && known.is_some_and(|reference| reference.is_initial_reference()) {
            return Err(NoValue::Fault(format!("{} is not bound.", base.name)));
        }
        Ok(base.with(&selector))
    }

    fn note_use(&mut self, name: &str, is_id: bool) {
        if is_id { &mut self.used.ids } else { &mut self.used.names }.insert(name.into());
    }

    fn look_up(&mut self, place: &Place) -> Outcome<Arc<Variable>> {
        let Place { name, is_id, next } = place;
        self.note_use(name, *is_id);
        if let Some(next) = next {
            self.note_use(next, *is_id);
        }
        let unknown = || NoValue::Unknown(name.clone());
        if let Some(answer) = self.values.operand(name) {
            return answer.cloned().ok_or_else(unknown);
        }
        if self.values.is_unknown(name) {
            return Err(unknown());
        }
        let known = if *is_id {
            self.values.answer_to(name).cloned()
        } else {
            self.values.find(name).map(|node| node.variable)
        };
        known.ok_or_else(|| {
            let missing = &mut self.missing.operands;
            if *is_id { &mut missing.ids } else { &mut missing.names }.insert(name.clone());
            NoValue::Unread(name.clone())
        })
    }

    /// Of a table with a header line, this is the body.
    pub(super) fn table(&mut self, path: &Expr) -> Outcome<Arc<Variable>> {
        let Found::Variable(variable) = self.find(path)? else {
            return Err(NoValue::Invalid("A table is needed here, not a computed value.".into()));
        };
        if variable.shape == Shape::Unknown {
            return self.single(Found::Variable(variable.clone())).and(Ok(variable));
        }
        if variable.shape == Shape::Table {
            return Ok(variable);
        }
        match self.look_up(&Place { name: format!("{}[]", variable.id), is_id: false, next: None }) {
            Ok(body) if body.shape == Shape::Table => Ok(body),
            Err(unread @ NoValue::Unread(_)) => Err(unread),
            _ => Err(NoValue::Invalid(format!(
                "{} is not a table, but of type {}.",
                variable.name,
                variable.type_text()
            ))),
        }
    }

    /// The table, and the index of the row. Where there is no such row, the error holds the index that was asked for.
    pub(super) fn row(&mut self, table: &Expr, row: &RowKey) -> Outcome<(Arc<Variable>, Result<u64, i64>)> {
        self.looks_up_rows |= !matches!(row.search, Search::Index(Expr::Integer(_)));
        if row.key.as_ref().is_some_and(|key| &**key != PRIMARY_KEY) {
            return Err(unsupported("with secondary keys, whose order SAP does not show"));
        }
        let table = self.table(table);
        match &row.search {
            Search::Index(index) => {
                let index = self.value(index);
                let (table, index) = (table?, index?.whole_number()?);
                let found = u64::try_from(index).ok().filter(|index| (1..=table.rows).contains(index));
                Ok((table, found.ok_or(index)))
            }
            Search::Components(components) => {
                let key = self.each(components, |own, (component, value)| {
                    let selector = fixed_name(component).ok_or_else(|| unsupported("an offset in a table key"));
                    Ok((own.noting(selector)?, own.value(value)?))
                });
                let table = table?;
                let found = self.search(&table, &key?)?;
                Ok((table, found.ok_or(0)))
            }
            Search::Like(_) => Err(unsupported("this kind of key")),
        }
    }

    /// The first row whose components have these values.
    fn search(&mut self, table: &Variable, key: &[(String, Value)]) -> Outcome<Option<u64>> {
        let is_by_reference = key.iter().any(|(selector, _)| selector.contains('>'));
        let limit = if is_by_reference { FIRST_SEARCHED_ROWS } else { MAX_SEARCHED_ROWS };
        let selectors: Vec<&str> = key.iter().map(|(selector, _)| selector.as_str()).collect();
        for index in 1..=table.rows.min(limit) {
            let cells = self.cells(table, index, &selectors, limit)?;
            let matches = self.each(cells.iter().zip(key), |_, (cell, (_, wanted))| cell.is_found_by(wanted))?;
            if matches.into_iter().all(|is_equal| is_equal) {
                return Ok(Some(index));
            }
        }
        if table.rows > limit {
            let (name, rows) = (table.own_name(), table.rows);
            return Err(NoValue::Fault(format!(
                "The key is not in the first {limit} of the {rows} rows of {name}, and no more are searched. Filter the table."
            )));
        }
        Ok(None)
    }

    /// Some components of one row, in a walk through the first `limit` rows. Where they are unread, so are the next ones.
    fn cells(&mut self, table: &Variable, index: u64, selectors: &[&str], limit: u64) -> Outcome<Vec<Value>> {
        let cell = |index, selector: &str| {
            Place { next: Some(table.row_id(index + 1)), ..Place::row(table, index) }.with(selector)
        };
        let cells = self.each(selectors, |own, selector| {
            let variable = own.look_up(&cell(index, selector))?;
            own.single(Found::Variable(variable))
        });
        if matches!(cells, Err(NoValue::Unread(_))) {
            let count = if index <= FIRST_SEARCHED_ROWS { FIRST_SEARCHED_ROWS } else { IDS_PER_REQUEST as u64 };
            for later in index + 1..=(index + count).min(table.rows).min(limit) {
                for selector in selectors {
                    // The look-up is made for what it notes as missing.
                    drop(self.look_up(&cell(later, selector)));
                }
            }
        }
        cells
    }

    /// `IN`, with a table of signs, options and bounds.
    pub(super) fn is_in(&mut self, value: &Value, ranges: &Variable) -> Outcome<bool> {
        if ranges.rows > MAX_SEARCHED_ROWS {
            return Err(NoValue::Fault(format!("The range has more than {MAX_SEARCHED_ROWS} rows.")));
        }
        let mut is_included = None;
        for index in 1..=ranges.rows {
            let cells = self.cells(ranges, index, &["-SIGN", "-OPTION", "-LOW", "-HIGH"], MAX_SEARCHED_ROWS)?;
            let (sign, option, low, high) = (cells[0].text(), cells[1].text(), &cells[2], &cells[3]);
            let malformed = || NoValue::Fault(format!("Row {index} of the range has no valid SIGN or OPTION."));
            let holds = match option.as_str() {
                "EQ" | "NE" => value.equals(low)? == (option == "EQ"),
                "LT" | "GE" => value.compare(low)?.is_lt() == (option == "LT"),
                "GT" | "LE" => value.compare(low)?.is_gt() == (option == "GT"),
                "BT" | "NB" => (value.compare(low)?.is_ge() && value.compare(high)?.is_le()) == (option == "BT"),
                "CP" | "NP" => value.covers(low)? == (option == "CP"),
                _ => return Err(malformed()),
            };
            match sign.as_str() {
                "E" if holds => return Ok(false),
                "E" => {}
                "I" => is_included = Some(holds || is_included == Some(true)),
                _ => return Err(malformed()),
            }
        }
        Ok(is_included.unwrap_or(true))
    }

    pub(super) fn components(&mut self, structure: &Variable) -> Outcome<Vec<Arc<Variable>>> {
        self.used.structures.insert(structure.id.clone());
        let Some(ids) = self.values.child_ids(&structure.id) else {
            self.missing.operands.structures.insert(structure.id.clone());
            return Err(NoValue::Unread(structure.name.clone()));
        };
        let components: Vec<_> = self.values.children_of(&structure.id).cloned().collect();
        if components.is_empty() || components.len() < ids.len() {
            return Err(NoValue::Fault(format!("SAP's answer lacks components of {}.", structure.name)));
        }
        Ok(components)
    }

    pub(super) fn uncut(&mut self, variable: &Arc<Variable>) -> Outcome<Value> {
        let name = &variable.name;
        match self.values.uncut_operand(&variable.id) {
            Some(Some(whole)) => Ok(Value::of(whole)),
            Some(None) => Err(NoValue::Fault(format!("This system gives only the start of {name}."))),
            None => {
                self.missing.cut.push(variable.clone());
                Err(NoValue::Unread(format!("The rest of {name}")))
            }
        }
    }
}
