//! What is on the system apart from runs: objects, their source, navigation, the dictionary, dumps, and which resources it has.

mod answers;
mod cache;
mod contents;
mod dictionary;
mod dumps;
mod includes;
mod methods;
mod navigation;
mod progress;
mod search;
mod source;

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub use cache::{SourceVersion, Sources};
pub use contents::Contents;
pub use dictionary::{Description, FieldInfo};
pub use dumps::{DumpMark, RecentDumps};
pub use navigation::{Location, Locations, Mention, Subject};
pub use progress::Progress;
pub use search::MethodName;
pub use source::Source;

use super::{Engine, Error, Kind, SourceUri};
use crate::adt::{checkup, repository};

#[derive(Default)]
pub struct Repository {
    cache: cache::Cache,
    answers: answers::Answers,
    /// The objects that have been found by name.
    names: Mutex<HashMap<String, SourceUri>>,
    includes: includes::Includes,
    resources: OnceCell<repository::Features>,
}

impl Engine {
    /// Whether discovery lists the resource. `None` if it cannot be read; that is not remembered.
    pub(super) async fn has_resource(&self, path: &str) -> Option<bool> {
        let discover = || self.core.control.call(repository::discover());
        Some(self.core.repository.resources.get_or_try_init(discover).await.ok()?.has(path))
    }

    /// Puts the real cause in place of a "not found", if the system lacks the whole resource.
    pub(super) async fn name_missing(&self, resource: checkup::Feature, error: Error) -> Error {
        if error.kind == Kind::NotFound && self.has_resource(resource.path).await == Some(false) {
            return Error::new(Kind::NotFound, format!("This system has no {}: {}.", resource.name, resource.without));
        }
        error
    }
}
