//! The flow of the statements on internal tables. The first clause of each is its head.

use super::operands::row_by_index;
use super::statements::{copies_of, reference_to};
use super::{Action, Operand, Reader, Target};
use crate::abap::grammar::{Clause, Role};
use crate::abap::path::{Path, Row, Step};
use crate::abap::token::{Kind, Token, span_of};

fn find<'c, 't, 'a>(clauses: &'c [Clause<'t, 'a>], words: &str) -> Option<&'c Clause<'t, 'a>> {
    clauses.iter().find(|clause| clause.words == words)
}

/// The last is meant, since `APPEND LINES OF a TO 3 TO b` has two.
fn table_in<'t, 'a>(clauses: &[Clause<'t, 'a>]) -> Option<&'t [Token<'a>]> {
    clauses.iter().rfind(|clause| clause.role == Role::Table && !clause.operands.is_empty()).map(|table| table.operands)
}

fn row_of(table: &Path, row: Row) -> Operand {
    Operand::copy_of(table.clone().then(&Step::Row(row)))
}

impl Reader {
    /// The table that the statement changes.
    fn changed_table(&mut self, tokens: &[Token]) -> Option<Target> {
        let (table, _) = self.target(tokens);
        self.flow.table = table.as_ref().map(|table| table.path.clone());
        table
    }

    fn only_target(&mut self, clause: &Clause) -> Option<Target> {
        self.target(clause.operands).0
    }

    /// `LOOP AT` and `READ TABLE`.
    pub(super) fn read_row(&mut self, clauses: &[Clause]) {
        let head = &clauses[0];
        let table = self.input(head.operands);
        let is_over_group = head.words == "LOOP AT GROUP";
        self.flow.table = table.path().filter(|_| !is_over_group).cloned();

        let is_grouped = find(clauses, "GROUP BY").is_some();
        let row = match &self.flow.table {
            Some(path) if !is_grouped => row_of(path, Row::Current),
            _ => table.computed(),
        };
        let conditions = self.inputs(clauses);
        let first_write = self.flow.writes.len();

        self.point_at(clauses, &row);
        // With `GROUP BY`, there may be a second one, for the group.
        for into in clauses.iter().filter(|clause| clause.role == Role::Set).take(2) {
            if let Some(target) = self.only_target(into) {
                self.transport(clauses, target, &row);
            }
        }
        // With no target, the row goes to the table's header line.
        if self.flow.writes.len() == first_write
            && find(clauses, "TRANSPORTING NO FIELDS").is_none()
            && let Some(path) = self.flow.table.clone()
        {
            let span = span_of(head.operands);
            self.transport(clauses, Target { path: path.without_body(), span, part: None }, &row);
        }

        let can_fail = head.words == "READ TABLE" && find(clauses, "ELSE UNASSIGN").is_none();
        for (write, conditions) in self.flow.writes[first_write..].iter_mut().zip(copies_of(&conditions)) {
            write.value.absorb(&conditions);
            write.can_fail = can_fail;
        }
    }

    /// Writes what `ASSIGNING` or `REFERENCE INTO` names.
    fn point_at(&mut self, clauses: &[Clause], row: &Operand) {
        let pointing = clauses.iter().filter(|clause| matches!(clause.role, Role::Point | Role::Reference));
        for (clause, row) in pointing.zip(copies_of(row)) {
            let action = if clause.role == Role::Point { Action::Assign } else { Action::Set };
            if let Some(target) = self.only_target(clause) {
                self.write(target, action, reference_to(row));
            }
        }
    }

    /// Copies a row, or with `TRANSPORTING` the components that are listed.
    fn transport(&mut self, clauses: &[Clause], target: Target, row: &Operand) {
        let listed = find(clauses, "TRANSPORTING").map_or(&[][..], |transporting| transporting.operands);
        let is_plain_list = !listed.is_empty() && listed.iter().all(|name| name.kind == Kind::Word);
        if !is_plain_list {
            // A list that is known only at run time writes some of the row.
            let part = target.part.clone().or((!listed.is_empty()).then(Operand::default));
            self.write(Target { part, ..target }, Action::Set, row.clone());
            return;
        }

        for (name, row) in listed.iter().zip(copies_of(row)) {
            let component = Step::Component(name.text.to_uppercase().into());
            let value = match row.path() {
                Some(source) => Operand::copy_of(source.clone().then(&component)),
                None => row.computed(),
            };
            self.write(target.clone().then(&component), Action::Set, value);
        }
    }

    /// `APPEND`, `INSERT` and `COLLECT`.
    pub(super) fn add_rows(&mut self, clauses: &[Clause]) {
        let head = &clauses[0];
        // In `APPEND gt`, the row comes from the table's header line.
        let named_table = table_in(clauses);
        let Some(table) = self.changed_table(named_table.unwrap_or(head.operands)) else { return };
        let is_from_header = named_table.is_none() || (head.operands.is_empty() && clauses[1].role == Role::Table);

        let mut value =
            if is_from_header { Operand::copy_of(table.path.without_body()) } else { self.operand(head.operands) };
        self.flow.input.absorb(&value);
        let additions = self.inputs(&clauses[1..]);
        let first_write = self.flow.writes.len();

        if find(clauses, "LINES OF").is_some() {
            value.absorb(&additions);
            self.write(table.then(&Step::Body), Action::Update, value);
        } else {
            let (row, action) = match head.words {
                "COLLECT" => (Row::Collected, Action::Update),
                "APPEND" if find(clauses, "SORTED BY").is_none() => (Row::Last, Action::Set),
                // The row may come before others, which then move.
                _ => (Row::Unknown, Action::Set),
            };
            let added = row_of(&table.path, row.clone());
            self.write(table.then(&Step::Row(row)), action, value);
            self.point_at(clauses, &added);
        }

        for write in &mut self.flow.writes[first_write..] {
            write.can_fail = head.words == "INSERT";
        }
    }

    pub(super) fn modify_rows(&mut self, clauses: &[Clause]) {
        let Some(table) = table_in(clauses).and_then(|tokens| self.changed_table(tokens)) else { return };
        let mut value = match find(clauses, "FROM") {
            Some(from) => self.operand(from.operands),
            None => Operand::copy_of(table.path.without_body()),
        };

        let is_by_key = ["TABLE", "WHERE", "USING KEY"].iter().any(|words| find(clauses, words).is_some());
        let mut row = if is_by_key { Row::Unknown } else { Row::Current };
        if let Some(index) = find(clauses, "INDEX") {
            let index = self.operand(index.operands);
            value.absorb(&index);
            if !is_by_key {
                row = row_by_index(&index);
            }
        }
        self.flow.input.absorb(&value);
        self.inputs(clauses.iter().filter(|clause| !matches!(clause.words, "FROM" | "INDEX")));

        let first_write = self.flow.writes.len();
        let changed = row_of(&table.path, row.clone());
        self.transport(clauses, table.then(&Step::Row(row)), &value);
        self.point_at(clauses, &changed);
        for write in &mut self.flow.writes[first_write..] {
            write.can_fail = true;
        }
    }

    /// `DELETE` and `SORT`.
    pub(super) fn reorder_rows(&mut self, clauses: &[Clause]) {
        let Some(table) = table_in(clauses).and_then(|tokens| self.changed_table(tokens)) else { return };
        self.flow.input.reads.insert(table.path.clone());

        let conditions = self.inputs(clauses);
        self.write(table.then(&Step::Body), Action::Reorder, conditions).can_fail = clauses[0].words == "DELETE";
    }
}
