//! The list of breakpoints.

use ratatui::text::{Line, Span};

use super::{Item, Pane};
use crate::engine::{Arming, Breakpoint, Who};
use crate::tui::app::App;
use crate::tui::text::{self, span};

const INDENT: usize = 3;

/// A message that does not fit beside its breakpoint stands under it.
#[derive(Clone)]
pub enum Part {
    Whole,
    Head,
    Message(String),
}

/// Its condition, hit count and message, each after a blank.
pub fn terms(breakpoint: &Breakpoint) -> String {
    let condition = breakpoint.condition.as_ref().map(|condition| format!(" if {condition}"));
    let count = breakpoint.hit_count.map(|count| format!(" from hit {count}"));
    let log = breakpoint.log.as_ref().map(|log| format!(" log \"{log}\""));
    [condition, count, log].into_iter().flatten().collect()
}

impl App {
    pub(super) fn breakpoint_rows(&self) -> Vec<Item> {
        if self.state.breakpoints.is_empty() {
            let (toggle, add) = (self.keymap.label("breakpoint"), self.keymap.label("add_breakpoint"));
            return self.notes(
                Pane::Breakpoints,
                &format!("None yet. {toggle} sets one on a line, and {add} one of another kind."),
            );
        }
        let width = self.width_of(Pane::Breakpoints);
        let rows = |breakpoint: &Breakpoint| {
            let item = |part| Item::Breakpoint(breakpoint.clone().into(), part);
            match breakpoint.message() {
                Some(message) if self.breakpoint_line(breakpoint, &Part::Whole).width() > width => {
                    let lines = text::wrap(message, width.saturating_sub(INDENT + 1)).into_iter().map(Part::Message);
                    [Part::Head].into_iter().chain(lines).map(item).collect()
                }
                _ => vec![item(Part::Whole)],
            }
        };
        self.state.breakpoints.iter().flat_map(rows).collect()
    }

    pub(super) fn breakpoint_mark(&self, breakpoint: &Breakpoint) -> Span<'static> {
        match breakpoint.arming() {
            Arming::Armed if terms(breakpoint).is_empty() => span("●", self.theme.bad),
            Arming::Armed => span("◆", self.theme.bad),
            Arming::Pending => span("○", self.theme.warning),
            Arming::Refused => span("✗", self.theme.bad.bold()),
            Arming::Disabled => span("◌", self.theme.quiet),
        }
    }

    pub(super) fn breakpoint_line(&self, breakpoint: &Breakpoint, part: &Part) -> Line<'static> {
        let tone = if breakpoint.arming() == Arming::Pending { self.theme.quiet } else { self.theme.bad };
        let message = match part {
            Part::Whole => breakpoint.message().map(|message| format!("  {message}")).unwrap_or_default(),
            Part::Head => String::new(),
            Part::Message(line) => return span(format!("{:INDENT$}{line}", ""), tone).into(),
        };
        let state = format!("{:?}", breakpoint.arming()).to_lowercase();
        let hits = match breakpoint.hits {
            0 => String::new(),
            hits => format!("  {}", text::counted(hits.into(), "hit")),
        };
        let setter = if breakpoint.set_by == Who::Ai { "by AI " } else { "by you" };
        let spans = vec![
            " ".into(),
            self.breakpoint_mark(breakpoint),
            span(format!(" {state:<8} {setter} "), self.theme.quiet),
            breakpoint.target.to_string().into(),
            span(terms(breakpoint), self.theme.accent),
            span(hits, self.theme.quiet),
            span(message, tone),
        ];
        spans.into()
    }
}
