//! Keeping up with the engine: each new snapshot is compared with the last, and the parts are told.

use std::time::Duration;

use tokio::time::Instant;

use super::App;
use crate::engine::{Arming, Snapshot, Tone, Who};
use crate::tui::actions;
use crate::tui::context::Context;
use crate::tui::panes::{PaneId, SourcePane, StackPane, VariablesPane};

impl App {
    /// When a time on the screen next changes.
    pub fn next_tick(&self) -> Option<Instant> {
        let since = self.cx.state.run().map(|run| run.since).or(self.parts.inquiry.since())?;
        Some((since + Duration::from_secs(since.elapsed().as_secs() + 1)).into())
    }

    /// Takes the engine's latest snapshot, shows what is new in it, and lets the parts fetch what they now lack.
    pub fn catch_up(&mut self) {
        let old = std::mem::replace(&mut self.cx.state, self.cx.engine.snapshot());
        report_activity(&self.cx, &old);

        let stop_id = |state: &Snapshot| state.run().map(|run| run.stop.id);
        if stop_id(&old) != stop_id(&self.cx.state) && self.cx.past.is_none() {
            self.show_new_stop(old.run().is_none());
        }
        self.show_results(&old);
        self.show_measurement();
        self.reveal_ai_breakpoint(&old);
        actions::run_typed_ahead(self);

        self.update(SourcePane::load);
        self.update(VariablesPane::load);
        self.update(StackPane::load);
        let parts = &mut self.parts;
        parts.grids.load(&self.cx, self.drawn.height());
        if parts.focus.tab() == PaneId::History {
            parts.history.load(&self.cx);
        }

        if let Some(uri) = parts.source.uri() {
            parts.objects.mark(uri);
            self.cx.engine.set_cursor(uri, parts.source.line());
        }
        self.run_ready();
    }

    fn show_new_stop(&mut self, is_first: bool) {
        self.cx.frame = 0;
        self.parts.stack.go_to_top();
        self.parts.source.outdate_jumps();

        let Some(stop) = self.cx.stop().cloned() else {
            if matches!(self.focused(), PaneId::Variables | PaneId::Stack) {
                self.parts.focus.move_to(PaneId::Source);
            }
            return;
        };

        if self.parts.overlays.is_typing() {
            self.has_unseen_stop = true;
            return;
        }

        if self.parts.overlays.viewer().is_some_and(|viewer| viewer.awaits_stop()) {
            self.parts.overlays.close();
        }
        actions::show_frame(self, 0);
        // On a small screen, the header has no room for the reason's detail.
        if self.cx.toast().is_none()
            && let Some(detail) = stop.reason.detail()
        {
            self.cx.say(detail);
        }
        if is_first {
            self.parts.focus.move_to(PaneId::Source);
        }
    }

    fn show_results(&mut self, old: &Snapshot) {
        let state = &self.cx.state;
        if old.dump().is_none() && state.dump().is_some() {
            self.parts.dumps.forget();
        }

        let has_new_tests = state.launch.tests().is_some() && old.launch.tests().is_none();
        let has_new_output = state.launch.output().is_some() && old.launch.output().is_none();
        let has_new_log = old.log.is_empty() && !state.log.is_empty();
        if !(has_new_tests || has_new_output || has_new_log) || self.parts.overlays.is_typing() {
            return;
        }

        let has_failed_test = self.parts.output.point_at_news(&self.cx);
        if has_failed_test {
            self.parts.focus.move_to(PaneId::Output);
        } else {
            self.parts.focus.show_tab(PaneId::Output);
        }
    }

    /// That of a run from here waits for the run's end, so that it stands before its output.
    fn show_measurement(&mut self) {
        let state = &self.cx.state;
        if !state.launch.is_awaited() && self.parts.measure.take_news(state.measurements.count()) {
            actions::show_measurement(self);
        }
    }

    /// Shows a breakpoint that the AI has just set, unless the person has something else to look at.
    fn reveal_ai_breakpoint(&mut self, old: &Snapshot) {
        if self.parts.overlays.is_open() || self.cx.stop().is_some() {
            return;
        }

        for breakpoint in self.cx.state.breakpoints.iter() {
            let is_wanted = breakpoint.set_by == Who::Ai && breakpoint.arming() != Arming::Disabled;
            if is_wanted
                && old.breakpoints.with_id(breakpoint.id).is_none_or(|known| known.set_by != Who::Ai)
                && let Some((source, line)) = breakpoint.target.place()
            {
                return self.parts.source.visit(source.clone(), Some(line));
            }
        }
    }
}

/// Tells of new warnings, and of what the AI does. What the person does shows by itself.
fn report_activity(cx: &Context, old: &Snapshot) {
    let seen = old.activity.back().map_or(0, |last| last.id);
    let news = cx.state.activity.iter().rev().take_while(|entry| entry.id > seen);
    let news = news.filter(|entry| entry.tone == Tone::Warning || entry.who == Who::Ai);
    // There is room for one message: the latest warning, or else the AI's latest deed.
    let Some(entry) = news.min_by_key(|entry| entry.tone != Tone::Warning) else { return };

    match (&entry.reason, entry.who) {
        (Some(reason), _) => cx.say(format!("AI: {} ({reason})", entry.text)),
        (None, Who::Ai) => cx.say(format!("AI: {}", entry.text)),
        (None, _) => cx.complain(entry.text.clone()),
    }
}
