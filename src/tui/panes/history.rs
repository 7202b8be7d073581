//! The stops of one run, with loops folded.

use std::collections::HashSet;
use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Line;

use super::list::{List, Row, Viewport};
use crate::abap::names::without_interface;
use crate::engine::{OutlineRow, Recording, Stop, StopId};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};

const SHOWN_CHANGES: usize = 4;

pub struct HistoryPane {
    viewport: Viewport,
    /// The loops whose passes are listed, each known by its first stop.
    unfolded: HashSet<StopId>,
    items: Vec<Item>,
    /// The first and the last stop that `items` were made from, or are being made from.
    made_from: Option<(StopId, StopId)>,
    is_loading: bool,
    /// The cursor goes to this stop once `items` are up to date.
    wanted: Option<StopId>,
}

#[derive(Clone)]
pub struct Item {
    stop: Arc<Stop>,
    depth: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Stop,
    Loop { passes: usize },
    Pass { number: usize },
}

impl Default for HistoryPane {
    fn default() -> Self {
        Self {
            viewport: Viewport::following(),
            unfolded: HashSet::new(),
            items: Vec::new(),
            made_from: None,
            is_loading: false,
            wanted: None,
        }
    }
}

impl HistoryPane {
    /// Puts the cursor on the stop's row, or on the last one before it if the stop is folded away.
    pub fn point_at(&mut self, stop: StopId) {
        self.wanted = Some(stop);
    }

    /// Makes the rows anew if stops have come or gone. A trace keeps adding stops, so the rows wait for its end.
    pub fn load(&mut self, cx: &Context) {
        if self.is_loading || cx.state.runs.tracing().is_some() {
            return;
        }

        let run = cx.past_run();
        // The engine fails only if it has kept no stop, and then there is nothing to list.
        let Ok(ends) = cx.engine.recording(run, first_and_last) else { return };
        if ends == self.made_from {
            return self.move_to_wanted(cx);
        }

        self.made_from = ends;
        self.is_loading = true;
        let unfolded = self.unfolded.clone();
        cx.spawn_local(
            move |engine| engine.recording(run, Recording::clone).map(|recording| outline(&recording, &unfolded)),
            |pane: &mut Self, _, items| {
                pane.is_loading = false;
                // A run that was forgotten meanwhile has no rows.
                pane.items = items.unwrap_or_default();
            },
        );
    }

    fn move_to_wanted(&mut self, cx: &Context) {
        let Some(stop) = self.wanted.take() else { return };
        if cx.past.is_none() {
            self.viewport.cursor.follow();
        } else if let Some(row) = self.items.iter().rposition(|item| item.stop.id <= stop) {
            self.viewport.cursor.go_to(row);
        }
    }
}

fn first_and_last(recording: &Recording) -> Option<(StopId, StopId)> {
    Some((recording.stops.front()?.id, recording.stops.back()?.id))
}

fn outline(recording: &Recording, unfolded: &HashSet<StopId>) -> Vec<Item> {
    let mut items = Vec::new();
    add_items(recording, unfolded, &recording.outline(0..recording.stops.len()), 0, &mut items);
    items
}

fn add_items(
    recording: &Recording,
    unfolded: &HashSet<StopId>,
    rows: &[OutlineRow],
    depth: usize,
    items: &mut Vec<Item>,
) {
    let item = |index: usize, depth, kind| Item { stop: recording.stops[index].clone(), depth, kind };
    for row in rows {
        match row {
            OutlineRow::Stop(index) => items.push(item(*index, depth, Kind::Stop)),
            OutlineRow::Loop { first_number, passes, first_pass } => {
                items.push(item(passes[0], depth, Kind::Loop { passes: passes.len() }));
                if unfolded.contains(&recording.stops[passes[0]].id) {
                    for (index, number) in passes.iter().zip(*first_number..) {
                        items.push(item(*index, depth + 1, Kind::Pass { number }));
                    }
                } else {
                    add_items(recording, unfolded, first_pass, depth + 1, items);
                }
            }
        }
    }
}

impl List for HistoryPane {
    type Item = Item;
    const IS_LOG: bool = true;

    fn title(&self, _: &Context) -> String {
        "History".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        if self.items.is_empty() {
            let remark = format!("Every stop is kept here. {} traces many at once.", cx.keymap.label("trace"));
            return self.viewport.notes(cx, &remark);
        }
        self.items.iter().cloned().map(Row::Item).collect()
    }

    fn line(&self, cx: &Context, Item { stop, depth, kind }: &Item, _: usize) -> Line<'static> {
        let theme = &cx.theme;
        let top = stop.top();
        let is_shown = cx.stop().is_some_and(|shown| shown.id == stop.id) && !matches!(kind, Kind::Loop { .. });
        let start = span(format!("{} {}", if is_shown { "▶" } else { " " }, "│ ".repeat(*depth)), theme.quiet);
        let changes = span(changes_text(stop), theme.warning);
        match kind {
            Kind::Loop { passes } => {
                let heading = format!("↻ {} passes from {}", text::count(*passes as u64), top.position());
                vec![start, span(heading, theme.accent.bold())].into()
            }
            Kind::Pass { number } => vec![start, format!("pass {number}").into(), changes].into(),
            Kind::Stop => {
                let procedure = span(format!(" {}", without_interface(&top.procedure)), theme.quiet);
                vec![start, span(top.position(), Style::new()), procedure, changes].into()
            }
        }
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        if !matches!(item.kind, Kind::Loop { .. }) {
            return cx.request(Request::ShowStop(item.stop.id));
        }

        if !self.unfolded.remove(&item.stop.id) {
            self.unfolded.insert(item.stop.id);
        }
        self.made_from = None;
    }
}

fn changes_text(stop: &Stop) -> String {
    let mut changes = String::new();
    for change in stop.changed.iter().take(SHOWN_CHANGES) {
        changes += &format!("  {} = {}", change.name, text::cut(&change.value, 24));
    }
    if stop.changed.len() > SHOWN_CHANGES {
        changes += &format!("  +{} more", stop.changed.len() - SHOWN_CHANGES);
    }
    changes
}
