//! What takes a pass over all rows: sorting them, a column's sum, and its distinct values.

use super::Grid;
use super::tasks::Work;
use super::view::fetched_rows;
use crate::engine::order::{Order, SortKey};
use crate::engine::sql::Shortfall;
use crate::engine::summary::{Among, Findings, Questions, Sum, UnitSum};
use crate::tui::app::App;
use crate::tui::context::{Context, Request};
use crate::tui::text;

/// More sums than these get a page of their own.
const MAX_SUMS_IN_MESSAGE: usize = 6;

pub(super) struct Sort {
    pub order: Order,
    /// All of the table's indexes in that order. Until they are there, the rows stand in the table's.
    pub indexes: Option<Vec<u64>>,
}

impl Grid {
    /// Tells the user if the table cannot answer the questions.
    fn can_answer(&self, cx: &Context, questions: &Questions) -> bool {
        self.table.as_ref().is_none_or(|table| cx.check(questions.check(table)).is_some())
    }

    /// `done` gets the findings, and words for the rows that they are about.
    fn survey(
        &mut self,
        cx: &Context,
        work: Work,
        questions: Questions,
        done: impl FnOnce(&mut Grid, &Context, Findings, String) + Send + 'static,
    ) {
        let Some(table) = self.table.clone() else { return };
        // An order is that of all rows, so that it holds for any filter.
        let among = if work == Work::Sorting { Ok(Among::All) } else { self.filtered(&table) };
        let Some(among) = cx.check(among) else { return };

        let engine = cx.engine.clone();
        self.start_task(cx, work, table.total(), |reporter| async move {
            let survey = engine.begin_survey(&table, &questions, among).await?;
            let (findings, shortfall) = survey.finish(|rows| reporter.progress(rows)).await?.open();
            reporter.report(table.total(), move |grid, cx| {
                let scope = grid.scope(findings.rows, shortfall);
                done(grid, cx, findings, scope);
            });
            Ok(())
        });
    }

    /// Says which rows a result is about, so that it cannot be taken for that of more.
    fn scope(&self, rows: u64, shortfall: Option<Shortfall>) -> String {
        let counted = text::counted(rows, if self.filter().is_some() { "matching row" } else { "row" });
        match shortfall {
            Some(shortfall) => format!("{counted}; only {} were fetched", fetched_rows(shortfall)),
            None => counted,
        }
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
        if !self.can_answer(cx, &questions) {
            return;
        }

        // An order that is typed ahead of the table is only noted here, and applied when the table is there.
        self.with_all_rows(cx, move |grid, cx| {
            grid.survey(cx, Work::Sorting, questions, move |grid, _, findings, _| done(grid, findings.sorted));
            grid.keeping_row(|grid| grid.sort = Some(Sort { order, indexes: None }));
        });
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
        match first_key.filter(|key| key.column == column) {
            None => self.sort(cx, Order(vec![SortKey { column, is_descending: false }])),
            Some(key) if !key.is_descending => self.sort(cx, Order(vec![SortKey { column, is_descending: true }])),
            Some(_) => {
                self.tasks.retain(|task| task.work != Work::Sorting);
                self.keeping_row(|grid| grid.sort = None);
            }
        }
    }

    /// The order, once the rows stand in it.
    pub(super) fn order(&self) -> Option<&Order> {
        self.sort.as_ref().filter(|sort| sort.indexes.is_some()).map(|sort| &sort.order)
    }

    pub fn sum(&mut self, cx: &Context, column: String) {
        let questions = Questions { sum: Some(column.clone()), ..Questions::default() };
        if !self.can_answer(cx, &questions) {
            return;
        }
        self.with_all_rows(cx, |grid, cx| {
            grid.survey(cx, Work::Adding, questions, move |_, cx, findings, scope| {
                show_sum(cx, &column, findings.sum, &scope);
            });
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
        if !self.can_answer(cx, &questions) {
            return;
        }
        self.with_all_rows(cx, |grid, cx| {
            grid.survey(cx, Work::Counting, questions, |_, cx, findings, scope| {
                cx.mailbox().call(|app| show(app, scope, findings.distinct));
            });
        });
    }
}

fn show_sum(cx: &Context, amount: &str, sum: Sum, scope: &str) {
    match sum {
        Sum::Plain(sum) => cx.say(format!("Sum of {amount}: {sum} ({scope})")),
        Sum::Mixed { sum, columns } => cx.complain(format!(
            "Sum of {amount}: {sum} ({scope}). It mixes rows that differ in {}. Filter by the one that counts.",
            columns.join(" and ")
        )),
        Sum::ByUnit { column, sums } if sums.len() <= MAX_SUMS_IN_MESSAGE => {
            let sums: Vec<_> = sums.iter().map(|each| format!("{} {}", each.sum, unit_of(each))).collect();
            cx.say(format!("Sum of {amount} by {column}: {} ({scope})", sums.join(", ")));
        }
        Sum::ByUnit { column, sums } => {
            let mut lines = Vec::new();
            for each in &sums {
                lines.push(vec![unit_of(each).into(), each.sum.clone(), text::counted(each.rows, "row")]);
            }
            cx.request(Request::view(format!("Sum of {amount} by {column} ({scope})"), text::columns(&lines)));
        }
    }
}

fn unit_of(sum: &UnitSum) -> &str {
    if sum.unit.is_empty() { "(blank)" } else { &sum.unit }
}
