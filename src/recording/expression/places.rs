//! The variables that an expression names, and the rows that its table expressions pick.

use std::sync::Arc;

use super::evaluator::{Evaluator, Found, unassigned, unsupported};
use super::operands::IDS_PER_REQUEST;
use super::{NoValue, Outcome};
use crate::abap::expression::{Expr, PRIMARY_KEY, RowKey, Search};
use crate::abap::types::{Rules, Value};
use crate::adt::variables::{Shape, Variable};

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
        Self { name: table.row_id(index), is_id: true, next: Some(table.row_id(index + 1)) }
    }

    fn with(self, selector: &str) -> Self {
        let is_id = self.is_id && !selector.contains('>');
        Self { name: self.name + selector, is_id, next: self.next.map(|next| next + selector) }
    }
}

/// The outcome of a table expression.
pub struct Lookup {
    pub table: Arc<Variable>,
    /// The index of the row, or else the reason why there is none.
    pub index: Outcome<u64>,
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
pub fn fixed_name(path: &Expr) -> Option<String> {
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

/// One row of a range. `None` if there is no such option.
fn meets_option(value: &Value, option: &str, low: &Value, high: &Value) -> Outcome<Option<bool>> {
    let rules = Rules::Abap;
    let holds = match option {
        "EQ" | "NE" => rules.are_equal(value, low)?,
        "LT" | "GE" => rules.order(value, low)?.is_lt(),
        "GT" | "LE" => rules.order(value, low)?.is_gt(),
        "BT" | "NB" => rules.order(value, low)?.is_ge() && rules.order(value, high)?.is_le(),
        "CP" | "NP" => rules.covers(value, low)?,
        _ => return Ok(None),
    };
    let is_opposite = matches!(option, "NE" | "GE" | "LE" | "NB" | "NP");
    Ok(Some(holds != is_opposite))
}

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, path: &Expr) -> Outcome<Arc<Variable>> {
        // A fixed name is asked for at once, beside the tables on its way.
        let fixed = fixed_name(path).map(|name| self.look_up(&Place::named(name)));
        match (fixed, self.place(path)) {
            (Some(Ok(variable)), _) => Ok(variable),
            (_, Err(reason @ (NoValue::Fault(_) | NoValue::Invalid(_) | NoValue::OutOfReach(_))))
            | (None, Err(reason)) => Err(reason),
            (Some(Err(reason)), _) => Err(reason),
            (None, Ok(place)) => self.look_up(&place),
        }
    }

    fn place(&mut self, path: &Expr) -> Outcome<Place> {
        if let Expr::Row(table, row) = path {
            let Lookup { table, index } = self.row(table, row)?;
            return Ok(Place::row(&table, index?));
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

    fn look_up(&mut self, place: &Place) -> Outcome<Arc<Variable>> {
        let Place { name, is_id, next } = place;
        self.used.add(name, *is_id);
        if let Some(next) = next {
            self.used.add(next, *is_id);
        }

        match self.values.operand(name) {
            Some(Some(variable)) => return Ok(variable.clone()),
            None if !self.values.is_unknown(name) => {}
            _ => return Err(NoValue::Unknown(name.clone())),
        }

        let known = if *is_id {
            self.values.answer_to(name).cloned()
        } else {
            self.values.find(name).map(|node| node.variable)
        };
        if known.is_none() {
            self.missing.operands.add(name, *is_id);
        }
        known.ok_or_else(|| NoValue::Unread(name.clone()))
    }

    /// Of a table with a header line, this is the body.
    pub(super) fn table(&mut self, path: &Expr) -> Outcome<Arc<Variable>> {
        let Found::Variable(variable) = self.find(path)? else {
            return Err(NoValue::Invalid("A table is needed here, not a computed value.".into()));
        };
        if variable.shape == Shape::Unknown {
            return Err(unassigned(&variable));
        }
        if variable.shape == Shape::Table {
            return Ok(variable);
        }

        match self.look_up(&Place::named(format!("{}[]", variable.id))) {
            Ok(body) if body.shape == Shape::Table => Ok(body),
            Err(unread @ NoValue::Unread(_)) => Err(unread),
            _ => Err(NoValue::Invalid(format!(
                "{} is not a table, but of type {}.",
                variable.name,
                variable.type_text()
            ))),
        }
    }

    pub(super) fn row(&mut self, table: &Expr, row: &RowKey) -> Outcome<Lookup> {
        self.looks_up_rows |= !matches!(row.search, Search::Index(Expr::Integer(_)));
        if row.key.as_ref().is_some_and(|key| &**key != PRIMARY_KEY) {
            return Err(unsupported("with secondary keys, whose order SAP does not show"));
        }

        let table = self.table(table);
        match &row.search {
            Search::Index(index) => {
                let index = self.value(index);
                let (table, wanted) = (table?, index?.whole_number()?);
                let found = u64::try_from(wanted).ok().filter(|index| (1..=table.rows).contains(index));
                Ok(Lookup { index: found.ok_or_else(|| no_row(&table, wanted)), table })
            }
            Search::Components(components) => {
                let key = self.each(components, Self::part_of_key);
                let table = table?;
                let found = self.search(&table, &key?)?;
                let absence = NoValue::Fault(format!("{} has no row with this key.", table.own_name()));
                Ok(Lookup { index: found.ok_or(absence), table })
            }
            Search::Like(_) => Err(unsupported("this kind of key")),
        }
    }

    /// What selects the component in a row, and the value that it is to have.
    fn part_of_key(&mut self, (component, value): &(Expr, Expr)) -> Outcome<(String, Value)> {
        let selector = fixed_name(component).ok_or_else(|| unsupported("an offset in a table key"));
        Ok((self.noting(selector)?, self.value(value)?))
    }

    /// The first row whose components have these values.
    fn search(&mut self, table: &Variable, key: &[(String, Value)]) -> Outcome<Option<u64>> {
        let is_by_reference = key.iter().any(|(selector, _)| selector.contains('>'));
        let limit = if is_by_reference { FIRST_SEARCHED_ROWS } else { MAX_SEARCHED_ROWS };
        let selectors: Vec<&str> = key.iter().map(|(selector, _)| selector.as_str()).collect();

        for index in 1..=table.rows.min(limit) {
            let cells = self.cells(table, index, &selectors, limit)?;
            let mut is_match = true;
            for (cell, (_, wanted)) in cells.iter().zip(key) {
                is_match &= cell.is_found_by(wanted)?;
            }
            if is_match {
                return Ok(Some(index));
            }
        }

        if table.rows > limit {
            let (name, rows) = (table.own_name(), table.rows);
            return Err(NoValue::OutOfReach(format!(
                "The key is not in the first {limit} of the {rows} rows of {name}, and no more are searched. Filter the table."
            )));
        }
        Ok(None)
    }

    /// Some components of one row, in a walk through the first `limit` rows. Where they are unread, those of the
    /// next rows are asked for with them.
    fn cells(&mut self, table: &Variable, index: u64, selectors: &[&str], limit: u64) -> Outcome<Vec<Value>> {
        let cells = self.each(selectors, |evaluator, selector| {
            let variable = evaluator.look_up(&Place::row(table, index).with(selector))?;
            evaluator.single(Found::Variable(variable))
        });

        if matches!(cells, Err(NoValue::Unread(_))) {
            let count = if index <= FIRST_SEARCHED_ROWS { FIRST_SEARCHED_ROWS } else { IDS_PER_REQUEST as u64 };
            for later in index + 1..=(index + count).min(table.rows).min(limit) {
                for selector in selectors {
                    // The look-up is made for what it notes as missing.
                    drop(self.look_up(&Place::row(table, later).with(selector)));
                }
            }
        }
        cells
    }

    /// `IN`, with a table of signs, options and bounds.
    pub(super) fn is_in(&mut self, value: &Value, ranges: &Variable) -> Outcome<bool> {
        if ranges.rows > MAX_SEARCHED_ROWS {
            return Err(NoValue::OutOfReach(format!("The range has more than {MAX_SEARCHED_ROWS} rows.")));
        }

        // With no row that includes, all is included that no row excludes.
        let mut is_included = None;
        for index in 1..=ranges.rows {
            let cells = self.cells(ranges, index, &["-SIGN", "-OPTION", "-LOW", "-HIGH"], MAX_SEARCHED_ROWS)?;
            let holds = meets_option(value, &cells[1].text(), &cells[2], &cells[3])?;
            match (cells[0].text().as_str(), holds) {
                ("E", Some(true)) => return Ok(false),
                ("E", Some(false)) => {}
                ("I", Some(holds)) => is_included = Some(holds || is_included == Some(true)),
                _ => return Err(NoValue::Fault(format!("Row {index} of the range has no valid SIGN or OPTION."))),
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
            return Err(NoValue::OutOfReach(format!("SAP's answer lacks components of {}.", structure.name)));
        }
        Ok(components)
    }

    pub(super) fn uncut(&mut self, variable: &Arc<Variable>) -> Outcome<Value> {
        let name = &variable.name;
        match self.values.uncut_operand(&variable.id) {
            Some(Some(whole)) => Ok(whole.typed_value()),
            Some(None) => Err(NoValue::OutOfReach(format!("This system gives only the start of {name}."))),
            None => {
                self.missing.cut.push(variable.clone());
                Err(NoValue::Unread(format!("The rest of {name}")))
            }
        }
    }
}
