//! The list of breakpoints.

use ratatui::text::{Line, Span};

use super::Selection;
use super::list::{List, Row, Viewport};
use crate::engine::{Arming, Breakpoint, Who};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const INDENT: usize = 3;

#[derive(Default)]
pub struct BreakpointsPane {
    viewport: Viewport,
}

pub struct Item {
    breakpoint: Breakpoint,
    piece: Piece,
}

/// A message that does not fit beside its breakpoint stands under it.
enum Piece {
    Whole,
    Head,
    Message(String),
}

impl List for BreakpointsPane {
    type Item = Item;

    fn title(&self, cx: &Context) -> String {
        match cx.state.breakpoints.len() {
            0 => "Breakpoints".into(),
            count => format!("Breakpoints {count}"),
        }
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let width = self.viewport.width();
        let mut rows = Vec::new();
        for breakpoint in cx.state.breakpoints.iter() {
            let item = |piece| Item { breakpoint: breakpoint.clone(), piece };
            match breakpoint.message() {
                Some(message) if self.line(cx, &item(Piece::Whole), width).width() > width => {
                    rows.push(Row::Item(item(Piece::Head)));
                    for line in text::wrap(message, width.saturating_sub(INDENT + 1)) {
                        rows.push(Row::Item(item(Piece::Message(line))));
                    }
                }
                _ => rows.push(Row::Item(item(Piece::Whole))),
            }
        }

        if rows.is_empty() {
            let toggle = cx.keymap.label("breakpoint");
            let add = cx.keymap.label("add_breakpoint");
            let remark = format!("None yet. {toggle} sets one on a line, and {add} one of another kind.");
            return self.viewport.notes(cx, &remark);
        }
        rows
    }

    fn line(&self, Context { theme, .. }: &Context, Item { breakpoint, piece }: &Item, _: usize) -> Line<'static> {
        let tone = if breakpoint.arming() == Arming::Pending { theme.quiet } else { theme.bad };
        let message = match piece {
            Piece::Whole => breakpoint.message().map(|message| format!("  {message}")).unwrap_or_default(),
            Piece::Head => String::new(),
            Piece::Message(line) => return span(format!("{:INDENT$}{line}", ""), tone).into(),
        };

        let state = format!("{:?}", breakpoint.arming()).to_lowercase();
        let hits = match breakpoint.hits {
            0 => String::new(),
            hits => format!("  {}", text::counted(hits.into(), "hit")),
        };
        let setter = if breakpoint.set_by == Who::Ai { "by AI " } else { "by you" };

        Line::from(vec![
            " ".into(),
            mark(theme, breakpoint),
            span(format!(" {state:<8} {setter} "), theme.quiet),
            breakpoint.target.to_string().into(),
            span(terms(breakpoint), theme.accent),
            span(hits, theme.quiet),
            span(message, tone),
        ])
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        match item.breakpoint.target.place() {
            Some((source, line)) => cx.request(Request::Visit(source.clone(), line)),
            None => cx.request(Request::EditBreakpoint),
        }
    }

    fn selection_of(&self, item: Item) -> Selection {
        Selection::Breakpoint(item.breakpoint.into())
    }
}

/// A breakpoint's condition, hit count and log message, each after a blank.
pub fn terms(breakpoint: &Breakpoint) -> String {
    let condition = breakpoint.condition.as_ref().map(|condition| format!(" if {condition}"));
    let count = breakpoint.hit_count.map(|count| format!(" from hit {count}"));
    let log = breakpoint.log.as_ref().map(|log| format!(" log \"{log}\""));
    [condition, count, log].into_iter().flatten().collect()
}

/// The symbol that stands for a breakpoint, in this list and in the source's gutter.
pub(super) fn mark(theme: &Theme, breakpoint: &Breakpoint) -> Span<'static> {
    match breakpoint.arming() {
        Arming::Armed if terms(breakpoint).is_empty() => span("●", theme.bad),
        Arming::Armed => span("◆", theme.bad),
        Arming::Pending => span("○", theme.warning),
        Arming::Refused => span("✗", theme.bad.bold()),
        Arming::Disabled | Arming::Muted => span("◌", theme.quiet),
    }
}
