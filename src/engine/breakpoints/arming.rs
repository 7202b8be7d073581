//! Telling SAP the wanted breakpoints: the user's set catches new runs, and each attached run has a set of its own.

use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard};

use super::ArmedSet;
use super::list::MAX_ARMED;
use crate::adt::breakpoints::{Options, Row, Scope};
use crate::adt::{self, Connection, Identity, Lane, Session};
use crate::engine::{Engine, Error, ListenerStatus, Result, SourceUri};

/// The set that catches new runs. Its lock keeps two changes of it apart.
pub struct UserSet(Mutex<LockedUserSet>);

pub struct LockedUserSet {
    session: Session,
    set: ArmedSet,
    /// Lines that stop a run started here just long enough to arm its statement breakpoints.
    entry_lines: Vec<(SourceUri, u32)>,
    /// The next request is to replace only the breakpoints of this object.
    next_only_within: Option<SourceUri>,
    /// A caller has asked for the set to be replaced, so it is sent even if it is empty.
    is_replacement_due: bool,
}

impl UserSet {
    pub fn new(connection: &Arc<Connection>) -> Self {
        let session = Session::new(connection, Lane::Stateful);
        Self(
            LockedUserSet {
                session,
                set: ArmedSet::default(),
                entry_lines: Vec::new(),
                next_only_within: None,
                is_replacement_due: false,
            }
            .into(),
        )
    }

    /// Nothing is armed while the guard lives.
    pub async fn lock(&self) -> MutexGuard<'_, LockedUserSet> {
        self.0.lock().await
    }

    /// The set is sent anew with the next sync, because SAP may have lost it or another IDE replaced it.
    pub async fn mark_stale(&self) {
        self.lock().await.set.mark_stale();
    }

    /// The set is sent anew with the next sync, for all objects or for one.
    pub async fn replace_next(&self, only_within: Option<SourceUri>) {
        let mut locked = self.lock().await;
        locked.set.mark_stale();
        locked.next_only_within = only_within;
        locked.is_replacement_due = true;
    }

    /// Tells whether there were any before.
    pub async fn set_entry_lines(&self, lines: Vec<(SourceUri, u32)>) -> bool {
        !std::mem::replace(&mut self.lock().await.entry_lines, lines).is_empty()
    }

    pub async fn open(&self) -> adt::Result<()> {
        self.lock().await.session.open().await
    }

    pub async fn close(&self) -> adt::Result<()> {
        self.lock().await.session.close().await
    }
}

impl LockedUserSet {
    /// Under which name a set has been sent, if one has.
    pub fn identity(&self) -> Option<Identity> {
        self.set.options().map(|options| options.identity.clone())
    }

    /// Empties the user's whole set, unless nothing of ours can be in it.
    pub async fn clear(&mut self) -> adt::Result<()> {
        match self.set.options().cloned() {
            Some(options) if self.set.may_hold_rows() => self.set.clear(&self.session, options).await,
            _ => Ok(()),
        }
    }

    /// Deletes our rows by their ids.
    pub async fn withdraw(&mut self) -> adt::Result<()> {
        self.set.withdraw(&self.session).await
    }

    /// For when nothing of ours is left in it.
    pub fn forget(&mut self) {
        self.set = ArmedSet::default();
    }
}

impl Engine {
    pub(in crate::engine) fn arming_options(&self, scope: Scope) -> Options {
        self.read(|state| Options {
            scope,
            identity: state.listener.identity().clone(),
            system_debugging: state.listener.settings().system_debugging,
            deactivated: state.breakpoints.is_deactivated(),
            only_within: None,
        })
    }

    pub(in crate::engine) async fn sync_if_armed(&self) -> Result<()> {
        let is_armed = self.core.user_set.lock().await.identity().is_some();
        if is_armed || self.read(|state| state.listener.is_on() || !state.runs.is_empty()) {
            self.sync().await
        } else {
            Ok(())
        }
    }

    /// While a run is held the user's set waits, because changing it can detach the run. It does not wait for a run that
    /// is away on a long move, which may never come back.
    pub(in crate::engine) async fn sync(&self) -> Result<()> {
        self.await_short_moves().await;
        self.arm_stopped_runs().await?;

        let mut user_set = self.core.user_set.lock().await;
        let away = self.runs_away().len();
        let has_to_wait = self.read(|state| {
            state.runs.attached() > away || matches!(state.listener.status(), ListenerStatus::Conflict(_))
        });
        if has_to_wait {
            return Ok(());
        }
        if self.core.closing.is_cancelled() {
            return Err(Error::closing());
        }

        let LockedUserSet { session, set, entry_lines, next_only_within, is_replacement_due } = &mut *user_set;
        let mut options = self.arming_options(Scope::External);
        let only_within = next_only_within.take();
        options.only_within = only_within.as_ref().map(|object| object.object_uri().into());
        let rows = self.user_rows(entry_lines, only_within.as_ref());

        // Even an empty set replaces the breakpoints of another IDE, so it is sent only to take ours back.
        if rows.is_empty() && !set.may_hold_rows() && !*is_replacement_due {
            return Ok(());
        }

        *is_replacement_due = false;
        self.note_presence(true);
        self.arm(session, set, options, &rows).await?;
        if away > 0 {
            self.warn("The breakpoints are armed for new runs. The run that is moving gets them at its next stop.");
        }
        Ok(())
    }

    /// Sends the user's set while the sources are still being checked. The `sync` that must follow takes in the answer,
    /// and sends the set again only if a line has moved.
    pub(in crate::engine) async fn send_set_ahead(&self) -> Result<()> {
        let mut user_set = self.core.user_set.lock().await;
        let LockedUserSet { session, set, entry_lines, next_only_within, .. } = &mut *user_set;
        let is_free = self.read(|state| *state.listener.status() == ListenerStatus::On && state.runs.attached() == 0);
        if !is_free || next_only_within.is_some() || self.core.closing.is_cancelled() {
            return Ok(());
        }

        let rows = self.user_rows(entry_lines, None);
        if !rows.is_empty() {
            self.note_presence(true);
            set.send(session, self.arming_options(Scope::External), self.spelled_rows(&rows).await).await?;
        }
        Ok(())
    }

    fn user_rows(&self, entry_lines: &[(SourceUri, u32)], only_within: Option<&SourceUri>) -> Vec<Row> {
        let mut rows = self.change(|state| state.breakpoints.rows_to_arm(Scope::External));
        if let Some(object) = only_within {
            rows.retain(|row| {
                row.uri.as_deref().and_then(SourceUri::parse).is_some_and(|uri| uri.object_uri() == object.object_uri())
            });
        }
        add_entry_lines(&mut rows, entry_lines);
        self.add_awaited_line(&mut rows);
        rows
    }

    /// Brings the set of the run that `session` is attached to up to date.
    pub(in crate::engine) async fn arm_run(&self, session: &Session, set: &mut ArmedSet) -> adt::Result<()> {
        let mut rows = self.change(|state| state.breakpoints.rows_to_arm(Scope::Debugger));
        self.add_awaited_line(&mut rows);
        // A run starts with a copy of the user's set, so it is emptied even if nothing was sent to it.
        if rows.is_empty() && set.is_known_empty() {
            return Ok(());
        }
        self.arm(session, set, self.arming_options(Scope::Debugger), &rows).await
    }

    /// Gives the run these rows in place of the list's, until `arm_run` is called again. Gives SAP's answers.
    pub(in crate::engine) async fn arm_run_with(
        &self,
        session: &Session,
        set: &mut ArmedSet,
        rows: Vec<Row>,
    ) -> adt::Result<Vec<Row>> {
        set.send(session, self.arming_options(Scope::Debugger), self.spelled_rows(&rows).await).await
    }

    /// Whether SAP has accepted a breakpoint at this line in the user's set, and would stop there.
    pub(in crate::engine) async fn is_armed_at(&self, source: &SourceUri, line: u32) -> bool {
        let user_set = self.core.user_set.lock().await;
        let rows = self.user_rows(&user_set.entry_lines, None);
        let row = rows.iter().find(|row| row.uri == Some(source.at(line)));
        row.is_some_and(|row| user_set.set.has_accepted(row)) && !self.read(|state| state.breakpoints.is_deactivated())
    }

    /// The run stops there even if a breakpoint on that line has a condition.
    fn add_awaited_line(&self, rows: &mut Vec<Row>) {
        let Some((source, line)) = self.read(|state| state.launch.awaited_line().cloned()) else { return };
        let uri = Some(source.at(line));
        match rows.iter().position(|row| row.uri == uri) {
            Some(known) => rows[known].condition = None,
            None => add_entry_lines(rows, &[(source, line)]),
        }
    }

    async fn arm(&self, session: &Session, set: &mut ArmedSet, options: Options, rows: &[Row]) -> adt::Result<()> {
        let answers = loop {
            let answers = set.send(session, options.clone(), self.spelled_rows(rows).await).await?;
            if !self.learn_spellings(rows, &answers) {
                break answers;
            }
        };

        for refusal in self.change(|state| state.breakpoints.confirm(options.scope, rows, &answers)) {
            self.warn(refusal);
        }
        Ok(())
    }
}

fn add_entry_lines(rows: &mut Vec<Row>, entry_lines: &[(SourceUri, u32)]) {
    for (index, (source, line)) in entry_lines.iter().enumerate() {
        let uri = Some(source.at(*line));
        if rows.len() < MAX_ARMED && rows.iter().all(|row| row.uri != uri) {
            rows.push(Row { kind: "line".into(), client_id: format!("abapdbg-entry-{index}"), uri, ..Row::default() });
        }
    }
}
