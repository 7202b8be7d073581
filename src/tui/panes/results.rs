//! What runs leave behind: output, test results and dumps.

use ratatui::style::Style;
use ratatui::text::Line;

use super::{Item, Pane};
use crate::adt::unit;
use crate::engine::{Dump, Place, Target, Test, Verdict};
use crate::tui::app::App;
use crate::tui::text::{self, span};

const LISTED_DUMPS: usize = 20;

impl App {
    pub(super) fn output_rows(&self) -> Vec<Item> {
        if self.shown_run().is_some_and(|run| !self.engine.is_latest_run(run)) {
            return self.notes(Pane::Output, "This is an earlier run. Only the output of the latest one is kept.");
        }
        let mut rows: Vec<Item> = self.state.dump().map(|dump| Item::Dump((**dump).clone())).into_iter().collect();
        rows.extend(self.state.log.iter().cloned().map(Item::Log));
        match (self.state.launch.tests(), self.state.launch.output().map(|shared| &**shared)) {
            (Some(tests), _) => rows.extend(self.test_rows(tests)),
            (_, Some("")) => rows.extend(self.notes(Pane::Output, "The run wrote nothing.")),
            (_, Some(output)) => {
                let mut end = 0;
                rows.extend(output.split_inclusive('\n').map(|line| {
                    end += line.len();
                    Item::Output(end - line.len()..end - line.len() + line.trim_end().len())
                }));
            }
            _ if let Some(cause) = self.state.launch.lost_output() => rows.extend(self.notes(Pane::Output, cause)),
            _ if rows.is_empty() => {
                rows = self.notes(Pane::Output, "The output of a run that is started here appears when the run ends.")
            }
            _ => {}
        }
        rows
    }

    fn test_rows(&self, tests: &[Test]) -> Vec<Item> {
        let (mark, style) = self.verdict_mark(unit::verdict(tests));
        let mut rows = vec![Item::Note(Line::styled(format!(" {mark} {}", unit::summary(tests)), style.bold()))];
        if tests.is_empty() {
            rows.extend(self.notes(Pane::Output, "The object has no test class, or none of risk level harmless."));
        }
        for class in tests.chunk_by(|a, b| a.class == b.class) {
            rows.push(Item::Note(Line::styled(format!(" {}", class[0].class), Style::new().bold())));
            let mut tests: Vec<&Test> = class.iter().collect();
            tests.sort_by_key(|test| test.verdict());
            for test in tests {
                rows.push(Item::Test(test.clone()));
                for alert in &test.alerts {
                    let lines = text::wrap(&alert.text(), self.width_of(Pane::Output).saturating_sub(8));
                    rows.extend(lines.into_iter().map(|line| Item::Failure(line, alert.place.clone())));
                }
            }
        }
        rows
    }

    pub fn verdict_mark(&self, verdict: Verdict) -> (&'static str, Style) {
        match verdict {
            Verdict::Failed => ("✗", self.theme.bad.bold()),
            Verdict::Skipped => ("!", self.theme.warning),
            Verdict::Passed => ("✓", self.theme.good),
        }
    }

    pub fn first_failed_test(&self) -> Option<usize> {
        self.output_rows().iter().position(|row| matches!(row, Item::Test(test) if test.verdict() == Verdict::Failed))
    }

    pub(super) fn test_line(&self, test: &Test) -> Line<'static> {
        let (mark, style) = self.verdict_mark(test.verdict());
        let name = if test.method.is_empty() { "(the class as a whole)" } else { &test.method };
        let remark = if test.verdict() == Verdict::Skipped { "  skipped" } else { "" };
        vec![span(format!("   {mark} "), style), name.to_owned().into(), span(remark, style)].into()
    }

    pub(super) fn debug_test(&mut self, test: Test) {
        let Some(start) = test.start.filter(|_| !test.method.is_empty()) else {
            return self.say("SAP does not say where this starts. Set a breakpoint in it, and run the tests again.");
        };
        self.order(|engine| async move { engine.debug_test(&start.source, Some(&test.class), &test.method).await });
    }

    pub fn visit_place(&mut self, place: Place, with_breakpoint: bool) {
        let source = place.source.clone();
        self.spawn(
            |engine| async move { engine.line_of(&place).await },
            move |app, line| {
                app.visit(source.clone(), line);
                let line = line.filter(|line| {
                    with_breakpoint && app.state.breakpoints.at(&source, *line).is_none_or(|known| !known.enabled)
                });
                line.into_iter().for_each(|line| app.wish(Target::Line { source: source.clone(), line }.into()));
            },
        );
    }

    pub fn fetch_dumps(&mut self) {
        self.cursors.remove(&Pane::Dumps);
        self.job(|engine| async move { engine.dumps(LISTED_DUMPS).await }, |app, dumps| app.dumps = Some(dumps));
    }

    pub fn view_dump(&mut self, id: String) {
        self.job(|engine| async move { engine.dump(&id).await }, |app, (dump, text)| app.view(dump.error, text));
    }

    pub(super) fn dump_rows(&self) -> Vec<Item> {
        match self.dumps.as_deref() {
            None => self.notes(Pane::Dumps, &format!("Not fetched yet. {} fetches them.", self.keymap.label("dumps"))),
            Some([]) => {
                self.notes(Pane::Dumps, &format!("{} has no recent dumps.", self.state.listener.identity().user))
            }
            Some(dumps) => dumps.iter().cloned().map(Item::Dump).collect(),
        }
    }

    pub(super) fn dump_line(&self, dump: &Dump) -> Line<'static> {
        let time = dump
            .time
            .parse::<jiff::Timestamp>()
            .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(" %m-%d %H:%M").to_string());
        let line = dump.place.as_ref().and_then(Place::line).map(|line| format!(":{line}")).unwrap_or_default();
        let place = dump.place.as_ref().map_or(dump.program.clone(), |place| place.source.title() + &line);
        let spans = vec![
            span(time.unwrap_or_default(), self.theme.quiet),
            span(format!(" {}", dump.error), self.theme.bad.bold()),
            format!("  {place}").into(),
            span(format!("  {}", dump.text), self.theme.quiet),
        ];
        spans.into()
    }
}
