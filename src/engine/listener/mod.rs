//! Waiting for runs to stop, without ever fighting another debugger for them.

mod identity;
mod leftovers;
mod listening;
mod polls;
mod succession;

pub use leftovers::Presence;
pub use listening::Polling;
pub use succession::{Handover, Predecessor};

use super::{Error, Kind, Result, Settings};
use crate::adt::Identity;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum ListenerStatus {
    #[default]
    Off,
    Starting,
    On,
    Retrying(String),
    Conflict(Error),
    Failed(Error),
}

impl ListenerStatus {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Starting => "starting",
            Self::On => "on",
            Self::Retrying(_) => "reconnecting",
            Self::Conflict(_) => "displaced",
            Self::Failed(_) => "failed",
        }
    }
}

/// Whose runs are caught, with which settings, and whether they are now.
#[derive(Debug, Clone, Default)]
pub struct Listener {
    status: ListenerStatus,
    identity: Identity,
    settings: Settings,
    /// Whether the IDE id is the one that every instance on this machine would use.
    has_saved_ide_id: bool,
    /// Listening was switched off while a run was attached, and the system has yet to be told.
    is_withdrawal_due: bool,
    predecessor: Option<Predecessor>,
}

impl Listener {
    pub(super) fn new(identity: Identity, settings: Settings) -> Self {
        Self { identity, settings, has_saved_ide_id: true, ..Self::default() }
    }

    pub fn status(&self) -> &ListenerStatus {
        &self.status
    }

    pub fn is_on(&self) -> bool {
        matches!(self.status, ListenerStatus::On | ListenerStatus::Retrying(_))
    }

    pub fn failure(&self) -> Option<&Error> {
        match &self.status {
            ListenerStatus::Conflict(error) | ListenerStatus::Failed(error) => Some(error),
            _ => None,
        }
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn predecessor(&self) -> Option<&Predecessor> {
        self.predecessor.as_ref()
    }

    /// Gives the one that was set before. The person's decision to displace it stands until it has gone.
    fn set_predecessor(&mut self, predecessor: Option<Predecessor>) -> Option<Predecessor> {
        if predecessor.is_some() && self.predecessor == Some(Predecessor::Displaced) {
            return predecessor;
        }
        std::mem::replace(&mut self.predecessor, predecessor)
    }

    pub(super) fn has_saved_ide_id(&self) -> bool {
        self.has_saved_ide_id
    }

    pub(super) fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
    }

    fn start(&mut self) {
        self.status = ListenerStatus::Starting;
        self.is_withdrawal_due = false;
    }

    /// If the first poll has failed meanwhile, its failure is the outcome.
    fn finish_start(&mut self, armed: Result<()>) -> Result<()> {
        if let Some(failure) = self.failure() {
            return Err(failure.clone());
        }
        match &armed {
            Ok(()) if self.status == ListenerStatus::Starting => self.listen(),
            Ok(()) => {}
            Err(error) => self.fail(error.clone()),
        }
        armed
    }

    fn forget_conflict(&mut self) {
        if matches!(self.status, ListenerStatus::Conflict(_)) {
            self.status = ListenerStatus::Off;
        }
    }

    fn listen(&mut self) {
        self.status = ListenerStatus::On;
    }

    fn reconnect(&mut self, reason: String) {
        self.status = ListenerStatus::Retrying(reason);
    }

    fn fail(&mut self, error: Error) {
        self.status =
            if error.kind == Kind::Conflict { ListenerStatus::Conflict(error) } else { ListenerStatus::Failed(error) };
    }

    /// Gives the status before.
    fn switch_off(&mut self, is_withdrawal_due: bool) -> ListenerStatus {
        self.is_withdrawal_due = is_withdrawal_due;
        std::mem::take(&mut self.status)
    }

    fn change_identity(&mut self, identity: Identity) {
        self.has_saved_ide_id &= identity.ide_id == self.identity.ide_id;
        self.identity = identity;
    }
}
