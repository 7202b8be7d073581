//! The list of recent dumps.

use ratatui::text::Line;

use super::Selection;
use super::list::{List, Row, Viewport};
use crate::clock;
use crate::engine::RecentDumps;
use crate::engine::{Dump, Place};
use crate::tui::context::{Context, Request};
use crate::tui::text::span;
use crate::tui::theme::Theme;

const LISTED_DUMPS: usize = 20;

#[derive(Default)]
pub struct DumpsPane {
    viewport: Viewport,
    /// This is `None` until the dumps have been fetched.
    dumps: Option<RecentDumps>,
}

impl DumpsPane {
    pub fn forget(&mut self) {
        self.dumps = None;
    }

    pub fn fetch_if_needed(&mut self, cx: &Context) {
        if self.dumps.is_some() {
            return;
        }
        self.viewport.cursor.go_to(0);
        cx.spawn(
            |engine| async move { engine.dumps(LISTED_DUMPS).await },
            |pane: &mut Self, cx, dumps| pane.dumps = cx.check(dumps),
        );
    }
}

impl List for DumpsPane {
    type Item = Dump;

    fn title(&self, _: &Context) -> String {
        "Dumps".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Dump>> {
        let Some(RecentDumps { dumps, has_more }) = &self.dumps else {
            return self.viewport.notes(cx, &format!("Not fetched yet. {} fetches them.", cx.keymap.label("dumps")));
        };
        if dumps.is_empty() {
            return self
                .viewport
                .notes(cx, &format!("SAP lists no recent dumps of {}.", cx.state.listener.identity().user));
        }

        let mut rows: Vec<_> = dumps.iter().cloned().map(Row::Item).collect();
        if *has_more {
            rows.extend(
                self.viewport.notes(cx, &format!("These are the latest {LISTED_DUMPS}. Transaction ST22 has more.")),
            );
        }
        rows
    }

    fn line(&self, cx: &Context, dump: &Dump, _: usize) -> Line<'static> {
        dump_line(&cx.theme, dump)
    }

    fn enter_item(&mut self, cx: &Context, dump: Dump) {
        enter_dump(cx, dump);
    }

    fn selection_of(&self, dump: Dump) -> Selection {
        Selection::Dump(dump.into())
    }
}

/// Fetches a dump's full text, and shows it.
pub fn view_dump(cx: &Context, id: String) {
    cx.spawn(
        |engine| async move { engine.dump(&id).await },
        |_: &mut DumpsPane, cx, found| {
            if let Some((dump, text)) = cx.check(found) {
                cx.request(Request::view(dump.error, text));
            }
        },
    );
}

pub(super) fn enter_dump(cx: &Context, dump: Dump) {
    match dump.place {
        Some(place) => cx.request(Request::BreakAt(place)),
        None => view_dump(cx, dump.id),
    }
}

pub(super) fn dump_line(theme: &Theme, dump: &Dump) -> Line<'static> {
    // A dump whose time cannot be read is still worth listing.
    let time = clock::parse(&dump.time).map(|time| format!(" {}", clock::local(time, clock::DAY_AND_MINUTE)));
    let time = time.unwrap_or_default();
    let line = dump.place.as_ref().and_then(Place::line).map(|line| format!(":{line}")).unwrap_or_default();
    let place = dump.place.as_ref().map_or(dump.program.clone(), |place| place.source.title() + &line);
    Line::from(vec![
        span(time, theme.quiet),
        span(format!(" {}", dump.error), theme.bad.bold()),
        format!("  {place}").into(),
        span(format!("  {}", dump.text), theme.quiet),
    ])
}
