//! Telling SAP the wanted breakpoints: the user's set catches new runs, and each attached run has a set of its own.

use std::sync::Arc;

use super::breakpoints::MAX_ARMED;
use super::debuggee::Held;
use super::{At, Breakpoint, BreakpointId, Engine, Place, Result, Snapshot, SourceUri, Target};
use crate::adt::breakpoints::{self, Options, Row, Scope};
use crate::adt::{self, Connection, Session, watchpoints};

pub struct Lane {
    pub session: Session,
    pub set: Set,
    /// Lines that stop a run started here just long enough to arm its statement breakpoints.
    pub entries: Vec<(SourceUri, u32)>,
}

/// What SAP holds in one scope.
#[derive(Default)]
pub struct Set {
    /// As last sent. Kept even if the answer is lost, because the request may have run.
    pub options: Option<Options>,
    /// The rows sent and answered, if SAP is known to hold them.
    confirmed: Option<(Vec<Row>, Vec<Row>)>,
    /// SAP's ids of the rows that it may hold.
    ids: Vec<String>,
    /// The next request is to replace only the breakpoints of this object.
    pub next_only_within: Option<SourceUri>,
}

impl Lane {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self { session: Session::new(connection, adt::Lane::Stateful), set: Set::default(), entries: Vec::new() }
    }
}

impl Set {
    pub fn doubt(&mut self) {
        self.confirmed = None;
    }

    /// Gives SAP's answer to each row. Sends nothing if SAP holds just these.
    pub async fn send(&mut self, session: &Session, options: Options, rows: Vec<Row>) -> adt::Result<Vec<Row>> {
        let (known, earlier) = self.confirmed.take().unwrap_or_default();
        let is_same = known == rows && !rows.is_empty() && self.options.as_ref() == Some(&options);
        let answers = if is_same {
            earlier
        } else {
            self.options = Some(options.clone());
            let answers = session.call(breakpoints::set(&options, rows.clone(), |row| !known.contains(row))).await?;
            let kept: Vec<String> = answers.iter().filter_map(|row| row.id.clone()).collect();
            self.ids.retain(|id| !kept.contains(id));
            if options.only_within.is_none() {
                // Some releases only add, whatever the sync mode says.
                drop(self.delete_each(session, &options).await);
            }
            self.ids.extend(kept);
            answers
        };
        self.confirmed = Some((rows, answers.clone()));
        Ok(answers)
    }

    /// An id is forgotten only once it has been deleted.
    async fn delete_each(&mut self, session: &Session, options: &Options) -> adt::Result<()> {
        while let Some(id) = self.ids.last() {
            session.call(breakpoints::delete(options, id)).await?;
            self.ids.pop();
        }
        Ok(())
    }

    /// Empties the set in one request, if anything was ever sent. A DELETE can take seconds for each row.
    pub async fn clear(&mut self, session: &Session) -> adt::Result<()> {
        let is_empty = self.confirmed.take().is_some_and(|(rows, _)| rows.is_empty()) && self.ids.is_empty();
        if let Some(options) = self.options.clone().filter(|_| !is_empty) {
            session.call(breakpoints::set(&Options { only_within: None, ..options }, Vec::new(), |_| false)).await?;
        }
        Ok(())
    }

    /// Takes back each of our rows by its id, and leaves what another debugger may have armed since.
    pub async fn withdraw(&mut self, session: &Session) -> adt::Result<()> {
        self.confirmed = None;
        self.delete_each(session, &self.options.clone().unwrap_or_default()).await
    }

    /// Once nothing of ours is left in the scope.
    pub fn forget(&mut self) {
        (self.options, self.confirmed, self.ids) = (None, None, Vec::new());
    }
}

impl Snapshot {
    pub(super) fn options(&self, scope: Scope) -> Options {
        let (system_debugging, deactivated) = (self.settings.system_debugging, self.is_deactivated);
        Options { scope, identity: self.identity.clone(), system_debugging, deactivated, only_within: None }
    }

    /// The rows to send. What passes SAP's limit is refused here, with a reason that SAP would not give.
    fn wanted_rows(&mut self, scope: Scope) -> Vec<Row> {
        let mut rows = Vec::new();
        for breakpoint in self.breakpoints.iter_mut().filter(|breakpoint| breakpoint.is_wanted()) {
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
    pub(super) fn confirm(&mut self, sent: &[Row], answers: &[Row]) -> Vec<String> {
        let mut news = Vec::new();
        for breakpoint in self.breakpoints.iter_mut().filter(|breakpoint| breakpoint.enabled) {
            let row = breakpoint.row();
            let Some((_, answer)) = sent.iter().zip(answers).find(|(sent, _)| Some(*sent) == row.as_ref()) else {
                continue;
            };
            if let Some(reason) = answer.refusal().filter(|reason| breakpoint.message() != Some(reason)) {
                news.push(format!("Refused at {}: {reason}", breakpoint.target));
            }
            let snapped =
                answer.uri.as_deref().and_then(Place::parse).and_then(|place| Some((place.line()?, place.source)));
            if let (Target::Line { source, line }, Some((new, in_source))) = (&mut breakpoint.target, snapped)
                && *line != new
                && *source == in_source
            {
                (breakpoint.note, breakpoint.anchor) = (Some(format!("SAP moved it from line {line}")), None);
                *line = new;
            }
            breakpoint.answer = Some(answer.clone());
        }
        // Two that SAP has moved onto one line are one. The newer stays, since its id has just been asked for.
        let mut later = Vec::new();
        self.breakpoints.reverse();
        self.breakpoints.retain(|known| {
            let is_twin = known.is_wanted() && later.contains(&known.target);
            later.extend(known.is_wanted().then(|| known.target.clone()));
            !is_twin
        });
        self.breakpoints.reverse();
        self.known_ids.extend(answers.iter().filter_map(|answer| answer.id.clone()));
        news
    }

    pub(super) fn unarm(&mut self) {
        let in_sets = self.breakpoints.iter_mut().filter(|breakpoint| !breakpoint.target.is_watch());
        in_sets.for_each(|breakpoint| breakpoint.answer = None);
    }
}

impl Engine {
    pub(super) async fn sync_if_armed(&self) -> Result<()> {
        let is_armed = self.core.arming.lock().await.set.options.is_some();
        if is_armed || self.read(|state| !state.runs.is_empty()) { self.sync().await } else { Ok(()) }
    }

    /// While a run is held the user's set waits, because changing it can detach the run. It does not wait for a run that
    /// is away on a long move, which may never come back.
    pub(super) async fn sync(&self) -> Result<()> {
        self.await_short_moves().await;
        let live = |state: &Snapshot| -> Vec<_> {
            state.runs.iter().filter(|run| run.dump.is_none() && !run.is_moving).map(|run| run.stop.id).collect()
        };
        for stop in self.read(live) {
            if let Ok(mut held) = self.hold(stop).await {
                held.arm().await?;
            }
        }
        let mut lane = self.core.arming.lock().await;
        let away = self.runs_away().len();
        if self.read(|state| state.attached() > away || matches!(state.listener, super::Listener::Conflict(_))) {
            return Ok(());
        }
        if self.core.closing.is_cancelled() {
            return Err(super::Error::closing());
        }
        let Lane { session, set, entries } = &mut *lane;
        self.note_presence(true);
        self.arm(session, set, Scope::External, entries).await?;
        if away > 0 {
            self.warn("The breakpoints are armed for new runs. The run that is moving gets them at its next stop.");
        }
        Ok(())
    }

    async fn arm(
        &self,
        session: &Session,
        set: &mut Set,
        scope: Scope,
        entries: &[(SourceUri, u32)],
    ) -> adt::Result<()> {
        let (mut options, mut rows) = self.change(|state| (state.options(scope), state.wanted_rows(scope)));
        if let Some(object) = set.next_only_within.take() {
            rows.retain(|row| {
                row.uri.as_deref().and_then(SourceUri::parse).is_some_and(|uri| uri.object_uri() == object.object_uri())
            });
            options.only_within = Some(object.object_uri().into());
        }
        for (index, uri) in entries.iter().map(|(source, line)| Some(source.at(*line))).enumerate() {
            if rows.len() < MAX_ARMED && rows.iter().all(|row| row.uri != uri) {
                rows.push(Row {
                    kind: "line".into(),
                    client_id: format!("abapdbg-entry-{index}"),
                    uri,
                    ..Row::default()
                });
            }
        }
        let answers = loop {
            let answers = set.send(session, options.clone(), self.spelled_rows(&rows).await).await?;
            if !self.learn_spellings(&rows, &answers) {
                break answers;
            }
        };
        if scope == Scope::External {
            self.change(|state| state.armed_at = Some(jiff::Timestamp::now()));
        }
        self.change(|state| state.confirm(&rows, &answers)).into_iter().for_each(|refusal| self.warn(refusal));
        Ok(())
    }
}

impl Held {
    /// Brings the run's own breakpoints and watchpoints up to date.
    pub(super) async fn arm(&mut self) -> Result<()> {
        let (engine, session) = (self.engine.clone(), self.lane.session.clone());
        let has_rows =
            engine.read(|state| state.breakpoints.iter().any(|known| known.is_wanted() && !known.target.is_watch()));
        let armed = if has_rows {
            engine.arm(&session, &mut self.lane.set, Scope::Debugger, &[]).await
        } else {
            self.empty_set().await
        };
        self.check(armed).await?;
        self.arm_watchpoints().await
    }

    /// A run starts with a copy of the user's set, so it is emptied even if nothing was sent to it.
    async fn empty_set(&mut self) -> adt::Result<()> {
        let (options, session) = (self.engine.read(|state| state.options(Scope::Debugger)), self.lane.session.clone());
        if self.lane.set.confirmed.as_ref().is_none_or(|(rows, _)| !rows.is_empty()) {
            self.lane.set.send(&session, options, Vec::new()).await?;
        }
        Ok(())
    }

    async fn arm_watchpoints(&mut self) -> Result<()> {
        let (run, session) = (self.lane.run, self.lane.session.clone());
        let is_mine =
            |known: &&Breakpoint| known.enabled && matches!(known.target, Target::Watch { run: own, .. } if own == run);
        let wanted: Vec<Breakpoint> =
            self.engine.read(|state| state.breakpoints.iter().filter(is_mine).cloned().collect());
        let is_current = |id: &BreakpointId| wanted.iter().any(|known| known.id == *id && known.answer.is_some());
        let outdated: Vec<_> = self.lane.watchpoints.extract_if(|id, _| !is_current(id)).collect();
        for (_, sap_id) in outdated {
            drop(session.call(watchpoints::delete(&sap_id)).await);
        }
        for Breakpoint { id, target, condition, .. } in wanted.into_iter().filter(|known| known.answer.is_none()) {
            let (Target::Watch { variable, frame, .. }, Some(stop)) = (target, self.stop()) else { continue };
            // SAP watches a name that it does not know without a word, and never stops.
            let is_known = self.look_up(At { stop: stop.id, frame }, &variable).await;
            let is_visible = is_known.is_ok();
            let created = match is_known {
                Ok(_) => self.in_frame(frame, watchpoints::create(&variable, condition.as_deref())).await,
                Err(error) => Err(error),
            };
            let answer = match created {
                Ok(watchpoint) => {
                    self.lane.watchpoints.insert(id, watchpoint.id);
                    Row::default()
                }
                Err(error) => {
                    let error = if is_visible {
                        self.engine.name_missing(adt::checkup::WATCHPOINTS, error).await
                    } else {
                        error
                    };
                    self.engine.warn(format!("There is no watchpoint on {variable}: {error}"));
                    Row { error_message: Some(error.message), ..Row::default() }
                }
            };
            self.engine.change(|state| state.breakpoint_mut(id).map(|breakpoint| breakpoint.answer = Some(answer)));
        }
        Ok(())
    }
}
