//! For callers that think in ADT's own requests. They still go through the engine's lanes, list and levels.

use super::{Breakpoint, Engine, Error, Result, SourceUri, Who, Wish};
use crate::adt::Call;
use crate::adt::breakpoints::{self, Options, Row, Scope};
use crate::config::Level;

/// A whole set of line breakpoints, which takes the place of the present one.
pub struct Replacement {
    pub options: Options,
    /// Each with the client id that it is to have on the wire.
    pub wishes: Vec<(Wish, String)>,
}

impl Engine {
    /// A read that needs no stopped run.
    pub async fn browse<T>(&self, call: Call<T>) -> Result<T> {
        Ok(self.core.control.call(call).await?)
    }

    pub async fn log_on(&self) -> Result<()> {
        Ok(self.core.control.open().await?)
    }

    /// Releases every run, and ends the sessions that hold a context.
    pub async fn drop_sessions(&self) -> Result<()> {
        self.require(Level::Drive, "end the sessions")?;
        self.did("released all runs");
        self.release_runs(self.read(|state| state.runs.iter().map(|run| run.id).collect())).await?;
        Ok(self.core.arming.lock().await.session.close().await?)
    }

    pub async fn log_off(&self) -> Result<()> {
        self.drop_sessions().await?;
        self.stop_listening().await?;
        self.core.arming.lock().await.session.close().await?;
        self.core.listening.lock().await.session.close().await?;
        if !self.read(|state| state.is_launched) {
            self.core.trigger.close().await?;
        }
        Ok(self.core.control.close().await?)
    }

    /// Also deletes a listener that an earlier process has left under this identity.
    pub async fn delete_listener(&self) -> Result<()> {
        self.require(Level::Drive, "stop listening")?;
        self.core.listening.lock().await.registered = Some(self.read(|state| state.identity.clone()));
        self.stop_listening().await
    }

    /// Gives SAP's answer to each wish. The person's breakpoints are disabled, not lost.
    pub async fn replace_breakpoints(&self, Replacement { options, wishes }: Replacement) -> Result<Vec<Row>> {
        self.require(Level::Drive, "set breakpoints")?;
        self.adopt(options.identity.clone()).await?;
        if options.scope == Scope::Debugger && !self.read(|state| state.holds_live_run()) {
            // No run is there to keep them, so they do not join the list. SAP's answer is passed on.
            let row = |(wish, client_id)| {
                Some(Row { client_id, ..Breakpoint::new(Default::default(), wish, Who::Ai).row()? })
            };
            return self
                .browse(breakpoints::set(&options, wishes.into_iter().filter_map(row).collect(), |_| true))
                .await;
        }
        let within = options.only_within.as_deref().map(|uri| {
            SourceUri::parse(uri)
                .ok_or_else(|| Error::invalid(format!("{uri} is not the URI of an object with source.")))
        });
        let within = within.transpose()?;
        let (wishes, client_ids): (Vec<_>, Vec<_>) = wishes.into_iter().unzip();
        let ids = self.wish_for(wishes)?;
        let is_replaced = |known: &Breakpoint| {
            let in_object = |object: &SourceUri| {
                known.target.place().is_some_and(|(source, _)| source.object_uri() == object.object_uri())
            };
            !ids.contains(&known.id) && !known.target.is_watch() && within.as_ref().is_none_or(in_object)
        };
        self.change(|state| {
            (state.settings.system_debugging, state.is_deactivated) = (options.system_debugging, options.deactivated);
            state.breakpoints.retain(|known| !(is_replaced(known) && known.set_by == Who::Ai));
            state.breakpoints.iter_mut().filter(|known| is_replaced(known)).for_each(|known| known.enabled = false);
            for (id, wanted) in ids.iter().zip(client_ids) {
                // SAP's answers are told apart by client id, so no two may share one.
                let is_taken =
                    state.breakpoints.iter().any(|known| known.id != *id && known.client_id.as_ref() == Some(&wanted));
                let client_id = if is_taken { format!("{wanted}-{}", id.0) } else { wanted };
                state.breakpoint_mut(*id).into_iter().for_each(|known| known.client_id = Some(client_id.clone()));
            }
        });
        self.save_breakpoints();
        self.owned(|engine| async move {
            {
                let mut arming = engine.core.arming.lock().await;
                arming.set.doubt();
                arming.set.next_only_within = within.filter(|_| !engine.read(|state| state.holds_live_run()));
            }
            // With no screen, listening is the caller's next step.
            if engine.has_screen() {
                engine.engage(false).await?
            } else {
                engine.sync().await?
            }
            let answer = |known: &Breakpoint| known.answer.clone().or_else(|| known.row());
            Ok(engine.read(|state| ids.iter().filter_map(|id| answer(state.breakpoint(*id)?)).collect()))
        })
        .await
    }

    /// By SAP's id, which may be of a breakpoint that an earlier process has set.
    pub async fn delete_breakpoint(&self, options: Options, sap_id: &str) -> Result<()> {
        self.require(Level::Drive, "remove breakpoints")?;
        self.adopt(options.identity.clone()).await?;
        let has_id = |known: &&Breakpoint| known.answer.as_ref().is_some_and(|row| row.id.as_deref() == Some(sap_id));
        let ids: Vec<_> = self.read(|state| state.breakpoints.iter().filter(has_id).map(|known| known.id).collect());
        if ids.is_empty() {
            self.browse(breakpoints::delete(&options, sap_id)).await
        } else {
            self.remove_breakpoints(ids).await
        }
    }
}
