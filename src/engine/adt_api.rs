//! What the adt-api tools need, which think in ADT's own requests. They still go through the engine's lanes, list and levels.

use super::{BreakpointId, BreakpointSpec, Engine, Error, Result, Settings, SourceUri};
use crate::adt::Query;
use crate::adt::breakpoints::{self, Options, Row, Scope};
use crate::config::Level;

/// A whole set of line breakpoints, which takes the place of the present one.
pub struct Replacement {
    pub options: Options,
    /// Each with the client id that it is to have on the wire.
    pub specs: Vec<(BreakpointSpec, String)>,
    /// These are other clients', and stay.
    pub spared: Vec<BreakpointId>,
}

impl Engine {
    /// A read that needs no stopped run.
    pub async fn browse<T>(&self, query: Query<T>) -> Result<T> {
        Ok(self.core.control.call(query).await?)
    }

    pub async fn log_on(&self) -> Result<()> {
        Ok(self.core.control.open().await?)
    }

    /// Releases every run, and ends the sessions that hold a context.
    pub async fn drop_sessions(&self) -> Result<()> {
        self.require(Level::Drive, "end the sessions")?;
        self.did("released all runs");
        self.release_all().await?;
        Ok(self.core.user_set.close().await?)
    }

    pub async fn log_off(&self) -> Result<()> {
        self.drop_sessions().await?;
        self.stop_listening().await?;
        self.core.user_set.close().await?;
        self.core.polling.close().await?;
        if !self.read(|state| state.launch.is_awaited()) {
            self.core.launcher.close().await?;
        }
        Ok(self.core.control.close().await?)
    }

    /// Gives SAP's answer to each breakpoint. The person's are disabled, not lost.
    pub async fn replace_breakpoints(&self, Replacement { options, specs, spared }: Replacement) -> Result<Vec<Row>> {
        self.require(Level::Drive, "set breakpoints")?;
        self.adopt(options.identity.clone()).await?;
        if options.scope == Scope::Debugger && !self.read(|state| state.runs.has_live_run()) {
            // No run is there to keep them, so they do not join the list. SAP's answer is passed on.
            let rows = specs.into_iter().filter_map(|(spec, client_id)| spec.row(client_id)).collect();
            return Ok(self.core.control.call(breakpoints::set(&options, rows, |_| true)).await?);
        }

        let mut within = None;
        if let Some(uri) = &options.only_within {
            let source = SourceUri::parse(uri);
            within =
                Some(source.ok_or_else(|| Error::invalid(format!("{uri} is not the URI of an object with source.")))?);
        }

        let (specs, client_ids): (Vec<_>, Vec<_>) = specs.into_iter().unzip();
        let ids = self.add_breakpoints(specs)?;
        self.change(|state| {
            let settings = Settings { system_debugging: options.system_debugging, ..state.listener.settings() };
            state.listener.set_settings(settings);
            state.breakpoints.replace_others(&[&ids[..], &spared].concat(), within.as_ref(), options.deactivated);
            state.breakpoints.set_client_ids(&ids, client_ids);
        });
        self.save();

        self.owned(|engine| async move {
            let has_live_run = engine.read(|state| state.runs.has_live_run());
            engine.core.user_set.replace_next(if has_live_run { None } else { within }).await;
            // With no screen, listening is the caller's next step.
            if engine.has_screen() {
                engine.arm_and_listen(false).await?;
            } else {
                engine.arm_without_listening().await?;
            }
            Ok(engine
                .read(|state| ids.iter().filter_map(|id| state.breakpoints.with_id(*id)?.answered_row()).collect()))
        })
        .await
    }

    /// By SAP's id, which may be of a breakpoint that an earlier process has set.
    pub async fn delete_breakpoint(&self, options: Options, sap_id: &str) -> Result<()> {
        self.require(Level::Drive, "remove breakpoints")?;
        self.adopt(options.identity.clone()).await?;
        let ids: Vec<_> = self.read(|state| {
            state.breakpoints.iter().filter(|known| known.sap_id() == Some(sap_id)).map(|known| known.id).collect()
        });

        if ids.is_empty() {
            Ok(self.core.control.call(breakpoints::delete(&options, sap_id)).await?)
        } else {
            self.remove_breakpoints(ids).await
        }
    }
}
