//! Going on where another process on this machine has left off.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::adt::Identity;
use crate::config::Level;
use crate::engine::breakpoints::Muting;
use crate::engine::{Engine, Error, Kind, ListenerStatus, Result, Settings, Snapshot};

/// The other process needs up to five seconds to shut down.
const PATIENCE: Duration = Duration::from_secs(15);

/// What the next engine needs beside the saved breakpoints.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    /// `None` if nothing was listening.
    listening: Option<(Identity, Settings)>,
    last_stop_id: u64,
    #[serde(default)]
    is_muted: bool,
    #[serde(default)]
    production_ceiling: Option<Level>,
}

impl Handover {
    pub fn only_stop_ids(self) -> Self {
        Self { listening: None, ..self }
    }
}

/// A process without a screen that still has the user's listener and breakpoints. Nothing is armed here meanwhile.
#[derive(Debug, Clone, PartialEq)]
pub enum Predecessor {
    Leaving,
    /// The text says where the run is.
    HoldsRun(String),
    /// The person has agreed to have its run released.
    Displaced,
}

impl Snapshot {
    /// Whether shutting down would let a run go.
    pub fn is_busy(&self) -> bool {
        !self.runs.is_empty() || self.launch.is_awaited() || self.runs.attaching() > 0
    }
}

impl Engine {
    pub fn handover(&self) -> Handover {
        self.read(|state| {
            let listener = &state.listener;
            let is_listening = listener.is_on() || listener.status == ListenerStatus::Starting;
            Handover {
                listening: is_listening.then(|| (listener.identity.clone(), listener.settings)),
                last_stop_id: state.runs.last_stop_id(),
                is_muted: state.breakpoints.muting() == Muting::On,
                production_ceiling: state.access.production_ceiling(),
            }
        })
    }

    /// Listens as the earlier engine did, as far as this handle's actor may, unless this one has begun by itself.
    pub async fn inherit(&self, Handover { listening, last_stop_id, is_muted, production_ceiling }: Handover) {
        if let Some(ceiling) = production_ceiling {
            self.mark_as_production(ceiling);
        }
        self.change(|state| state.runs.go_on_above(last_stop_id));

        let Some((identity, settings)) = listening else { return };
        let _one_at_a_time = self.core.polling.inheriting.lock().await;
        if self.read(|state| state.listener.status != ListenerStatus::Off) {
            return;
        }

        let listening = async {
            self.require(Level::Drive, "listen for runs")?;
            self.adopt_inherited(identity).await?;
            self.change(|state| state.listener.set_settings(settings));
            if is_muted {
                self.change(|state| state.breakpoints.set_muting(Muting::On));
            }
            self.owned(|engine| async move { engine.arm_and_listen(false).await }).await
        };
        match listening.await {
            Ok(()) => self.tell("armed the breakpoints again that another abapdbg had armed"),
            Err(error) => self.warn(format!("The breakpoints could not be armed again. {error}")),
        }
    }

    /// The ids alone need no permission and no line in the log.
    async fn adopt_inherited(&self, identity: Identity) -> Result<()> {
        if self.read(|state| state.listener.identity.subject() != identity.subject()) {
            return self.adopt(identity).await;
        }
        self.change(|state| state.listener.change_identity(identity));
        Ok(())
    }

    /// Releases every run and stops listening.
    pub async fn stand_down(&self) -> Result<()> {
        self.release_all().await?;
        Ok(self.withdraw_from_system().await?)
    }

    pub fn set_predecessor(&self, predecessor: Option<Predecessor>) {
        let before = self.change(|state| state.listener.set_predecessor(predecessor.clone()));
        match (before, predecessor) {
            (Some(Predecessor::HoldsRun(_)), Some(Predecessor::HoldsRun(_))) => {}
            (_, Some(Predecessor::HoldsRun(place))) => self.warn(format!(
                "An AI still holds a run {place}, in another process. Pausing the AI and its level apply there too."
            )),
            (Some(Predecessor::HoldsRun(_)), _) => self.tell("The AI's run in the other process has ended."),
            _ => {}
        }
    }

    /// Arming now would replace the other process's breakpoints, and could detach its run.
    pub(super) async fn await_predecessor(&self, take_over: bool) -> Result<()> {
        if take_over && self.read(|state| state.listener.predecessor.is_some()) {
            self.change(|state| state.listener.set_predecessor(Some(Predecessor::Displaced)));
        }

        let is_decided = |state: &Snapshot| matches!(state.listener.predecessor, None | Some(Predecessor::HoldsRun(_)));
        self.wait_until(PATIENCE, is_decided).await;
        match self.read(|state| state.listener.predecessor.clone()) {
            None => Ok(()),
            Some(Predecessor::HoldsRun(place)) => Err(Error::new(
                Kind::Conflict,
                format!("An AI still holds a run {place}, in another process. Taking over releases that run."),
            )),
            Some(_) => Err(Error::new(Kind::Busy, "An `abapdbg mcp` on this system does not answer. End it first.")),
        }
    }
}
