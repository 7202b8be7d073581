//! What the last run has left behind: its dump, its log, and its output or test results.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::style::Style;
use ratatui::text::Line;

use super::Selection;
use super::dumps::{dump_line, enter_dump};
use super::list::{List, Row, Viewport};
use crate::adt::unit;
use crate::engine::{Dump, LogLine, Place, Test, Verdict};
use crate::tui::context::{Context, Request};
use crate::tui::indent;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

#[derive(Default)]
pub struct OutputPane {
    viewport: Viewport,
    indented: RefCell<IndentedOutput>,
}

/// The output is indented once, and not for each frame.
#[derive(Default)]
struct IndentedOutput {
    original: Arc<str>,
    shown: Arc<str>,
}

pub enum Item {
    Dump(Arc<Dump>),
    Log(Arc<LogLine>),
    /// The bytes of one line of the output.
    Output(Range<usize>),
    Test(Box<Test>),
    /// One line of the reason why a test has failed.
    Failure(String, Option<Box<Place>>),
}

impl OutputPane {
    /// Puts the cursor on the first failed test, or else on the end of the log. Tells whether a test has failed.
    pub fn point_at_news(&mut self, cx: &Context) -> bool {
        let is_failed =
            |row: &Row<Item>| matches!(row, Row::Item(Item::Test(test)) if test.verdict() == Verdict::Failed);
        let failure = self.rows(cx).iter().position(is_failed);
        self.viewport.cursor.go_to(failure.unwrap_or(0));
        if failure.is_none() && !cx.state.log.is_empty() {
            self.viewport.cursor.follow();
        }
        failure.is_some()
    }

    /// The test that the cursor is on, or on whose reason it is.
    pub fn selected_test(&self, cx: &Context) -> Option<Test> {
        let mut rows = self.rows(cx);
        rows.truncate(self.viewport.cursor.index(rows.len()) + 1);
        match rows.into_iter().rfind(|row| !matches!(row, Row::Item(Item::Failure(..))))? {
            Row::Item(Item::Test(test)) => Some(*test),
            _ => None,
        }
    }

    fn shown_output(&self, cx: &Context) -> Arc<str> {
        let Some(output) = cx.state.launch.output() else { return Arc::default() };
        let mut indented = self.indented.borrow_mut();
        if !Arc::ptr_eq(&indented.original, output) {
            let shown = indent::http_answer(output).map_or_else(|| output.clone(), Into::into);
            *indented = IndentedOutput { original: output.clone(), shown };
        }
        indented.shown.clone()
    }

    fn output_rows(&self, cx: &Context, output: &str) -> Vec<Row<Item>> {
        if output.is_empty() {
            return self.viewport.notes(cx, "The run wrote nothing.");
        }

        let mut rows = Vec::new();
        let mut start = 0;
        for line in output.split_inclusive('\n') {
            rows.push(Row::Item(Item::Output(start..start + line.trim_end().len())));
            start += line.len();
        }
        rows
    }

    fn rows_of_old_dump(&self, cx: &Context, dump: Arc<Dump>) -> Vec<Row<Item>> {
        let gate = cx.engine.gate();
        let mut rows = vec![Row::Item(Item::Dump(dump.clone()))];
        for (index, raised) in dump.exceptions.iter().enumerate() {
            let joint = if index == 0 { "" } else { "caused by " };
            rows.push(Row::Item(Item::Failure(format!("{joint}{}: {}", raised.class, raised.text), None)));

            let attributes =
                raised.attributes.iter().map(|(name, value)| format!("  {name} = {}", gate.value(name, value)));
            rows.extend(attributes.map(|line| Row::Item(Item::Failure(line, None))));
        }
        rows
    }

    fn test_rows(&self, cx: &Context, tests: &[Test]) -> Vec<Row<Item>> {
        let (mark, style) = verdict_mark(&cx.theme, unit::verdict(tests));
        let mut rows = vec![Row::Note(Line::styled(format!(" {mark} {}", unit::summary(tests)), style.bold()))];
        if tests.is_empty() {
            rows.extend(self.viewport.notes(cx, "The object has no tests."));
        }

        let (skipped, run): (Vec<&Test>, Vec<&Test>) =
            tests.iter().partition(|test| test.verdict() == Verdict::Skipped);
        rows.extend(self.rows_by_class(&run));
        rows.extend(self.rows_of_skipped(skipped));
        rows
    }

    /// The tests that have run, under their classes. Failures come first.
    fn rows_by_class(&self, tests: &[&Test]) -> Vec<Row<Item>> {
        let mut classes: Vec<&[&Test]> = tests.chunk_by(|a, b| a.class == b.class).collect();
        classes.sort_by_key(|class| class.iter().map(|test| test.verdict()).min());

        let mut rows = Vec::new();
        for class in classes {
            rows.push(Row::Note(Line::styled(format!(" {}", class[0].class), Style::new().bold())));
            let mut tests = class.to_vec();
            tests.sort_by_key(|test| test.verdict());
            for test in tests {
                rows.push(Row::Item(Item::Test(test.clone().into())));
                for alert in &test.alerts {
                    rows.extend(self.alert_rows(alert));
                }
            }
        }
        rows
    }

    /// Many tests are often skipped for one cause, which is named once above them.
    fn rows_of_skipped(&self, skipped: Vec<&Test>) -> Vec<Row<Item>> {
        let mut by_cause: IndexMap<Option<&str>, Vec<&Test>> = IndexMap::new();
        for test in skipped {
            by_cause.entry(test.cause_of_skip()).or_default().push(test);
        }

        let mut rows = Vec::new();
        for tests in by_cause.into_values() {
            rows.push(Row::Note(Line::styled(format!(" {} skipped", tests.len()), Style::new().bold())));
            for alert in &tests[0].alerts {
                rows.extend(self.alert_rows(alert));
            }
            rows.extend(tests.into_iter().map(|test| Row::Item(Item::Test(test.clone().into()))));
        }
        rows
    }

    pub fn has_content(cx: &Context) -> bool {
        let launch = &cx.state.launch;
        let has_result = launch.tests().is_some() || launch.output().is_some() || launch.lost_output().is_some();
        let has_dump = cx.state.dump().is_some() || cx.past.as_ref().is_some_and(|past| past.old_dump.is_some());
        has_result || has_dump || !cx.state.log.is_empty() || launch.effect_of_fix().is_some()
    }

    fn alert_rows(&self, alert: &unit::Alert) -> Vec<Row<Item>> {
        // SAP puts the expected and the actual value after its title.
        let text = match alert.details.iter().position(|detail| *detail == alert.gist) {
            Some(at) => format!("{}  {} {}", alert.gist, alert.title, alert.details[at + 1..].join(" ")),
            None => alert.text(),
        };
        let lines = text::wrap(&text, self.viewport.width().saturating_sub(8));
        lines.into_iter().map(|line| Row::Item(Item::Failure(line, alert.place.clone().map(Box::new)))).collect()
    }
}

impl List for OutputPane {
    type Item = Item;

    fn title(&self, _: &Context) -> String {
        "Output".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        if let Some(dump) = cx.past.as_ref().and_then(|past| past.old_dump.clone()) {
            return self.rows_of_old_dump(cx, dump);
        }
        if cx.past_run().is_some_and(|run| !cx.engine.is_latest_run(run)) {
            return self.viewport.notes(cx, "This is an earlier run. Only the output of the latest one is kept.");
        }

        let mut rows = Vec::new();
        if let Some(effect) = cx.state.launch.effect_of_fix() {
            let lines = text::wrap(&format!("Since the fix: {effect}"), self.viewport.width().saturating_sub(2));
            for line in lines {
                rows.push(Row::Note(Line::styled(format!(" {line}"), cx.theme.accent.bold())));
            }
        }

        if let Some(dump) = cx.state.dump() {
            rows.push(Row::Item(Item::Dump(dump.clone())));
        }
        rows.extend(cx.state.log.iter().map(|line| Row::Item(Item::Log(line.clone()))));

        if let Some(tests) = cx.state.launch.tests() {
            rows.extend(self.test_rows(cx, tests));
        } else if cx.state.launch.output().is_some() {
            rows.extend(self.output_rows(cx, &self.shown_output(cx)));
        } else if let Some(cause) = cx.state.launch.lost_output() {
            rows.extend(self.viewport.notes(cx, cause));
        } else if rows.is_empty() {
            return self.viewport.notes(cx, "The output of a run that is started here appears when the run ends.");
        }
        rows
    }

    fn line(&self, cx: &Context, item: &Item, _: usize) -> Line<'static> {
        match item {
            Item::Dump(dump) => dump_line(&cx.theme, dump),
            Item::Log(line) => vec![span(format!(" {}  ", line.at), cx.theme.quiet), line.text.clone().into()].into(),
            Item::Output(range) => format!(" {}", self.shown_output(cx).get(range.clone()).unwrap_or_default()).into(),
            Item::Test(test) => test_line(&cx.theme, test),
            Item::Failure(text, _) => format!("       {text}").into(),
        }
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        match item {
            Item::Dump(dump) => enter_dump(cx, Arc::unwrap_or_clone(dump)),
            Item::Output(_) => cx.request(Request::view(self.title(cx), &*self.shown_output(cx))),
            Item::Test(test) => cx.request(Request::DebugTest(test)),
            Item::Failure(_, Some(place)) => cx.request(Request::VisitPlace(*place)),
            Item::Failure(_, None) | Item::Log(_) => cx.request(Request::view(self.title(cx), self.text_of(cx, &item))),
        }
    }

    fn selection_of(&self, item: Item) -> Selection {
        match item {
            Item::Dump(dump) => Selection::Dump(Arc::unwrap_or_clone(dump).into()),
            Item::Test(test) => Selection::Test(test.verdict()),
            _ => Selection::Other,
        }
    }

    fn copy_item(&self, cx: &Context, item: Item) {
        let text = if matches!(item, Item::Output(_)) { output(cx).into() } else { self.text_of(cx, &item) };
        cx.request(Request::Copy(text));
    }
}

fn output(cx: &Context) -> &str {
    cx.state.launch.output().map_or("", |output| output)
}

fn verdict_mark(theme: &Theme, verdict: Verdict) -> (&'static str, Style) {
    match verdict {
        Verdict::Failed => ("✗", theme.bad.bold()),
        Verdict::Skipped => ("!", theme.warning),
        Verdict::Passed => ("✓", theme.good),
    }
}

fn test_line(theme: &Theme, test: &Test) -> Line<'static> {
    let (mark, style) = verdict_mark(theme, test.verdict());
    let name = if test.method.is_empty() { "(the class as a whole)" } else { &test.method };
    let remark = if test.verdict() == Verdict::Skipped { "  skipped" } else { "" };
    vec![span(format!("   {mark} "), style), name.to_owned().into(), span(remark, style)].into()
}
