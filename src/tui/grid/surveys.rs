//! What takes a pass over all rows: sorting them, a column's sum, and its distinct values.

use super::Grid;
use super::tasks::Work;
use crate::engine::order::{Order, SortKey};
use crate::engine::summary::{Among, Findings, Questions, Survey};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::text;

pub(super) struct Sort {
    pub order: Order,
    /// All of the table's indexes in that order. Until they are there, the rows stand in the table's.
    pub indexes: Option<Vec<u64>>,
}

impl Grid {
    /// Tells whether the survey has begun.
    fn survey(
        &mut self,
        cx: &Context,
        work: Work,
        questions: &Questions,
        done: impl FnOnce(&mut Grid, &Context, Findings) + Send + 'static,
    ) -> bool {
        let Some(table) = self.table.clone() else { return false };
        // An order is that of all rows, so that it holds for any filter.
        let among = if work == Work::Sorting { Ok(Among::All) } else { self.filtered(&table) };
        let Some(survey) = cx.check(among.and_then(|among| Survey::new(&table, questions, among))) else {
            return false;
        };
        self.start_task(cx, work, table.total(), |reporter| async move {
            let findings = survey.finish(|rows| reporter.report(rows, |_, _| {})).await?;
            reporter.report(table.total(), |grid, cx| done(grid, cx, findings));
            Ok(())
        });
        true
    }

    pub fn sort(&mut self, cx: &Context, order: Order) {
        self.start_sort(cx, order, |grid, indexes| {
            grid.set_sorted(indexes);
            grid.cursor.go_to(0);
        });
    }

    /// For a table that has been read anew. The cursor stays on its row.
    pub(super) fn sort_again(&mut self, cx: &Context, order: Order) {
        self.start_sort(cx, order, |grid, indexes| grid.keeping_row(|grid| grid.set_sorted(indexes)));
    }

    fn start_sort(&mut self, cx: &Context, order: Order, done: fn(&mut Self, Vec<u64>)) {
        let questions = Questions { order: Some(order.clone()), ..Questions::default() };
        // An order that is typed ahead of the table is applied when the table is there.
        let is_ahead = self.table.is_none();
        if is_ahead || self.survey(cx, Work::Sorting, &questions, move |grid, _, found| done(grid, found.sorted)) {
            self.keeping_row(|grid| grid.sort = Some(Sort { order, indexes: None }));
        }
    }

    fn set_sorted(&mut self, indexes: Vec<u64>) {
        if let Some(sort) = &mut self.sort {
            sort.indexes = Some(indexes);
        }
        self.arrange();
    }

    /// Rising, then falling, then as the table has them.
    pub fn cycle_sort(&mut self, cx: &Context) {
        let Some(column) = self.selected_column().map(|column| column.name.clone()) else { return };
        let first_key = self.sort.as_ref().and_then(|sort| sort.order.0.first());
        match first_key.filter(|key| key.column == column).map(|key| key.is_descending) {
            Some(true) => {
                self.tasks.retain(|task| task.work != Work::Sorting);
                self.keeping_row(|grid| grid.sort = None);
            }
            direction => self.sort(cx, Order(vec![SortKey { column, is_descending: direction.is_some() }])),
        }
    }

    /// The order, once the rows stand in it.
    pub(super) fn order(&self) -> Option<&Order> {
        self.sort.as_ref().filter(|sort| sort.indexes.is_some()).map(|sort| &sort.order)
    }

    pub fn sum(&mut self, cx: &Context, column: String) {
        let questions = Questions { sum: Some(column.clone()), ..Questions::default() };
        self.survey(cx, Work::Adding, &questions, move |grid, cx, found| {
            cx.say(format!("Sum of {column}: {} ({})", found.sum, grid.scope(found.rows)));
        });
    }

    /// `show` gets words for the rows that have counted, and the values with their counts.
    pub fn count_distinct(
        &mut self,
        cx: &Context,
        column: String,
        show: impl FnOnce(&mut App, String, Vec<(String, u64)>) + Send + 'static,
    ) {
        let questions = Questions { distinct: Some(column), ..Questions::default() };
        self.survey(cx, Work::Counting, &questions, move |grid, cx, found| {
            let scope = grid.scope(found.rows);
            cx.mailbox().call(|app| show(app, scope, found.distinct));
        });
    }

    /// Says which rows a result is about, so that it cannot be taken for that of more.
    fn scope(&self, rows: u64) -> String {
        let counted = text::counted(rows, if self.filter().is_some() { "matching row" } else { "row" });
        match &self.table {
            Some(table) if table.is_partial() => format!("{counted}; only {} were fetched", self.size(table)),
            _ => counted,
        }
    }
}
