//! Whose runs are caught, and with which settings.

use crate::adt::Identity;
use crate::adt::listener::Mode;
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Result, Settings, typed};

impl Engine {
    /// Catches the runs of another user, or of a terminal. With neither, the profile's user again.
    pub async fn debug_as(&self, user: Option<&str>, terminal: Option<&str>) -> Result<()> {
        self.require(Level::Drive, "change whose runs are caught")?;

        let mut identity = self.read(|state| state.listener.identity().clone());
        identity.mode = if terminal.is_some() { Mode::Terminal } else { Mode::User };
        identity.user = user.map_or(Ok(self.own_user()), |user| typed("user", user, 40))?.to_uppercase();
        if let Some(terminal) = terminal.filter(|terminal| !terminal.trim().is_empty()) {
            let terminal = typed("terminal id", terminal, 32)?.to_uppercase();
            if terminal != identity.terminal_id {
                self.permit_change(format!("debug the runs of terminal {terminal}")).await?;
            }
            identity.terminal_id = terminal;
        }

        self.adopt(identity).await
    }

    fn own_user(&self) -> String {
        let profile = &self.core.setup.profile;
        profile.debug_user.clone().unwrap_or_else(|| self.read(|state| state.system.user.clone()))
    }

    /// Leaves nothing behind under the old identity, and listens on if it did.
    pub async fn adopt(&self, identity: Identity) -> Result<()> {
        let (old, was_listening) = self.read(|state| (state.listener.identity().clone(), state.listener.is_on()));
        if identity == old {
            return Ok(());
        }

        self.require(Level::Drive, "change whose runs are caught")?;
        if identity.user != old.user && identity.user != self.own_user() {
            self.permit_change(format!("debug the runs of user {}", identity.user)).await?;
        }
        if self.read(|state| state.runs.has_live_run()) {
            return Err(Error::new(
                Kind::Busy,
                "A run is held under the present user and ids. Continue or release it first.",
            ));
        }

        self.did(format!("chose to debug {}", identity.subject()));
        self.owned(|engine| async move {
            engine.withdraw_from_system().await?;
            engine.change(|state| state.listener.change_identity(identity));
            if was_listening { engine.arm_and_listen(false).await } else { Ok(()) }
        })
        .await
    }

    /// They apply to the runs that are held, and to later ones. Gives the settings that are then in force.
    pub async fn configure(&self, settings: Settings) -> Result<Settings> {
        self.require(Level::Drive, "change the debugger's settings")?;
        self.change(|state| state.listener.set_settings(settings));
        self.did("changed the debugger's settings");
        self.owned(|engine| async move {
            if let Some(in_force) = engine.configure_stopped_runs(settings).await? {
                engine.change(|state| state.listener.set_settings(in_force));
            }
            engine.sync_if_armed().await?;
            Ok(engine.read(|state| state.listener.settings()))
        })
        .await
    }
}
