//! The list of breakpoints, and its transitions. It says what is wanted, and what SAP has answered to that.

use std::collections::HashSet;
use std::ops::Deref;

use time::UtcDateTime;

use super::{Breakpoint, BreakpointId, BreakpointSpec, Target};
use crate::abap::source::Anchor;
use crate::adt::breakpoints::{Row, Scope};
use crate::adt::debuggee::Reached;
use crate::engine::{Error, Frame, Kind, Place, Result, RunId, Source, SourceUri, Who};

/// SAP's limit for one set.
pub const MAX_ARMED: usize = 30;
const MAX_KEPT: usize = 300;

#[derive(Debug, Clone, Default)]
pub struct Breakpoints {
    list: Vec<Breakpoint>,
    last_id: u32,
    /// Every id that SAP has given one of them, so that a hit of a removed one is recognised.
    sap_ids: HashSet<String>,
    /// When the user's set was last changed on the system.
    armed_at: Option<UtcDateTime>,
    /// This is sent along for a caller that asks for it. SAP is not known to heed it.
    is_deactivated: bool,
    muting: Muting,
}

/// Muted breakpoints keep all their settings, and none of them is sent to SAP.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Muting {
    #[default]
    Off,
    On,
    /// Until the launch that is awaited has ended.
    ForLaunch,
}

/// Whose breakpoint SAP says that a run has reached.
pub enum Hit {
    Ours(Box<Breakpoint>),
    /// It has been removed or disabled since the run got it.
    Withdrawn,
    /// A BREAK-POINT statement, for one.
    Foreign,
}

impl Deref for Breakpoints {
    type Target = [Breakpoint];

    fn deref(&self) -> &[Breakpoint] {
        &self.list
    }
}

impl Breakpoints {
    /// Saved breakpoints keep their ids. One that has none, or another's, gets the next.
    pub(in crate::engine) fn restore(saved: Vec<Breakpoint>) -> Self {
        let highest = saved.iter().map(|breakpoint| breakpoint.id.0).filter(|id| *id < u32::MAX / 2).max();
        let mut restored = Self { last_id: highest.unwrap_or(0), ..Self::default() };
        for mut breakpoint in saved {
            if !(1..=restored.last_id).contains(&breakpoint.id.0) || restored.with_id(breakpoint.id).is_some() {
                breakpoint.id = restored.next_id();
            }
            restored.list.push(breakpoint);
        }
        restored
    }

    /// Makes the changes that another process has made from `before` to `now`.
    pub(in crate::engine) fn take_in(&mut self, before: &[Breakpoint], now: &[Breakpoint]) {
        super::merge(&mut self.list, before, now);
        let numbered = Self::restore(std::mem::take(&mut self.list));
        self.list = numbered.list;
        self.last_id = self.last_id.max(numbered.last_id);
        self.spread_muting();
    }

    pub fn muting(&self) -> Muting {
        self.muting
    }

    pub fn is_muted(&self) -> bool {
        self.muting != Muting::Off
    }

    pub(in crate::engine) fn set_muting(&mut self, muting: Muting) {
        self.muting = muting;
        self.spread_muting();
    }

    /// Starts or ends the muting for one launch. Tells whether that has changed anything.
    pub(in crate::engine) fn mute_for_launch(&mut self, is_muted: bool) -> bool {
        let muting = if is_muted { Muting::ForLaunch } else { Muting::Off };
        let changes = ![Muting::On, muting].contains(&self.muting);
        if changes {
            self.set_muting(muting);
        }
        changes
    }

    fn spread_muting(&mut self) {
        let is_muted = self.is_muted();
        for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.is_muted != is_muted) {
            breakpoint.is_muted = is_muted;
            breakpoint.answer = None;
        }
    }

    pub fn with_id(&self, id: BreakpointId) -> Option<&Breakpoint> {
        self.list.iter().find(|breakpoint| breakpoint.id == id)
    }

    pub fn require(&self, id: BreakpointId) -> Result<&Breakpoint> {
        self.with_id(id).ok_or_else(|| {
            let known: Vec<_> = self.list.iter().map(|breakpoint| breakpoint.id.0).collect();
            let message = format!("There is no breakpoint {}, so nothing was changed. The ids are {known:?}.", id.0);
            Error::new(Kind::NotFound, message)
        })
    }

    pub fn at(&self, source: &SourceUri, line: u32) -> Option<&Breakpoint> {
        // A breakpoint that has lost its statement may share a line with one that has moved there.
        let on_line = self.list.iter().filter(|breakpoint| breakpoint.target.place() == Some((source, line)));
        on_line.min_by_key(|breakpoint| breakpoint.is_adrift)
    }

    pub(in crate::engine) fn armed_at(&self) -> Option<UtcDateTime> {
        self.armed_at
    }

    pub(super) fn is_deactivated(&self) -> bool {
        self.is_deactivated
    }

    fn next_id(&mut self) -> BreakpointId {
        self.last_id += 1;
        BreakpointId(self.last_id)
    }

    fn with_id_mut(&mut self, id: BreakpointId) -> Option<&mut Breakpoint> {
        self.list.iter_mut().find(|breakpoint| breakpoint.id == id)
    }

    /// Adds all or none. A spec for a target that has a breakpoint replaces that one, and keeps its id.
    pub(super) fn add(
        &mut self,
        specs: Vec<(BreakpointSpec, Option<Anchor>)>,
        set_by: Who,
    ) -> Result<Vec<BreakpointId>> {
        let is_new = |spec: &BreakpointSpec| self.list.iter().all(|known| known.target != spec.target);
        let new_count = specs.iter().filter(|(spec, _)| is_new(spec)).count();
        if new_count > 0 && self.list.len() + new_count > MAX_KEPT {
            let message =
                format!("The list keeps at most {MAX_KEPT} breakpoints, and SAP arms {MAX_ARMED}. Remove some.");
            return Err(Error::invalid(message));
        }

        let mut ids = Vec::new();
        for (spec, anchor) in specs {
            if let Some(old) = self.list.iter_mut().find(|known| known.target == spec.target) {
                let is_same_row = old.condition == spec.condition && old.enabled && spec.enabled;
                let answer = if is_same_row { old.answer.take() } else { None };
                // The person's breakpoint stays theirs, or an AI could set it again and then remove it unasked.
                let set_by = if old.set_by == Who::Person { Who::Person } else { set_by };
                *old = Breakpoint { answer, anchor, ..Breakpoint::new(old.id, spec, set_by) };
                ids.push(old.id);
            } else {
                let id = self.next_id();
                self.list.push(Breakpoint { anchor, ..Breakpoint::new(id, spec, set_by) });
                ids.push(id);
            }
        }
        self.spread_muting();
        Ok(ids)
    }

    /// Removes all or none, and gives their targets.
    pub(super) fn remove(&mut self, ids: &[BreakpointId]) -> Result<Vec<Target>> {
        let targets = ids.iter().map(|id| Ok(self.require(*id)?.target.clone())).collect::<Result<_>>()?;
        self.list.retain(|breakpoint| !ids.contains(&breakpoint.id));
        Ok(targets)
    }

    /// Makes `kept` the only line breakpoints, of all or `within` one object. An AI's others go, and the person's are disabled.
    pub(in crate::engine) fn replace_others(
        &mut self,
        kept: &[BreakpointId],
        within: Option<&SourceUri>,
        is_deactivated: bool,
    ) {
        self.is_deactivated = is_deactivated;
        self.list.retain_mut(|known| {
            let object = known.target.place().map(|(source, _)| source.object_uri());
            let is_outside = within.is_some_and(|within| object != Some(within.object_uri()));
            if kept.contains(&known.id) || known.target.is_watch() || is_outside {
                return true;
            }
            known.enabled = false;
            known.set_by != Who::Ai
        });
    }

    pub(in crate::engine) fn set_client_ids(&mut self, ids: &[BreakpointId], client_ids: Vec<String>) {
        for (id, wanted) in ids.iter().zip(client_ids) {
            // SAP's answers are told apart by client id, so no two may share one.
            let is_taken = self.list.iter().any(|known| known.id != *id && known.client_id.as_ref() == Some(&wanted));
            if let Some(breakpoint) = self.with_id_mut(*id) {
                breakpoint.client_id = Some(if is_taken { format!("{wanted}-{}", id.0) } else { wanted });
            }
        }
    }

    pub(super) fn add_note(&mut self, id: BreakpointId, note: &str) {
        if let Some(breakpoint) = self.with_id_mut(id) {
            breakpoint.note = Some(note.into());
        }
    }

    /// The rows to send. What passes SAP's limit is refused here, with a reason that SAP would not give.
    pub(super) fn rows_to_arm(&mut self, scope: Scope) -> Vec<Row> {
        let mut rows = Vec::new();
        for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.is_wanted() && !breakpoint.is_muted) {
            let Some(row) = breakpoint.row() else { continue };
            if scope == Scope::External && matches!(breakpoint.target, Target::Statement { .. }) {
                breakpoint.answer.take_if(|answer| answer.refusal().is_none());
            } else if rows.len() < MAX_ARMED {
                rows.push(row);
            } else {
                let reason = format!("SAP arms at most {MAX_ARMED} breakpoints. Remove or disable another");
                breakpoint.answer = Some(Row { error_message: Some(reason), ..row });
            }
        }
        rows
    }

    /// Gives the refusals that are news. A breakpoint that has been changed meanwhile waits for the next answer.
    pub(super) fn confirm(&mut self, scope: Scope, sent: &[Row], answers: &[Row]) -> Vec<String> {
        if scope == Scope::External {
            self.armed_at = Some(UtcDateTime::now());
        }

        let mut news = Vec::new();
        for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.is_on()) {
            let row = breakpoint.row();
            let Some((_, answer)) = sent.iter().zip(answers).find(|(sent, _)| Some(*sent) == row.as_ref()) else {
                continue;
            };

            if let Some(reason) = answer.refusal()
                && breakpoint.message() != Some(reason)
            {
                news.push(format!("Refused at {}: {reason}", breakpoint.target));
            }

            if let Target::Line { source, line } = &mut breakpoint.target
                && let Some(place) = answer.uri.as_deref().and_then(Place::parse)
                && let Some(armed_line) = place.line()
                && place.source == *source
                && armed_line != *line
            {
                breakpoint.note = Some(format!("SAP moved it from line {line}"));
                breakpoint.anchor = None;
                *line = armed_line;
            }
            breakpoint.answer = Some(answer.clone());
        }

        self.remove_twins();
        self.sap_ids.extend(answers.iter().filter_map(|answer| answer.id.clone()));
        news
    }

    /// Two breakpoints that SAP has moved onto one line are one. The newer stays, since its id has just been asked for.
    fn remove_twins(&mut self) {
        for index in (0..self.list.len()).rev() {
            let breakpoint = &self.list[index];
            let is_twin = |later: &Breakpoint| later.is_wanted() && later.target == breakpoint.target;
            if breakpoint.is_wanted() && self.list[index + 1..].iter().any(is_twin) {
                self.list.remove(index);
            }
        }
    }

    /// SAP no longer holds the user's set, or may not.
    pub(in crate::engine) fn unarm(&mut self) {
        for breakpoint in self.list.iter_mut().filter(|breakpoint| !breakpoint.target.is_watch()) {
            breakpoint.answer = None;
        }
    }

    /// Moves each line breakpoint to where its statement now stands. Gives the news, or `None` if nothing has changed.
    pub(super) fn follow(&mut self, source: &Source) -> Option<Vec<String>> {
        let before = self.list.clone();
        let mut news = Vec::new();
        for breakpoint in &mut self.list {
            let Some((_, line)) = breakpoint.target.place().filter(|(uri, _)| **uri == source.uri) else { continue };
            let Some(found) = breakpoint.anchor.as_ref().map_or(Some(line), |anchor| anchor.find(source, line)) else {
                let note = "its statement is no longer in the source; set it again";
                if !breakpoint.is_adrift {
                    news.push(format!("Breakpoint at {}: {note}.", breakpoint.target));
                }
                breakpoint.is_adrift = true;
                breakpoint.answer = None;
                breakpoint.note = Some(note.into());
                continue;
            };

            if found != line || breakpoint.is_adrift {
                news.push(format!(
                    "The breakpoint at {} has moved with its statement to line {found}.",
                    breakpoint.target
                ));
                breakpoint.target = Target::Line { source: source.uri.clone(), line: found };
                breakpoint.is_adrift = false;
                breakpoint.answer = None;
                breakpoint.note = Some(format!("moved from line {line}"));
            }
            breakpoint.anchor = Some(Anchor::new(source, found));
        }
        (self.list != before).then_some(news)
    }

    /// Hits are counted here, because SAP ignores `skipCount`.
    pub(in crate::engine) fn count_hit(&mut self, reached: &Reached, top: &Frame) -> Hit {
        let is_on_line = |known: &Breakpoint| {
            reached.is_line() && known.target.place().is_some_and(|(source, line)| top.is_at(source, line))
        };
        let by_id = self.list.iter().position(|known| known.sap_id() == Some(&reached.id));
        let index = by_id.or_else(|| self.list.iter().position(is_on_line));
        let Some(breakpoint) = index.map(|index| &mut self.list[index]).filter(|known| known.is_on()) else {
            return if self.sap_ids.contains(&reached.id) { Hit::Withdrawn } else { Hit::Foreign };
        };
        breakpoint.hits += 1;
        if reached.has_broken_condition() {
            breakpoint.note = Some("SAP cannot evaluate its condition, so it stops every time".into());
        }
        Hit::Ours(breakpoint.clone().into())
    }

    pub(in crate::engine) fn count_watchpoint_hit(&mut self, id: BreakpointId, is_expired: bool) -> Option<Breakpoint> {
        let watchpoint = self.with_id_mut(id)?;
        watchpoint.hits += 1;
        watchpoint.note = is_expired.then(|| "its variable no longer exists".into());
        Some(watchpoint.clone())
    }

    /// With no refusal, SAP has taken it.
    pub(in crate::engine) fn confirm_watchpoint(&mut self, id: BreakpointId, refusal: Option<String>) {
        if let Some(watchpoint) = self.with_id_mut(id).filter(|watchpoint| !watchpoint.is_muted) {
            watchpoint.answer = Some(Row { error_message: refusal, ..Row::default() });
        }
    }

    pub(in crate::engine) fn remove_watchpoints_of(&mut self, ended: RunId) {
        self.list.retain(|breakpoint| !matches!(breakpoint.target, Target::Watch { run, .. } if run == ended));
    }

    pub(in crate::engine) fn reset_hits(&mut self) {
        for breakpoint in &mut self.list {
            breakpoint.hits = 0;
            breakpoint.has_met_last_run = breakpoint.is_on();
        }
    }
}
