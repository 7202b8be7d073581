//! From a name to places in the source. What the open object can tell is answered here, and the rest is asked of SAP,
//! on the control lane.

mod definition;
mod entries;
mod grep;
mod implementations;
mod location;
mod mention;
mod odata;
mod usages;

use std::sync::Arc;

use futures_util::future::try_join_all;

pub use location::{Location, Locations};
pub use mention::Mention;

use super::Source;
use crate::abap::scope::Scope;
use crate::adt::{ObjectKind, SourceUri, repository};
use crate::error::Result;
use crate::repository::Repository;

/// What a look-up is about.
#[derive(Clone)]
pub enum Subject {
    Mention(Mention),
    /// Anything that `Repository::locate` takes, and the source in which local classes are looked for.
    Named(String, Option<SourceUri>),
}

impl std::fmt::Display for Subject {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Mention(mention) => out.write_str(&mention.text().to_uppercase()),
            Self::Named(name, _) => out.write_str(&name.trim().to_uppercase()),
        }
    }
}

/// A declaration's unit is the index of its source.
pub(super) fn scope(sources: &[Arc<Source>]) -> Scope<'_> {
    Scope { units: sources.iter().map(|source| source.model()).collect() }
}

impl Repository<'_> {
    /// The other includes of a class, and nothing for any other object.
    pub(super) async fn siblings(self, uri: &SourceUri) -> Result<Vec<SourceUri>> {
        if uri.kind() != ObjectKind::Class {
            return Ok(Vec::new());
        }
        let mut includes = self.look_up(repository::metadata(uri)).await?.includes;
        includes.retain(|include| include != uri);
        Ok(includes)
    }

    /// The source, and after it the others of its object.
    pub async fn whole_object(self, source: &Arc<Source>) -> Result<Vec<Arc<Source>>> {
        let siblings = self.siblings(&source.uri).await?;
        let mut sources = try_join_all(siblings.iter().map(|uri| self.source(uri))).await?;
        sources.insert(0, source.clone());
        Ok(sources)
    }
}
