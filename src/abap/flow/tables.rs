//! The flow of the statements on internal tables.

use super::operand::{outermost, row_of};
use super::{Action, Builder, Form, Operand, Path, Row, Step, find, is_among};
use crate::abap::token::Token;

fn row(table: &Operand, row: Row) -> Operand {
    table.path().map_or_else(Operand::default, |path| Operand::copy_of(path.clone().then(Step::Row(row))))
}

/// Marks a name as that of a table's rows. Unmarked, the name of a table with a header line means that line.
pub(super) fn body(table: &Operand) -> Operand {
    let is_marked = |path: &Path| path.steps.last() == Some(&Step::Body);
    match table.path() {
        Some(path) if !is_marked(path) => Operand::copy_of(path.clone().then(Step::Body)),
        _ => table.clone(),
    }
}

impl Builder {
    /// The term after one of these words, and the index after it.
    fn term_after(&mut self, tokens: &[Token], words: &[&str]) -> Option<(Operand, usize)> {
        let start = find(tokens, words).map(|at| at + 1).filter(|start| *start < tokens.len())?;
        let (term, length) = self.reader.term(&tokens[start..]);
        Some((term, start + length))
    }

    /// Writes what `ASSIGNING` or `REFERENCE INTO` names. Gives the tokens that this takes.
    fn point_at(&mut self, additions: &[Token], row: &Operand) -> Option<std::ops::Range<usize>> {
        let start = find(additions, &["ASSIGNING", "REFERENCE"])?;
        let is_symbol = additions[start].is("ASSIGNING");
        let (target, end) = self.term_after(additions, if is_symbol { &["ASSIGNING"] } else { &["INTO"] })?;
        let form = row.path().cloned().map_or(Form::Computed, Form::ReferenceTo);
        self.write(&target, if is_symbol { Action::Assign } else { Action::Set }, Operand { form, ..row.clone() });
        Some(start..end.max(start))
    }

    /// `LOOP AT` and `READ TABLE`.
    pub(super) fn read_row(&mut self, tokens: &[Token]) {
        let is_grouped = find(tokens, &["GROUP"]).is_some();
        let start = if tokens[2].is("GROUP") && tokens.len() > 3 { 3 } else { 2 };
        let (table, length) = self.reader.term(&tokens[start..]);
        self.flow.input.absorb(&table);
        self.flow.can_fail = tokens[0].is("READ");
        let additions = &tokens[start + length..];
        let mut value = if table.path().is_some() && !is_grouped { row(&table, Row::Current) } else { table.clone() };
        if table.path().is_none() || is_grouped {
            value.form = Form::Computed;
        }
        let first_write = self.flow.writes.len();
        let mut taken = self.point_at(additions, &value);
        if taken.is_none() {
            if let Some((target, end)) = self.term_after(additions, &["INTO"]) {
                taken = find(additions, &["INTO"]).map(|start| start..end);
                self.transport(additions, &target, value);
            } else if find(additions, &["NO"]).is_none() {
                self.transport(additions, &table, value);
            }
        }
        let taken = taken.unwrap_or(0..0);
        let mut conditions = self.input(&additions[..taken.start]);
        conditions.absorb(&self.input(&additions[taken.end..]));
        for write in &mut self.flow.writes[first_write..] {
            write.value.absorb(&conditions);
        }
    }

    pub(super) fn change_rows(&mut self, tokens: &[Token]) {
        match &*tokens[0].text.to_ascii_uppercase() {
            "SORT" | "DELETE" => self.reorder(tokens),
            "MODIFY" => self.modify(tokens),
            _ => self.add_rows(tokens),
        }
    }

    fn reorder(&mut self, tokens: &[Token]) {
        let is_filler = |token: &&Token| is_among(token, &["TABLE", "ADJACENT", "DUPLICATES", "FROM"]);
        let start = 1 + tokens[1..tokens.len() - 1].iter().take_while(is_filler).count();
        let (table, length) = self.reader.term(&tokens[start..]);
        self.flow.input.absorb(&table);
        let conditions = self.input(&tokens[start + length..]);
        self.flow.can_fail = tokens[0].is("DELETE");
        self.write(&body(&table), Action::Reorder, Operand { form: Form::Computed, ..conditions });
    }

    fn modify(&mut self, tokens: &[Token]) {
        let is_by_key = tokens[1].is("TABLE") && tokens.len() > 2;
        let (table, _) = self.reader.term(&tokens[if is_by_key { 2 } else { 1 }..]);
        let mut value = self.term_after(tokens, &["FROM"]).map_or(table.clone(), |(value, _)| value);
        let which = match self.term_after(tokens, &["INDEX"]) {
            Some((index, _)) => {
                value.absorb(&index);
                row_of(&index)
            }
            None if is_by_key || find(tokens, &["WHERE"]).is_some() => Row::Unknown,
            None => Row::Current,
        };
        self.flow.input.absorb(&value);
        self.flow.can_fail = true;
        self.transport(tokens, &row(&table, which), value);
    }

    /// Copies a row, or with `TRANSPORTING` the components that are listed.
    fn transport(&mut self, additions: &[Token], target: &Operand, value: Operand) {
        let listed = find(additions, &["TRANSPORTING"]).map_or(&[][..], |start| &additions[start + 1..]);
        if listed.first().is_none_or(|first| first.is("ALL")) {
            return self.write(target, Action::Set, value);
        }
        let (Some(target), Some(source)) = (target.path(), value.path()) else { return };
        let ends = ["WHERE", "INDEX", "ASSIGNING", "REFERENCE", "WITH", "INTO", "FROM", "BINARY", "COMPARING"];
        for name in listed.iter().take_while(|token| !is_among(token, &ends)) {
            let part = |whole: &Path| Operand::copy_of(whole.clone().then(Step::Component(name.text.to_uppercase())));
            self.write(&part(target), Action::Set, part(source));
        }
    }

    /// `APPEND`, `INSERT` and `COLLECT`.
    fn add_rows(&mut self, tokens: &[Token]) {
        let is_append = tokens[0].is("APPEND");
        // In `APPEND LINES OF a TO 3 TO b` the last is meant.
        let sign = outermost(tokens).into_iter().rfind(|at| {
            tokens[*at].is(if is_append { "TO" } else { "INTO" }) && *at > 1 && !tokens[at - 1].is("REFERENCE")
        });
        let mut start = sign.map_or(1, |sign| sign + 1);
        start += usize::from(start + 1 < tokens.len() && tokens[start].is("TABLE"));
        if start >= tokens.len() {
            return;
        }
        let (table, length) = self.reader.term(&tokens[start..]);
        let value = match sign {
            Some(_) if tokens[1].is("INITIAL") => Operand::default(),
            Some(sign) => self.reader.operand(&tokens[1..sign]),
            None => table.clone(),
        };
        self.flow.input.absorb(&value);
        self.flow.can_fail = tokens[0].is("INSERT");
        if tokens[1].is("LINES") && tokens.get(2).is_some_and(|next| next.is("OF")) {
            return self.write(&body(&table), Action::Update, value);
        }
        let which = match &*tokens[0].text.to_ascii_uppercase() {
            "APPEND" => Row::Last,
            "COLLECT" => Row::Collected,
            // An INSERT may move the rows behind it.
            _ => Row::Unknown,
        };
        let target = row(&table, which);
        self.write(&target, if tokens[0].is("COLLECT") { Action::Update } else { Action::Set }, value);
        self.point_at(&tokens[start + length..], &target);
    }
}
