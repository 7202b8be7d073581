//! The stops of one run, with loops folded.

use std::collections::HashSet;
use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Line;

use super::{Item, Pane};
use crate::engine::{OutlineRow, Recording, Stop, StopId};
use crate::tui::app::App;
use crate::tui::text::{self, span};

const SHOWN_CHANGES: usize = 4;

#[derive(Default)]
pub struct Outline {
    /// Loops whose passes are listed, by their first stop.
    unfolded: HashSet<StopId>,
    rows: Vec<Row>,
    /// The first and the last stop that `rows` were made from.
    made_from: Option<(StopId, StopId)>,
}

#[derive(Clone)]
pub struct Row {
    stop: Arc<Stop>,
    depth: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Stop,
    /// With so many passes.
    Loop(usize),
    Pass(usize),
}

impl Outline {
    fn add(&mut self, recording: &Recording, stretches: &[OutlineRow], depth: usize) {
        let row = |index: usize, depth, kind| Row { stop: recording.stops[index].clone(), depth, kind };
        for stretch in stretches {
            match stretch {
                OutlineRow::Stop(index) => self.rows.push(row(*index, depth, Kind::Stop)),
                OutlineRow::Loop { passes, first_pass } => {
                    self.rows.push(row(passes[0], depth, Kind::Loop(passes.len())));
                    if self.unfolded.contains(&recording.stops[passes[0]].id) {
                        self.rows.extend(
                            passes.iter().zip(1..).map(|(index, pass)| row(*index, depth + 1, Kind::Pass(pass))),
                        );
                    } else {
                        self.add(recording, first_pass, depth + 1);
                    }
                }
            }
        }
    }
}

impl App {
    /// Only while it is in view, and no trace keeps adding to it.
    pub fn refresh_outline(&mut self) {
        if self.tab != Pane::History || self.state.runs.tracing().is_some() {
            return;
        }
        let (run, outline) = (self.shown_run(), &mut self.outline);
        drop(self.engine.recording(run, |recording| {
            let ends = recording.stops.front().zip(recording.stops.back()).map(|(first, last)| (first.id, last.id));
            if std::mem::replace(&mut outline.made_from, ends) != ends {
                outline.rows.clear();
                outline.add(recording, &recording.outline(0..recording.stops.len()), 0);
            }
        }));
    }

    /// Puts the cursor on the stop's row, or on the last one before it if the stop is folded away.
    pub fn point_at_stop(&mut self, stop: StopId) {
        self.refresh_outline();
        if let Some(row) = self.outline.rows.iter().rposition(|row| row.stop.id <= stop) {
            let cursor = self.cursors.entry(Pane::History).or_default();
            (cursor.at, cursor.follows) = (row, self.past.is_none());
        }
    }

    pub(super) fn history_rows(&self) -> Vec<Item> {
        if self.outline.rows.is_empty() {
            return self.notes(
                Pane::History,
                &format!("Every stop is kept here. {} traces many at once.", self.keymap.label("trace")),
            );
        }
        self.outline.rows.iter().cloned().map(Item::Past).collect()
    }

    pub(super) fn enter_past(&mut self, row: &Row) {
        if !matches!(row.kind, Kind::Loop(_)) {
            return self.go_to_stop(row.stop.id);
        }
        if !self.outline.unfolded.remove(&row.stop.id) {
            self.outline.unfolded.insert(row.stop.id);
        }
        self.outline.made_from = None;
    }

    pub(super) fn past_line(&self, Row { stop, depth, kind }: &Row) -> Line<'static> {
        let (indent, top) = ("│ ".repeat(*depth), stop.top());
        let is_shown = self.stop().is_some_and(|shown| shown.id == stop.id) && !matches!(kind, Kind::Loop(_));
        let start = span(format!("{} {indent}", if is_shown { "▶" } else { " " }), self.theme.quiet);
        let changes = stop
            .changed
            .iter()
            .take(SHOWN_CHANGES)
            .map(|change| format!("  {} = {}", change.name, text::cut(&change.value, 24)));
        let more =
            (stop.changed.len() > SHOWN_CHANGES).then(|| format!("  +{} more", stop.changed.len() - SHOWN_CHANGES));
        let changes = span(changes.chain(more).collect::<String>(), self.theme.warning);
        match kind {
            Kind::Loop(passes) => vec![
                start,
                span(
                    format!("↻ {} passes from {}", text::count(*passes as u64), top.position()),
                    self.theme.accent.bold(),
                ),
            ],
            Kind::Pass(pass) => vec![start, format!("pass {pass}").into(), changes],
            Kind::Stop => vec![
                start,
                span(top.position(), Style::new()),
                span(format!(" {}", top.procedure.rsplit('~').next().unwrap_or_default()), self.theme.quiet),
                changes,
            ],
        }
        .into()
    }
}
