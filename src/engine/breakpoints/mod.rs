//! Breakpoints. What is wanted changes at once in the list, and `arming` then tells SAP.

mod armed_set;
mod arming;
mod fitting;
mod list;
mod model;
mod saving;
mod spelling;
mod table_row;

use futures_util::future::join_all;
use indexmap::IndexSet;

use crate::abap::source::Anchor;
pub use crate::recording::BreakpointId;
pub use armed_set::ArmedSet;
pub use arming::UserSet;
pub use list::{Breakpoints, Hit, MAX_ARMED, Muting};
pub use model::{Arming, Breakpoint, BreakpointSpec, Target};
pub use saving::merge;
pub use spelling::Spellings;

use super::{At, Engine, Error, Kind, Result, Source, SourceUri, clean_name};
use crate::adt::breakpoints::statements;
use crate::config::Level;

impl Engine {
    /// Adds to the list, and starts listening. Gives the breakpoints in the order of the specs.
    pub async fn set_breakpoints(&self, specs: Vec<BreakpointSpec>) -> Result<Vec<Breakpoint>> {
        self.require(Level::Drive, "set breakpoints")?;
        let only_disables = !specs.is_empty() && specs.iter().all(|spec| !spec.enabled);
        let ids = self.add_breakpoints(specs)?;
        let saving = self.save();
        self.owned(move |engine| async move {
            for id in &ids {
                engine.check_spelling(*id).await;
            }
            let armed = if only_disables { engine.sync_if_armed().await } else { engine.arm_and_listen(false).await };
            // A failure to save has been warned of.
            drop(saving.await);
            armed?;
            Ok(engine.read(|state| ids.iter().filter_map(|id| state.breakpoints.with_id(*id).cloned()).collect()))
        })
        .await
    }

    /// Switches all breakpoints off, also those that are set meanwhile, or on again as they were.
    pub async fn mute(&self, is_muted: bool) -> Result<()> {
        self.require(Level::Drive, "mute breakpoints")?;
        let muting = if is_muted { Muting::On } else { Muting::Off };
        if self.read(|state| state.breakpoints.muting() != muting) {
            self.change(|state| state.breakpoints.set_muting(muting));
            self.did(if is_muted { "muted the breakpoints" } else { "unmuted the breakpoints" });
        }
        self.owned(|engine| async move { engine.sync_if_armed().await }).await
    }

    /// The first statement of a method or form. With no `include`, it is looked for in all of the object's.
    pub async fn method_target(&self, object: &str, include: Option<&str>, method: &str) -> Result<Target> {
        let found = self.repository().find_method(object, include, method).await?;
        let Some(line) = found.entry_line else {
            let message = format!(
                "{} only declares {}, so there is no code to stop in. Break in a class that implements it.",
                found.source.uri.title(),
                found.name
            );
            return Err(Error::invalid(message));
        };
        Ok(Target::Line { source: found.source.uri.clone(), line })
    }

    /// For a breakpoint that is refused on a line with no statement to stop at, the nearest line that has one.
    pub async fn nearest_line(&self, breakpoint: &Breakpoint) -> Option<u32> {
        if breakpoint.arming() != Arming::Refused {
            return None;
        }
        let (uri, line) = breakpoint.target.place()?;
        // Without the source there is only the refusal to give.
        let source = self.repository().source(uri).await.ok()?;
        source.nearest_stop(line).filter(|nearest| *nearest != line)
    }

    /// Changes the list, and tells neither SAP nor the store.
    pub(super) fn add_breakpoints(&self, specs: Vec<BreakpointSpec>) -> Result<Vec<BreakpointId>> {
        let mut anchored = Vec::new();
        let mut subjects = Vec::new();
        for spec in specs {
            let spec = spec.checked()?;
            let anchor = spec
                .target
                .place()
                .and_then(|(uri, line)| Some(Anchor::new(&*self.repository().cached_source(uri)?, line)));
            subjects.push(format!("{}{}", spec.target, if spec.enabled { "" } else { " (disabled)" }));
            anchored.push((spec, anchor));
        }
        let ids = self.change(|state| state.breakpoints.add(anchored, self.who()))?;
        if !subjects.is_empty() {
            self.did(format!("set a breakpoint at {}", subjects.join(", ")));
        }
        Ok(ids)
    }

    /// SAP arms a misspelt class without a word, and a statement is not sent before a run is caught.
    async fn check_spelling(&self, id: BreakpointId) {
        let note = match self.read(|state| Some(state.breakpoints.with_id(id)?.target.clone())) {
            Some(Target::Exception { class })
                if self.repository().resolve(&class, None).await.is_err_and(|error| error.kind == Kind::NotFound) =>
            {
                "no global class has this name: unless it is a local one, it never stops"
            }
            Some(Target::Statement { statement })
                if self.statements().await.is_ok_and(|known| !known.contains(&statement)) =>
            {
                "SAP does not list this statement: check its spelling"
            }
            _ => return,
        };
        self.change(|state| state.breakpoints.add_note(id, note));
    }

    /// A watchpoint on a variable that is visible in a frame.
    pub fn watchpoint(&self, at: At, variable: &str) -> Result<Target> {
        let run = self.read(|state| state.run_at(at.stop).map(|run| run.id))?;
        Ok(Target::Watch { variable: clean_name(variable)?, run, frame: at.frame })
    }

    pub async fn remove_breakpoints(&self, ids: Vec<BreakpointId>) -> Result<()> {
        self.require(Level::Drive, "remove breakpoints")?;
        self.permit_removal(&ids).await?;
        let targets = self.change(|state| state.breakpoints.remove(&ids))?;
        if !targets.is_empty() {
            let subjects: Vec<_> = targets.iter().map(Target::to_string).collect();
            self.did(format!("removed the breakpoint at {}", subjects.join(", ")));
        }
        let saving = self.save();
        let synced = self.owned(|engine| async move { engine.sync_if_armed().await }).await;
        // A failure to save has been warned of.
        drop(saving.await);
        synced
    }

    /// Moves each line breakpoint to where its statement now stands. One whose source cannot be read stays.
    pub(super) async fn relocate_breakpoints(&self) {
        let uris: IndexSet<SourceUri> = self.read(|state| {
            state.breakpoints.iter().filter_map(|breakpoint| Some(breakpoint.target.place()?.0.clone())).collect()
        });
        for source in join_all(uris.iter().map(|uri| self.repository().source(uri))).await.into_iter().flatten() {
            self.follow_source(&source);
        }
    }

    pub(super) fn follow_source(&self, source: &Source) {
        let mut news = None;
        self.core.state.send_if_modified(|state| {
            news = state.breakpoints.follow(source);
            news.is_some()
        });
        let Some(news) = news else { return };
        for text in news {
            self.warn(text);
        }
        self.save();
    }

    /// What a statement breakpoint can be set on.
    pub async fn statements(&self) -> Result<Vec<String>> {
        Ok(self.core.control.call(statements()).await?)
    }
}
