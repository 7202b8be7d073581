//! The footer, which shows the keys that are most likely to be wanted next.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::engine::{ListenerStatus, Phase, Verdict};
use crate::tui::context::Context;
use crate::tui::grid::Grid;
use crate::tui::overlays::Overlay;
use crate::tui::panes::{PaneId, Selection};
use crate::tui::text::{self, span};

/// The name of an action, and the words that stand beside its key. In a list, the most needed hint comes first.
type Hint = (&'static str, &'static str);

/// What the hints depend on, besides the debugger's state.
pub struct Footer<'a> {
    pub overlay: Option<&'a Overlay>,
    pub grid: Option<&'a Grid>,
    pub focus: PaneId,
    pub selection: Option<Selection>,
    /// Whether the cursor in the source is on a query.
    pub is_on_query: bool,
}

impl Footer<'_> {
    pub fn draw(&self, cx: &Context, buffer: &mut Buffer, area: Rect) {
        if let Some(keys) = self.dialog_keys(cx) {
            let spans = keys.iter().flat_map(|(key, words)| hint_spans(cx, key, words));
            text::draw(buffer, area, 0, spans.collect::<Vec<_>>());
            return;
        }

        // The hint at the help always has room. The others are shown for as long as they fit.
        let help = hint_spans(cx, &cx.keymap.label("help"), "help");
        let mut used: usize = help.iter().map(Span::width).sum();
        let mut spans = Vec::new();
        for (action, words) in self.hints(cx) {
            let pair = hint_spans(cx, &cx.keymap.label(action), words);
            used += pair.iter().map(Span::width).sum::<usize>();
            if used > area.width.into() {
                break;
            }
            spans.extend(pair);
        }

        if self.overlay.is_none() {
            spans.extend(help);
        }
        text::draw(buffer, area, 0, spans);
    }

    /// The keys of a dialog are no actions, and the config cannot change them.
    fn dialog_keys(&self, cx: &Context) -> Option<&'static [(&'static str, &'static str)]> {
        match self.overlay {
            Some(Overlay::Picker(_)) => Some(&[("↑↓", "choose"), ("Enter", "select"), ("Esc", "cancel")]),
            Some(Overlay::Form(form)) if form.runs() => {
                Some(&[("Enter", "run"), ("Tab", "next field"), ("Esc", "cancel")])
            }
            Some(Overlay::Form(_)) => Some(&[
                ("Tab", "next field"),
                ("Enter", "save"),
                ("Esc", "cancel"),
                ("Ctrl+Space", "complete"),
                ("Ctrl+P", "history"),
            ]),
            Some(Overlay::Confirm(_) | Overlay::Proposal(_)) => Some(&[("y", "yes"), ("n", "no")]),
            Some(Overlay::Viewer(_)) | None => {
                cx.state.access.question()?;
                Some(&[("y", "allow"), ("n", "deny")])
            }
        }
    }

    fn hints(&self, cx: &Context) -> Vec<Hint> {
        if let Some(Overlay::Viewer(viewer)) = self.overlay {
            return viewer.hints();
        }
        if let Some(grid) = self.grid {
            return grid_hints(grid, cx.at().is_ok());
        }

        let mut hints = self.selection_hints();
        if self.is_on_query && self.focus == PaneId::Source && !cx.state.system.is_replay {
            hints.push(("sql", "its rows"));
        }

        // A key is hinted at once, with the meaning that it has for the selection.
        for hint in state_hints(cx) {
            if hints.iter().all(|(action, _)| cx.keymap.label(action) != cx.keymap.label(hint.0)) {
                hints.push(hint);
            }
        }
        hints
    }

    fn selection_hints(&self) -> Vec<Hint> {
        match self.selection {
            Some(Selection::Variable { .. }) => vec![
                ("enter", "open"),
                ("set", "change"),
                ("origin", "origin"),
                ("life", "changes"),
                ("watch", "watch"),
                ("watchpoint", "watchpoint"),
                ("inspect", "inspect"),
            ],
            Some(Selection::Breakpoint(_)) => vec![
                ("enter", "go"),
                ("edit_breakpoint", "edit"),
                ("enable", "on/off"),
                ("remove", "remove"),
                ("add_breakpoint", "add"),
            ],
            Some(Selection::Line(..)) => {
                vec![("enter", "go"), ("breakpoint", "breakpoint"), ("fix", "fix"), ("rerun", "measure again")]
            }
            Some(Selection::Name) => vec![("enter", "definition"), ("usages", "usages"), ("describe", "describe")],
            Some(Selection::Exchange) => {
                vec![("enter", "request and response"), ("next_tab", "next tab"), ("har", "save")]
            }
            Some(Selection::Test(Verdict::Failed)) => vec![("origin", "why?"), ("enter", "debug this test")],
            Some(Selection::Test(_)) => vec![("enter", "debug this test")],
            Some(Selection::Dump(ref dump)) if self.focus == PaneId::Dumps && !dump.is_of_gateway() => {
                vec![("enter", "open, and break there"), ("origin", "only open"), ("inspect", "full text")]
            }
            Some(Selection::Dump(_)) => vec![("enter", "break there"), ("inspect", "full text")],
            Some(Selection::Run) => vec![("enter", "switch"), ("only", "keep one")],
            Some(Selection::Other) | None => self.pane_hints(),
        }
    }

    /// The hints for a pane whose selection has none of its own.
    fn pane_hints(&self) -> Vec<Hint> {
        match self.focus {
            PaneId::Places => vec![
                ("enter", "go"),
                ("break_here", "breakpoint"),
                ("break_writers", "at writers"),
                ("break_all", "at all"),
            ],
            PaneId::Origin => vec![
                ("fix", "fix"),
                ("enter", "go to that moment"),
                ("next_suspect", "next suspect"),
                ("right", "unfold"),
            ],
            PaneId::Breakpoints => vec![("add_breakpoint", "add"), ("next_tab", "next tab")],
            PaneId::Objects | PaneId::Source | PaneId::Variables | PaneId::Stack => {
                if self.selection.is_some() {
                    vec![("enter", "open")]
                } else {
                    Vec::new()
                }
            }
            _ => vec![("next_tab", "next tab")],
        }
    }
}

/// A key and its words. An action with no key is shown as its command, which may make the words needless.
fn hint_spans(cx: &Context, key: &str, words: &str) -> [Span<'static>; 2] {
    let words = if key.strip_prefix(':') == Some(words) { "" } else { words };
    [span(format!(" {key}"), cx.theme.accent.bold()), Span::raw(format!(" {words} "))]
}

fn grid_hints(grid: &Grid, can_step: bool) -> Vec<Hint> {
    let back = if grid.is_busy() {
        "cancel"
    } else if grid.has_search() {
        "clear"
    } else {
        "back"
    };

    let mut hints = vec![("back", back), ("filter", "filter"), ("find", "find"), ("sort", "sort")];
    if can_step {
        hints.push(("step_over", "step"));
    }
    hints.push(("enter", "open"));
    hints.push(if grid.is_query() { ("sql", "edit query") } else { ("pass", "stop at row") });
    hints.extend([
        ("next_pane", "source"),
        ("zoom", "zoom"),
        ("sum", "sum"),
        ("distinct", "distinct"),
        ("columns", "columns"),
        ("freeze", "freeze"),
        ("export", "export"),
        ("copy", "copy"),
    ]);
    if !grid.is_query() {
        hints.push(("set", "change"));
    }
    hints
}

fn state_hints(cx: &Context) -> Vec<Hint> {
    let state = &cx.state;
    if state.runs.tracing().is_some() {
        return vec![("back", "cancel the trace")];
    }

    if state.runs.comparing().is_some() {
        return vec![("back", "stop comparing")];
    }

    if cx.past.as_ref().is_some_and(|past| past.old_dump.is_some()) {
        return vec![
            ("frame_up", "caller"),
            ("next_pane", "pane"),
            ("back", "present"),
            ("handover", "handover"),
            ("blame", "blame"),
        ];
    }

    if cx.past.is_some() {
        return vec![
            ("earlier", "earlier"),
            ("later", "later"),
            if state.system.is_replay { ("quit", "quit") } else { ("back", "present") },
            ("life", "changes"),
            ("history", "history"),
            ("compare", "compare"),
            ("save", "save"),
        ];
    }

    if cx.is_logged_out() {
        return vec![("logon", "log on anew"), ("system", "switch"), ("quit", "quit")];
    }

    match state.run() {
        Some(run) if run.dump.is_some() => vec![
            ("origin", "why?"),
            ("breakpoint", "breakpoint"),
            ("rerun", "run again"),
            ("frame_up", "caller"),
            ("release", "let go"),
            ("dumps", "dumps"),
        ],
        Some(_) => stepping_hints(state.runs.len() > 1),
        None if state.phase() == Phase::Running => {
            vec![("release", "stop waiting"), ("breakpoint", "breakpoint"), ("open", "open")]
        }
        None => vec![
            ("breakpoint", "breakpoint"),
            ("run", "run"),
            ("tests", "tests"),
            ("open", "open"),
            if state.listener.status() == &ListenerStatus::Off { ("methods", "methods") } else { ("why", "no stop?") },
            ("listen", if state.listener.is_on() { "stop listening" } else { "listen" }),
            ("quit", "quit"),
            ("definition", "definition"),
            ("usages", "usages"),
            ("find", "find"),
            ("dumps", "dumps"),
            ("command", "command"),
        ],
    }
}

fn stepping_hints(has_waiting_run: bool) -> Vec<Hint> {
    let mut hints = vec![("step_into", "into"), ("step_over", "over"), ("step_out", "out"), ("continue", "continue")];
    if has_waiting_run {
        hints.push(("next_run", "next run"));
    }
    hints.extend([
        ("breakpoint", "breakpoint"),
        ("earlier", "back"),
        ("run_to_line", "to line"),
        ("trace", "trace"),
        ("next_pane", "pane"),
        ("watch", "watch"),
        ("watchpoint", "watchpoint"),
        ("set", "change"),
        ("open", "open"),
    ]);
    hints
}
