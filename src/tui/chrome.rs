//! Header, footer and messages.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::app::App;
use super::overlays::Overlay;
use super::panes::{Item, Pane};
use super::text::{self, span};
use crate::engine::{Ending, ListenerStatus, Phase, Reason, Tone, Verdict};

const MAX_TOAST_LINES: usize = 4;

impl App {
    pub fn draw_header(&self, buffer: &mut Buffer, area: Rect) {
        let (state, theme) = (&self.state, &self.theme);
        let system = &state.system;
        let name = text::cut(&system.name.to_uppercase(), 24);
        let who = [&*name, &system.client, &system.user]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        let (word, style) = match state.phase() {
            Phase::Idle => ("○ IDLE", theme.quiet),
            Phase::Listening => ("◉ LISTENING", theme.good),
            Phase::Running => ("▶ RUNNING", theme.accent),
            Phase::Stopped => ("■ STOPPED", theme.warning),
            Phase::Finished => match self.verdict() {
                Verdict::Failed => ("✗ FINISHED", theme.bad),
                Verdict::Skipped => ("! FINISHED", theme.warning),
                Verdict::Passed => ("✓ FINISHED", theme.good),
            },
            Phase::Dumped => ("✗ DUMPED", theme.bad),
            Phase::Lost => ("✗ LOST", theme.bad),
        };
        let held = state.run().map(|run| format!(" {}", text::clock(run.since)));
        let mut left = vec![span(" abapdbg ", theme.selected.bold())];
        left.extend(system.is_production.then(|| span(" PRODUCTION ", theme.alarm)));
        left.extend(system.is_insecure.then(|| span(" INSECURE ", theme.alarm)));
        left.extend([
            span(format!(" {who}  "), Style::new().bold()),
            span(word, style.bold()),
            span(held.unwrap_or_default(), style),
        ]);
        let right = Line::from(self.chips());
        let free = usize::from(area.width).saturating_sub(left.iter().map(Span::width).sum());
        left.push(Span::raw(text::cut(&format!(" {}", self.state_detail()), free.saturating_sub(right.width() + 1))));
        text::draw(buffer, area, 0, left);
        let width = right.width().min(free.saturating_sub(1)) as u16;
        text::draw(buffer, Rect { x: area.right() - width, width, ..area }, 0, right);
    }

    /// How the run has gone that has finished.
    fn verdict(&self) -> Verdict {
        if self.state.launch.has_failed() {
            return Verdict::Failed;
        }
        if self.state.launch.lost_output().is_some() || self.state.runs.ending() == Some(&Ending::GivenUp) {
            return Verdict::Skipped;
        }
        self.state.launch.tests().map(|shared| &**shared).map_or(Verdict::Passed, crate::adt::unit::verdict)
    }

    fn state_detail(&self) -> String {
        let state = &self.state;
        match (state.phase(), state.stop().map(|stop| &stop.reason)) {
            _ if let Some((done, steps)) = state.runs.tracing() => format!("tracing {done} of {steps}"),
            (Phase::Dumped, _) => state.dump().map(|dump| dump.error.clone()).unwrap_or_default(),
            (_, Some(Reason::Step)) => "after a step".into(),
            (_, Some(reason)) => {
                let raised_at = state.stop().and_then(|stop| stop.raised_at.as_ref());
                let place = raised_at.map(|(source, line)| format!(", raised at {}:{line}", source.title()));
                format!("at {} {}{}", reason.name(), reason.detail().unwrap_or_default(), place.unwrap_or_default())
            }
            (Phase::Listening, _) => format!("for {}", state.listener.identity().subject()),
            (Phase::Lost, _) => "see Activity".into(),
            (Phase::Running, _) if state.launch.is_awaited() => {
                state.launch.last().map(ToString::to_string).unwrap_or_default()
            }
            (Phase::Finished, _) if state.runs.ending() == Some(&Ending::Terminated) => "terminated".into(),
            (Phase::Finished, _) if state.runs.ending() == Some(&Ending::GivenUp) => "released while it moved".into(),
            (Phase::Finished, _) if state.launch.lost_output().is_some() => "its output is lost".into(),
            (Phase::Finished, _) => {
                state.launch.tests().map(|shared| &**shared).map(crate::adt::unit::summary).unwrap_or_default()
            }
            _ => String::new(),
        }
    }

    fn chips(&self) -> Vec<Span<'static>> {
        let (state, theme) = (&self.state, &self.theme);
        let (phase, subject) = (state.phase(), state.listener.identity().subject());
        let listener = match state.listener.status() {
            _ if self.is_logged_out() => Some(("logon failed".into(), theme.bad)),
            ListenerStatus::Retrying(_) => Some(("reconnecting".into(), theme.bad)),
            ListenerStatus::Conflict(_) => Some(("another debugger listens".into(), theme.bad)),
            ListenerStatus::Failed(_) => Some(("not listening".into(), theme.bad)),
            _ if phase != Phase::Listening && subject != state.system.user => {
                Some((format!("for {subject}"), theme.warning))
            }
            ListenerStatus::On if phase == Phase::Finished => Some(("still listening".into(), theme.quiet)),
            _ => None,
        };
        let waiting =
            (state.runs.len() > 1).then(|| (format!("+{} waiting", state.runs.len() - 1), theme.warning.bold()));
        let system = state.listener.settings().system_debugging.then(|| ("system".into(), theme.warning));
        let ai = self.bridge.as_ref().map(|_| match state.access.is_ai_paused() {
            true => ("AI: paused".into(), theme.warning.bold()),
            false => (format!("AI: {}", state.access.level().name()), theme.accent),
        });
        [waiting, listener, system, ai]
            .into_iter()
            .flatten()
            .map(|(text, style): (String, _)| span(format!(" {text} "), style))
            .collect()
    }

    /// A line under the header, for what must not be missed.
    pub fn banner(&self) -> Option<Line<'static>> {
        if let Some(past) = &self.past {
            let (place, count) = (text::count(past.index as u64 + 1), text::count(past.count as u64));
            let word = if self.state.system.is_replay { "REPLAY" } else { "PAST" };
            return Some(Line::styled(
                format!(
                    " ◀ {word}: stop {place} of {count}, {}. Values are as they were then.",
                    past.stop.top().position()
                ),
                self.theme.past.bold(),
            ));
        }
        let text = if self.state.run().is_some_and(|run| run.is_non_exclusive) {
            " ! EVERY STEP COMMITS THE DATABASE: this run is debugged non-exclusively"
        } else if self.state.system.is_production {
            " ! Production system: a stopped run holds a work process and its locks"
        } else {
            return None;
        };
        Some(Line::styled(text, self.theme.alarm))
    }

    /// Actions with their words, the most needed first.
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let own = match (&self.overlay, self.selected()) {
            (Some(Overlay::Viewer(_)), _) => return vec![("down", "scroll"), ("copy", "copy"), ("back", "close")],
            (Some(_), _) => return Vec::new(),
            _ if !self.grids.is_empty() => {
                let cancel = match self.grids.last() {
                    Some(grid) if grid.task.is_some() => "cancel",
                    Some(grid) if grid.search.is_some() => "clear",
                    _ => "back",
                };
                return vec![
                    ("back", cancel),
                    ("filter", "filter"),
                    ("find", "find"),
                    ("enter", "open"),
                    ("pass", "stop at row"),
                    ("columns", "columns"),
                    ("export", "export"),
                    ("copy", "copy"),
                    ("set", "change"),
                ];
            }
            (_, Some(Item::Variable(_))) => vec![
                ("enter", "open"),
                ("set", "change"),
                ("life", "changes"),
                ("watch", "watch"),
                ("watchpoint", "watchpoint"),
                ("inspect", "inspect"),
            ],
            (_, Some(Item::Breakpoint(..))) => vec![
                ("enter", "go"),
                ("edit_breakpoint", "edit"),
                ("enable", "on/off"),
                ("remove", "remove"),
                ("add_breakpoint", "add"),
            ],
            (_, Some(Item::Exchange(..))) => {
                vec![("enter", "request and response"), ("next_tab", "next tab"), ("har", "save")]
            }
            (_, Some(Item::Test(_))) => vec![("enter", "debug this test")],
            (_, Some(Item::Dump(_))) => vec![("enter", "break there"), ("inspect", "full text")],
            (_, Some(Item::Run(_))) => vec![("enter", "switch"), ("only", "keep one")],
            _ if self.focus == Pane::Breakpoints => vec![("add_breakpoint", "add"), ("next_tab", "next tab")],
            _ if self.focus.is_tab() => vec![("next_tab", "next tab")],
            (_, Some(_)) => vec![("enter", "open")],
            _ => Vec::new(),
        };
        let general = match self.state.phase() {
            _ if self.state.runs.tracing().is_some() => vec![("back", "cancel the trace")],
            _ if self.past.is_some() => {
                let leave = if self.state.system.is_replay { ("quit", "quit") } else { ("back", "present") };
                vec![
                    ("earlier", "earlier"),
                    ("later", "later"),
                    leave,
                    ("life", "changes"),
                    ("history", "history"),
                    ("compare", "compare"),
                    ("save", "save"),
                ]
            }
            _ if self.is_logged_out() => vec![("logon", "log on anew"), ("system", "switch"), ("quit", "quit")],
            _ if self.state.run().is_some_and(|run| run.dump.is_some()) => {
                vec![
                    ("breakpoint", "breakpoint"),
                    ("rerun", "run again"),
                    ("frame_up", "caller"),
                    ("release", "let go"),
                    ("dumps", "dumps"),
                ]
            }
            _ if self.state.run().is_some() => {
                let steps =
                    [("step_into", "into"), ("step_over", "over"), ("step_out", "out"), ("continue", "continue")];
                let waiting = (self.state.runs.len() > 1).then_some(("next_run", "next run"));
                let more = [
                    ("breakpoint", "breakpoint"),
                    ("earlier", "back"),
                    ("run_to_line", "to line"),
                    ("trace", "trace"),
                    ("next_pane", "pane"),
                    ("watch", "watch"),
                    ("watchpoint", "watchpoint"),
                    ("set", "change"),
                    ("open", "open"),
                ];
                steps.into_iter().chain(waiting).chain(more).collect()
            }
            Phase::Running => vec![("release", "stop waiting"), ("breakpoint", "breakpoint"), ("open", "open")],
            _ => {
                let listen = if self.state.listener.is_on() { "stop listening" } else { "listen" };
                vec![
                    ("breakpoint", "breakpoint"),
                    ("run", "run"),
                    ("tests", "tests"),
                    ("open", "open"),
                    if self.state.listener.status() == &ListenerStatus::Off {
                        ("methods", "methods")
                    } else {
                        ("why", "no stop?")
                    },
                    ("listen", listen),
                    ("quit", "quit"),
                    ("find", "find"),
                    ("dumps", "dumps"),
                    ("command", "command"),
                ]
            }
        };
        let general = general.into_iter().filter(|(action, _)| own.iter().all(|(known, _)| known != action));
        own.iter().copied().chain(general).collect()
    }

    pub fn draw_footer(&self, buffer: &mut Buffer, area: Rect) {
        let hint = |key: String, word: &str| {
            let word = if key.strip_prefix(':') == Some(word) { "" } else { word };
            [span(format!(" {key}"), self.theme.accent.bold()), span(format!(" {word} "), Style::new())]
        };
        let fixed: &[_] = match &self.overlay {
            Some(Overlay::Picker(_)) => &[("↑↓", "choose"), ("Enter", "take it"), ("Esc", "cancel")],
            Some(Overlay::Form(_)) => &[("Tab", "next field"), ("Enter", "save"), ("Esc", "cancel")],
            Some(Overlay::Confirm(_)) => &[("y", "yes"), ("n", "no")],
            _ if self.state.access.question().is_some() => &[("y", "allow"), ("n", "deny")],
            _ => &[],
        };
        let mut spans: Vec<_> = fixed.iter().flat_map(|(key, word)| hint((*key).into(), word)).collect();
        if spans.is_empty() {
            let help = hint(self.keymap.label("help"), "help");
            let mut used: usize = help.iter().map(Span::width).sum();
            let fits = |pair: &[Span; 2]| {
                used += pair.iter().map(Span::width).sum::<usize>();
                used <= area.width.into()
            };
            spans.extend(
                self.hints()
                    .into_iter()
                    .map(|(action, word)| hint(self.keymap.label(action), word))
                    .take_while(fits)
                    .flatten(),
            );
            spans.extend(help.into_iter().filter(|_| self.overlay.is_none()));
        }
        text::draw(buffer, area, 0, spans);
    }

    /// Over the foot of `area`, so that nothing else moves.
    pub fn draw_toast(&self, buffer: &mut Buffer, area: Rect) {
        let Some(toast) = &self.toast else { return };
        let (mark, style) =
            if toast.tone == Tone::Warning { ('!', self.theme.alarm.not_bold()) } else { ('·', self.theme.selected) };
        let mut lines = text::wrap(&text::cut(&toast.text.replace('\n', " "), 1_000), usize::from(area.width) - 4);
        lines.truncate(MAX_TOAST_LINES.min(area.height.into()));
        let place = Rect { y: area.bottom() - lines.len() as u16, height: lines.len() as u16, ..area };
        Clear.render(place, buffer);
        for (row, line) in lines.into_iter().enumerate() {
            text::draw(
                buffer,
                place,
                row,
                Line::styled(format!(" {} {line}", if row == 0 { mark } else { ' ' }), style),
            );
        }
    }
}
