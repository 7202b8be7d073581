//! The header, which names the system and the debugger's state, and the banner under it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::adt::unit;
use crate::clock;
use crate::engine::{Ending, ListenerStatus, Phase, Predecessor, Reason, Snapshot, Stop, Verdict};
use crate::tui::context::Context;
use crate::tui::text::{self, span};

pub fn draw_header(cx: &Context, buffer: &mut Buffer, area: Rect, has_bridge: bool) {
    let Context { state, theme, .. } = cx;
    let system = &state.system;
    let mut left = vec![span(" abapdbg ", theme.selected.bold())];
    if system.is_production {
        left.push(span(" PRODUCTION ", theme.alarm));
    }
    if system.is_insecure {
        left.push(span(" INSECURE ", theme.alarm));
    }

    let name = text::cut(&system.name.to_uppercase(), 24);
    let mut logon = vec![&*name, &system.client, &system.user];
    logon.retain(|part| !part.is_empty());
    left.push(span(format!(" {}  ", logon.join(" ")), Style::new().bold()));

    let (word, style) = phase_word(cx);
    left.push(span(word, style.bold()));
    if let Some(run) = state.run() {
        left.push(span(format!(" {}", text::clock(run.since)), style));
    }

    let right = Line::from(badges(cx, has_bridge));
    let free = usize::from(area.width).saturating_sub(left.iter().map(Span::width).sum());
    let detail = format!(" {}", phase_detail(state).unwrap_or_default());
    left.push(Span::raw(text::cut(&detail, free.saturating_sub(right.width() + 1))));

    text::draw(buffer, area, 0, left);
    let width = right.width().min(free.saturating_sub(1)) as u16;
    text::draw(buffer, Rect { x: area.right() - width, width, ..area }, 0, right);
}

fn phase_word(Context { state, theme, .. }: &Context) -> (&'static str, Style) {
    match state.phase() {
        Phase::Idle => ("○ IDLE", theme.quiet),
        Phase::Listening => ("◉ LISTENING", theme.good),
        Phase::Running => ("▶ RUNNING", theme.accent),
        Phase::Stopped => ("■ STOPPED", theme.warning),
        // A recording does not say whether its run has ended, or how.
        Phase::Finished if state.system.is_replay => ("◀ RECORDED", theme.quiet),
        Phase::Finished => match verdict(state) {
            Verdict::Failed => ("✗ FINISHED", theme.bad),
            Verdict::Skipped => ("! FINISHED", theme.warning),
            Verdict::Passed => ("✓ FINISHED", theme.good),
        },
        Phase::Dumped => ("✗ DUMPED", theme.bad),
        Phase::Lost => ("✗ LOST", theme.bad),
    }
}

/// How the run that has finished has gone.
fn verdict(state: &Snapshot) -> Verdict {
    if state.launch.has_failed() {
        return Verdict::Failed;
    }
    if state.launch.lost_output().is_some() || state.runs.ending() == Some(&Ending::GivenUp) {
        return Verdict::Skipped;
    }
    state.launch.tests().map_or(Verdict::Passed, |tests| unit::verdict(tests))
}

fn phase_detail(state: &Snapshot) -> Option<String> {
    if let Some((done, steps)) = state.runs.tracing() {
        return Some(format!("tracing {done} of {steps}"));
    }
    if let Some((done, tests)) = state.runs.comparing() {
        return Some(format!("comparing with other tests, {done} of {tests}"));
    }

    match state.phase() {
        Phase::Dumped => state.dump().map(|dump| dump.error.clone()),
        Phase::Stopped => state.stop().map(|stop| stop_detail(stop)),
        Phase::Listening => Some(format!("for {}", state.listener.identity().subject())),
        Phase::Lost => Some("see Activity".into()),
        Phase::Running if state.launch.is_awaited() => state.launch.last().map(ToString::to_string),
        Phase::Finished => ending_detail(state),
        Phase::Idle | Phase::Running => None,
    }
}

fn ending_detail(state: &Snapshot) -> Option<String> {
    if state.runs.ending() == Some(&Ending::Terminated) {
        Some("terminated".into())
    } else if state.runs.ending() == Some(&Ending::GivenUp) {
        Some("released while it moved".into())
    } else if state.launch.lost_output().is_some() {
        Some("its output is lost".into())
    } else {
        state.launch.tests().map(|tests| unit::summary(tests))
    }
}

fn stop_detail(stop: &Stop) -> String {
    if matches!(stop.reason, Reason::Step) {
        return "after a step".into();
    }
    let mut detail = format!("at {} {}", stop.reason.name(), stop.reason.detail().unwrap_or_default());
    if let Some((source, line)) = &stop.raised_at {
        detail += &format!(", raised at {}:{line}", source.title());
    }
    detail
}

/// The short notes at the right end of the header.
fn badges(cx: &Context, has_bridge: bool) -> Vec<Span<'static>> {
    let Context { state, theme, .. } = cx;
    let mut badges = Vec::new();
    if state.runs.len() > 1 {
        badges.push((format!("+{} waiting", state.runs.len() - 1), theme.warning.bold()));
    }
    badges.extend(listener_badge(cx));
    if state.breakpoints.is_muted() {
        badges.push(("breakpoints muted".into(), theme.warning.bold()));
    }
    if state.listener.settings().system_debugging {
        badges.push(("system".into(), theme.warning));
    }

    let is_run_held_elsewhere = matches!(state.listener.predecessor(), Some(Predecessor::HoldsRun(_)));
    if is_run_held_elsewhere {
        badges.push(("an AI holds a run".into(), theme.warning.bold()));
    }
    let has_ai = has_bridge || is_run_held_elsewhere;
    if has_ai && state.access.is_ai_paused() {
        badges.push(("AI: paused".into(), theme.warning.bold()));
    } else if has_ai {
        badges.push((format!("AI: {}", state.access.level().name()), theme.accent));
    }

    badges.into_iter().map(|(text, style)| span(format!(" {text} "), style)).collect()
}

fn listener_badge(cx: &Context) -> Option<(String, Style)> {
    let Context { state, theme, .. } = cx;
    if cx.is_logged_out() {
        return Some(("logon failed".into(), theme.bad));
    }

    let phase = state.phase();
    let subject = state.listener.identity().subject();
    let status = state.listener.status();
    match status {
        ListenerStatus::Retrying(_) => return Some(("reconnecting".into(), theme.bad)),
        ListenerStatus::Conflict(_) => return Some(("another debugger listens".into(), theme.bad)),
        ListenerStatus::Failed(_) => return Some(("not listening".into(), theme.bad)),
        _ => {}
    }

    // While it listens, the header's detail names the user already.
    if phase != Phase::Listening && subject != state.system.user {
        return Some((format!("for {subject}"), theme.warning));
    }
    if *status == ListenerStatus::On && phase == Phase::Finished {
        return Some(("still listening".into(), theme.quiet));
    }
    None
}

/// A line under the header, for what must not be missed.
pub fn banner(cx: &Context) -> Option<Line<'static>> {
    if let Some(dump) = cx.past.as_ref().and_then(|past| past.old_dump.as_ref()) {
        let time = clock::parse(&dump.time).map(|time| format!(" of {}", clock::local(time, clock::DAY_AND_MINUTE)));
        let text = format!(" ◀ DUMP{}: {}. Only what SAP kept is here.", time.unwrap_or_default(), dump.error);
        return Some(Line::styled(text, cx.theme.past.bold()));
    }

    if let Some(past) = &cx.past {
        let word = if cx.state.system.is_replay { "REPLAY" } else { "PAST" };
        let text = format!(
            " ◀ {word}: stop {} of {}, {}. Values are as they were then.",
            text::count(past.index as u64 + 1),
            text::count(past.count as u64),
            past.stop.top().position()
        );
        return Some(Line::styled(text, cx.theme.past.bold()));
    }

    let text = if cx.state.run().is_some_and(|run| run.is_non_exclusive) {
        " ! EVERY STEP COMMITS THE DATABASE: this run is debugged non-exclusively"
    } else if cx.state.system.is_production {
        " ! Production system: a stopped run holds a work process and its locks"
    } else {
        return None;
    };
    Some(Line::styled(text, cx.theme.alarm))
}
