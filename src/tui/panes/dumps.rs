//! The list of recent dumps, and of the Gateway's errors.

use ratatui::style::Style;
use ratatui::text::Line;

use super::Selection;
use super::list::{List, Row, Viewport};
use crate::clock;
use crate::engine::{Dump, Kind, Listed, Place, RecentDumps, Result};
use crate::tui::context::{Context, Request};
use crate::tui::text::span;
use crate::tui::theme::Theme;

const LISTED_DUMPS: usize = 20;

#[derive(Default)]
pub struct DumpsPane {
    viewport: Viewport,
    /// This is `None` until the dumps have been fetched.
    dumps: Option<RecentDumps>,
    errors: Option<Result<RecentDumps>>,
    /// Whether the Gateway's errors were asked for, and so stand before the dumps.
    starts_at_gateway: bool,
}

impl DumpsPane {
    pub fn has_list(&self) -> bool {
        self.dumps.is_some()
    }

    pub fn forget(&mut self) {
        (self.dumps, self.errors) = (None, None);
    }

    pub fn begin_anew(&mut self, starts_at_gateway: bool) {
        self.forget();
        self.starts_at_gateway = starts_at_gateway;
    }

    pub fn fetch_if_needed(&mut self, cx: &Context) {
        if self.dumps.is_some() {
            return;
        }
        // The Gateway's errors start with a heading.
        self.viewport.cursor.go_to(self.starts_at_gateway.into());
        cx.spawn(
            |engine| async move { engine.dumps(LISTED_DUMPS).await },
            |pane: &mut Self, cx, dumps| pane.dumps = cx.check(dumps),
        );
        cx.spawn(
            |engine| async move { engine.gateway_errors(LISTED_DUMPS).await },
            |pane: &mut Self, _, errors| pane.errors = Some(errors),
        );
    }

    /// `kind` is what the list holds, and `transaction` shows more of that.
    fn rows_of(&self, cx: &Context, recent: &RecentDumps, kind: &str, transaction: &str) -> Vec<Row<Listed>> {
        if recent.groups.is_empty() {
            let user = &cx.state.listener.identity().user;
            return self.viewport.notes(cx, &format!("SAP lists no recent {kind} of {user}."));
        }

        let mut rows: Vec<_> = recent.groups.iter().cloned().map(Row::Item).collect();
        if recent.has_more {
            let note = format!("These are the latest {LISTED_DUMPS}. Transaction {transaction} has more.");
            rows.extend(self.viewport.notes(cx, &note));
        }
        rows
    }

    /// That there are none, or that the system has no Gateway, is said only to someone who has asked.
    fn gateway_rows(&self, cx: &Context) -> Vec<Row<Listed>> {
        let rows = match &self.errors {
            Some(Ok(errors)) if self.starts_at_gateway || !errors.groups.is_empty() => {
                self.rows_of(cx, errors, "Gateway errors", "/IWFND/ERROR_LOG")
            }
            Some(Err(error)) if self.starts_at_gateway || error.kind != Kind::NotFound => {
                self.viewport.notes(cx, &error.message)
            }
            None if self.starts_at_gateway => self.viewport.notes(cx, "Loading…"),
            _ => return Vec::new(),
        };
        std::iter::once(heading("Gateway errors")).chain(rows).collect()
    }
}

fn heading(text: &str) -> Row<Listed> {
    Row::Note(Line::styled(format!(" {text}"), Style::new().bold()))
}

impl List for DumpsPane {
    type Item = Listed;

    fn title(&self, _: &Context) -> String {
        "Dumps".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Listed>> {
        let dumps = match &self.dumps {
            Some(dumps) => self.rows_of(cx, dumps, "dumps", "ST22"),
            None => self.viewport.notes(cx, &format!("Not fetched yet. {} fetches them.", cx.keymap.label("dumps"))),
        };
        if self.starts_at_gateway {
            self.gateway_rows(cx).into_iter().chain([heading("Dumps")]).chain(dumps).collect()
        } else {
            dumps.into_iter().chain(self.gateway_rows(cx)).collect()
        }
    }

    fn line(&self, cx: &Context, group: &Listed, _: usize) -> Line<'static> {
        let mut line = dump_line(&cx.theme, &group.latest);
        if group.count > 1 {
            let count = format!("  {}× since{}", group.count, moment(&group.first_time));
            line.spans.insert(3, span(count, cx.theme.warning));
        }
        line
    }

    fn enter_item(&mut self, cx: &Context, group: Listed) {
        cx.request(Request::OpenDump(group.latest.into()));
    }

    fn selection_of(&self, group: Listed) -> Selection {
        Selection::Dump(group.latest.into())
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

/// Empty if the time cannot be read, since such a dump is still worth listing.
fn moment(time: &str) -> String {
    clock::parse(time).map(|time| format!(" {}", clock::local(time, clock::DAY_AND_MINUTE))).unwrap_or_default()
}

fn position(place: &Place) -> String {
    place.source.title() + &place.line().map(|line| format!(":{line}")).unwrap_or_default()
}

pub(super) fn dump_line(theme: &Theme, dump: &Dump) -> Line<'static> {
    let place = dump.place.as_ref().map_or(dump.program.clone(), position);
    Line::from(vec![
        span(moment(&dump.time), theme.quiet),
        span(format!(" {}", dump.error), theme.bad.bold()),
        format!("  {place}").into(),
        span(format!("  {}", dump.text), theme.quiet),
    ])
}
