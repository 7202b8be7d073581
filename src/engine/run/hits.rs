//! Why a run has stopped, and whether that stop counts.

use futures_util::future::join_all;

use super::reading::StopData;
use super::{Reason, RunSession, Stop};
use crate::abap::path::Path;
use crate::abap::types::Type;
use crate::abap::value::readable;
use crate::adt::debuggee::{Exception, Reached, StopAnswer};
use crate::adt::watchpoints::{self, Watchpoint};
use crate::engine::breakpoints::Hit;
use crate::engine::values::Expression;
use crate::engine::{Breakpoint, Change, LogLine, Target};
use crate::recording::rows_text;

#[derive(PartialEq)]
pub enum HitOutcome {
    Stop,
    /// Only breakpoints were hit that are not to stop now.
    GoOn,
    NoBreakpoint,
}

impl RunSession {
    /// Counts the hits that SAP reports, and writes the lines of logpoints.
    pub(super) async fn stop_from(&mut self, answer: StopAnswer, data: StopData) -> (Stop, HitOutcome) {
        let frames = join_all(data.stack.iter().enumerate().map(|(index, entry)| self.frame(entry, index == 0))).await;
        self.stack = data.stack;
        let mut stop = Stop { frames, values: [(0, data.values.into())].into(), ..Stop::default() };
        self.many_globals.note(&stop);
        self.compute_at(&mut stop).await;

        let has_hits = !answer.breakpoints.is_empty() || !answer.watchpoints.is_empty();
        // Of several reasons, the last is given.
        let mut reason = None;
        if self.unshown_stops.is_none() {
            for reached in &answer.breakpoints {
                reason = self.count_hit(reached, &mut stop).await.or(reason);
            }
        }

        if has_hits {
            reason = self.statement_at_entry(&stop).or(reason);
            if self.reaches_test_start(&stop) {
                reason.get_or_insert(Reason::Breakpoint(None));
            }
        }

        for watchpoint in &answer.watchpoints {
            reason = self.count_watchpoint_hit(watchpoint, &mut stop).await.or(reason);
        }

        let outcome = match reason {
            Some(reason) => {
                stop.reason = reason;
                HitOutcome::Stop
            }
            None if has_hits => HitOutcome::GoOn,
            None => HitOutcome::NoBreakpoint,
        };

        if let Some(exception) = answer.exception {
            self.name_exception(exception, &mut stop).await;
        }
        if answer.is_non_exclusive && !self.is_non_exclusive {
            self.is_non_exclusive = true;
            self.engine.warn("This run is debugged non-exclusively: EVERY STEP COMMITS THE DATABASE.");
        }

        self.last_move = answer.verbatim;
        (stop, outcome)
    }

    /// Tells whether the run has come to the test that is being debugged. It stops there once.
    fn reaches_test_start(&self, stop: &Stop) -> bool {
        let start = self.engine.read(|state| state.launch.awaited_line().cloned());
        let is_there = start.is_some_and(|(source, line)| stop.top().is_at(&source, line));
        if is_there {
            self.engine.change(|state| state.launch.set_awaited_line(None));
        }
        is_there
    }

    /// The breakpoint may be on a superclass of what was raised.
    async fn name_exception(&self, exception: Exception, stop: &mut Stop) {
        let Reason::Exception(class) = &mut stop.reason else { return };
        *class = exception.class;
        if let Some(place) = exception.raised_at {
            stop.raised_at = self.engine.repository().line_of(&place).await.map(|line| (place.source, line));
        }
    }

    /// Gives a reason if the hit is to stop the run.
    async fn count_hit(&mut self, reached: &Reached, stop: &mut Stop) -> Option<Reason> {
        let breakpoint = match self.engine.change(|state| state.breakpoints.count_hit(reached, stop.top())) {
            Hit::Ours(breakpoint) => breakpoint,
            Hit::Withdrawn => return None,
            Hit::Foreign => return Some(Reason::Breakpoint(None)),
        };

        if reached.has_broken_condition() {
            return Some(Reason::BrokenCondition(breakpoint.condition.unwrap_or_default()));
        }

        let reason = match &breakpoint.target {
            Target::Exception { .. } => Reason::Exception(breakpoint.target.subject()),
            Target::Statement { .. } => Reason::Statement(breakpoint.target.subject()),
            Target::Message { .. } => Reason::Message(breakpoint.target.subject()),
            Target::Line { .. } | Target::Watch { .. } => Reason::Breakpoint(Some(breakpoint.id)),
        };
        self.stops_or_logs(&breakpoint, stop).await.then_some(reason)
    }

    /// Tells whether the breakpoint is due. A logpoint writes its line here, and never is.
    async fn stops_or_logs(&mut self, breakpoint: &Breakpoint, stop: &mut Stop) -> bool {
        if breakpoint.hits < breakpoint.hit_count.unwrap_or(0) {
            return false;
        }

        let expressions: Vec<_> = breakpoint.logged().filter_map(|text| Expression::parse(&text)).collect();
        self.complete(&expressions, stop).await;
        let values = stop.values.get(&0).cloned().unwrap_or_default();
        let Some(text) = breakpoint.log_text(&values) else { return true };

        if !self.followed.is_run_ahead {
            self.read_secrets(stop).await;
        }
        let title = self.engine.title_of_run(stop);
        self.engine.log_line(LogLine { run: self.run, title, at: stop.top().position(), text });
        false
    }

    /// Statement breakpoints are armed only after the first stop, so SAP cannot report one on that very line.
    fn statement_at_entry(&self, stop: &Stop) -> Option<Reason> {
        if self.breakpoints.options().is_some() {
            return None;
        }

        let source = self.engine.repository().cached_source(stop.top().source.as_ref()?)?;
        let line = format!("{} ", source.line(stop.top().line).trim().to_uppercase().replace(['.', ':'], " "));
        self.engine.read(|state| {
            for breakpoint in state.breakpoints.iter().filter(|known| known.is_on() && known.hit_count.is_none()) {
                if let Target::Statement { statement } = &breakpoint.target
                    && line.starts_with(&format!("{statement} "))
                {
                    return Some(Reason::Statement(statement.clone()));
                }
            }
            None
        })
    }

    /// A hit carries only the new value, so the old one takes a request of its own.
    async fn count_watchpoint_hit(&mut self, hit: &Watchpoint, stop: &mut Stop) -> Option<Reason> {
        if let Some((id, _)) = self.watchpoints.iter().find(|(_, sap_id)| **sap_id == hit.id)
            && let Some(ours) = self.engine.change(|state| state.breakpoints.count_watchpoint_hit(*id, hit.is_expired))
            && !self.stops_or_logs(&ours, stop).await
        {
            return None;
        }

        // The stop counts without the old value.
        let listed = self.http.call(watchpoints::list()).await.unwrap_or_default();
        let old = listed.iter().find(|known| known.id == hit.id).map_or("?", |known| &known.old_value);
        if let Some(uri) = &stop.top().source
            && let Ok(source) = self.engine.repository().source(uri).await
            && let [only] = source.last_writers(stop.top().line, &Path::new(hit.variable.to_uppercase()))[..]
        {
            stop.changed_at = Some(only.first_line());
        }

        let node = stop.values.get(&0).and_then(|values| values.find(&hit.variable));
        let technical_type = node.as_ref().map_or(&Type::Unnamed, |node| &node.variable.technical_type);
        let shown = |raw: &str| watchpoints::rows_in(raw).map_or_else(|| readable(technical_type, raw), rows_text);
        Some(Reason::Watchpoint(Change {
            name: hit.variable.clone(),
            old: shown(old),
            value: shown(&hit.current_value),
        }))
    }
}
