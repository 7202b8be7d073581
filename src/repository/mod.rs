//! What is on the system apart from runs: objects, their source, navigation, the dictionary, and which resources it has.
//!
//! It works without a debugging session. The little that it asks of one is the trait `Debugger`.

mod answers;
mod cache;
mod contents;
mod dictionary;
mod includes;
mod methods;
mod navigation;
mod progress;
mod reports;
mod search;
mod source;
mod versions;

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub use contents::Contents;
pub use dictionary::{Description, FieldInfo};
pub use navigation::{Location, Locations, Mention, Subject};
pub use progress::Progress;
pub use reports::Report;
pub use search::MethodName;
pub use source::Source;
pub use versions::Blame;

use crate::adt::repository::{self, Object};
use crate::adt::{Session, SourceUri, checkup};
use crate::error::{Error, Kind, Result};

/// A handle for asking about one system. It is cheap, and is made for each use.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    session: &'a Session,
    memory: &'a Memory,
    debugger: &'a dyn Debugger,
}

/// What has been read from one system.
#[derive(Default)]
pub struct Memory {
    cache: cache::Cache,
    answers: answers::Answers,
    /// The objects that have been found by name.
    names: Mutex<HashMap<String, SourceUri>>,
    /// The programs that have each include.
    main_programs: Mutex<HashMap<SourceUri, Vec<Object>>>,
    resources: OnceCell<repository::Features>,
    gui_step: OnceCell<checkup::GuiStep>,
    versions: versions::KeptVersions,
}

/// What the repository asks of the debugger that uses it, and what it tells it.
pub trait Debugger: Sync {
    /// Rises whenever sources may have changed, such as at the start of a run.
    fn source_epoch(&self) -> u64;

    /// Whether there is no system, but only a recording.
    fn is_replay(&self) -> bool;

    /// From the recording that is shown.
    fn recorded_source(&self, uri: &SourceUri) -> Option<Arc<Source>>;

    fn recorded_object(&self, name: &str) -> Option<SourceUri>;

    /// These are not read again, since a run goes on in the source that it started with.
    fn sources_of_held_runs(&self) -> Vec<SourceUri>;

    /// The programs on the stack, and then the one that was last started.
    fn running_programs(&self) -> Vec<String>;

    /// The class of the object that is called, if a run is stopped in the procedure of that call.
    fn live_class<'a>(&'a self, call: &'a Mention) -> BoxFuture<'a, Option<String>>;

    /// Fails if whoever asks may not read this database table.
    fn permit_reading(&self, table: &str) -> Result<()>;

    /// This source is the active one in this epoch.
    fn note_source(&self, source: &Arc<Source>, epoch: u64);

    /// A source has been read again, and has another text.
    fn note_changed_source(&self);
}

impl<'a> Repository<'a> {
    pub fn new(session: &'a Session, memory: &'a Memory, debugger: &'a dyn Debugger) -> Self {
        Self { session, memory, debugger }
    }

    /// Whether discovery lists the resource. `None` if it cannot be read; that is not remembered.
    pub async fn has_resource(self, path: &str) -> Option<bool> {
        let discover = || self.session.call(repository::discover());
        Some(self.memory.resources.get_or_try_init(discover).await.ok()?.has(path))
    }

    /// `None` if the system does not tell.
    pub async fn gui_step(self) -> Option<checkup::GuiStep> {
        self.memory.gui_step.get_or_try_init(|| self.session.call(checkup::gui_step())).await.ok().copied()
    }

    /// Puts the real cause in place of a "not found", if the system lacks the whole resource.
    pub async fn name_missing(self, resource: checkup::Feature, error: Error) -> Error {
        if error.kind == Kind::NotFound && self.has_resource(resource.path).await == Some(false) {
            return Error::new(Kind::NotFound, format!("This system has no {}: {}.", resource.name, resource.without));
        }
        error
    }
}
