//! Finding and filtering rows.

use super::Grid;
use super::tasks::Work;
use crate::engine::summary::Among;
use crate::engine::{Filter, Result, Table};
use crate::tui::context::Context;
use crate::tui::text;

const MAX_TITLE_COLUMNS: usize = 30;

pub(super) struct Search {
    pub wanted: Wanted,
    /// The indexes of the matching rows, in rising order.
    pub matches: Vec<u64>,
    pub scanned: u64,
}

/// What is searched for. It names its columns, so that it outlives the table of one stop.
#[derive(Clone, Default)]
pub(super) struct Wanted {
    typed: Option<String>,
    /// Columns, each with the value that has been chosen from its distinct ones.
    chosen: Vec<(String, String)>,
    /// Whether only the matches are shown.
    pub narrows: bool,
}

impl Wanted {
    /// With nothing typed or chosen, every row matches.
    fn filter(&self, table: &Table) -> Result<Filter> {
        let mut filter = match &self.typed {
            Some(typed) => Filter::parse(typed, table)?,
            None => Filter::default(),
        };
        // A table with no rows has no columns either.
        if table.total() > 0 {
            for (name, value) in &self.chosen {
                filter.narrow_to(table.plain_column(name)?, value);
            }
        }
        Ok(filter)
    }

    pub fn text(&self) -> String {
        let mut parts = Vec::from_iter(self.typed.clone());
        for (name, value) in &self.chosen {
            parts.push(format!("{name} = '{}'", text::cut(value, MAX_TITLE_COLUMNS)));
        }
        parts.join(", ")
    }
}

impl Grid {
    /// Searches all rows. If `narrows` is set, only the matches are shown.
    pub fn scan(&mut self, cx: &Context, typed: &str, narrows: bool) {
        self.search_for(cx, Wanted { typed: Some(typed.into()), chosen: Vec::new(), narrows });
    }

    /// Of the rows that are shown, keeps those with just this value in the column.
    pub fn narrow_to(&mut self, cx: &Context, column: &str, value: &str) {
        let mut wanted = self.filter().map(|search| search.wanted.clone()).unwrap_or_default();
        wanted.narrows = true;
        wanted.chosen.retain(|(known, _)| known != column);
        wanted.chosen.push((column.into(), value.into()));
        self.search_for(cx, wanted);
    }

    pub(super) fn search_for(&mut self, cx: &Context, wanted: Wanted) {
        let Some(table) = &self.table else {
            // A search that is typed ahead of the table starts when the table is there.
            self.search = Some(Search { wanted, matches: Vec::new(), scanned: 0 });
            return;
        };
        // A mistake in the filter is told before more rows are fetched for it.
        if cx.check(wanted.filter(table)).is_some() {
            self.with_all_rows(cx, |grid, cx| grid.start_scan(cx, wanted));
        }
    }

    fn start_scan(&mut self, cx: &Context, wanted: Wanted) {
        let Some(table) = self.table.clone() else { return };
        let Some(filter) = cx.check(wanted.filter(&table)) else { return };
        self.search = Some(Search { wanted, matches: Vec::new(), scanned: 0 });
        self.arrange();

        // A sum that is on its way would be taken for that of the new filter.
        self.tasks.retain(|task| !matches!(task.work, Work::Adding | Work::Counting));
        self.start_task(cx, Work::Scanning, table.total(), |reporter| async move {
            let mut next = Some(1);
            while let Some(first) = next {
                let page = table.scan(&filter, first).await?;
                next = page.next;
                let scanned = next.map_or(table.total(), |next| next - 1);
                reporter.report(scanned, move |grid, _| grid.add_matches(&page.indexes, scanned));
                // The rows of a query are in memory, and reading them never lets a cancelled task end.
                tokio::task::yield_now().await;
            }
            Ok(())
        });
    }

    /// The cursor goes to the first match that is found.
    fn add_matches(&mut self, indexes: &[u64], scanned: u64) {
        let Some(search) = &mut self.search else { return };
        let had_none = search.matches.is_empty();
        search.matches.extend(indexes);
        search.scanned = scanned;
        if indexes.is_empty() {
            return;
        }

        self.arrange();
        if had_none {
            let first = (0..self.length()).find(|place| self.is_match_at(*place));
            self.cursor.go_to(first.unwrap_or(0));
        }
    }

    /// The search, if it leaves only its matches in view.
    pub(super) fn filter(&self) -> Option<&Search> {
        self.search.as_ref().filter(|search| search.wanted.narrows)
    }

    /// The rows that the filter leaves, also those that its scan has not come to.
    pub(super) fn filtered(&self, table: &Table) -> Result<Among> {
        Ok(match self.filter() {
            None => Among::All,
            Some(search) if search.scanned == table.total() => Among::Indexes(search.matches.clone()),
            Some(search) => Among::Matches(search.wanted.filter(table)?),
        })
    }

    pub(super) fn is_match(&self, index: u64) -> bool {
        self.search.as_ref().is_some_and(|search| search.matches.binary_search(&index).is_ok())
    }

    fn is_match_at(&self, place: usize) -> bool {
        self.index_at(place).is_some_and(|index| self.is_match(index))
    }

    /// Moves to the next match, and wraps around at either end. Tells whether there is a match.
    pub fn go_to_match(&mut self, forward: bool) -> bool {
        let length = self.length();
        let here = self.cursor.index(length);

        for steps in 1..=length {
            // Adding the length first keeps a step back from going below 0.
            let place = (if forward { here + steps } else { here + length - steps }) % length;
            if self.is_match_at(place) {
                self.cursor.go_to(place);
                return true;
            }
        }
        false
    }
}
