//! The objects of a package, and the sources of an object.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;

use super::search::MAX_NAME_CHARACTERS;
use crate::adt::repository::Object;
use crate::adt::{ObjectKind, SourceUri, repository};
use crate::error::{Error, Kind, Result, typed};
use crate::repository::{Repository, Source};

const MAX_OBJECTS: usize = 1_000;
const MAX_PACKAGES: usize = 100;

/// The objects that have source, in a package and in those below it.
pub struct Contents {
    pub objects: IndexSet<SourceUri>,
    /// Whether there are more than these.
    pub is_cut: bool,
}

impl Repository<'_> {
    /// What is directly in a package.
    pub async fn package(self, name: &str) -> Result<Vec<Object>> {
        let name = typed("package name", name, MAX_NAME_CHARACTERS)?.to_uppercase();
        let members = self.members("DEVC/K", &name).await?;
        if members.is_empty() && !self.objects_named(&name).await?.iter().any(Object::is_package) {
            let message = format!("There is no package {name} on this system. Check the name.");
            return Err(Error::new(Kind::NotFound, message));
        }
        Ok(members)
    }

    pub async fn contents_below(self, package: &str) -> Result<Contents> {
        let mut members = VecDeque::from(self.package(package).await?);
        let mut packages = IndexSet::from([package.trim().to_uppercase()]);
        let mut objects = IndexSet::new();

        while let Some(member) = members.pop_front() {
            if objects.len() == MAX_OBJECTS || packages.len() > MAX_PACKAGES {
                return Ok(Contents { objects, is_cut: true });
            }
            if !member.is_package() {
                objects.extend(member.source());
            } else if packages.insert(member.name.clone()) {
                members.extend(self.look_up(repository::members(&member.kind, &member.name)).await?);
            }
        }
        Ok(Contents { objects, is_cut: false })
    }

    /// An object's own source, and its includes and function modules. It sends one request at a time, so that the
    /// caller's limit holds.
    pub async fn sources_of(self, object: &SourceUri) -> Result<Vec<Arc<Source>>> {
        let mut uris = IndexSet::from([object.clone()]);
        let parent_type = match object.kind() {
            ObjectKind::Program => Some("PROG/P"),
            ObjectKind::FunctionGroup => Some("FUGR/F"),
            _ => None,
        };
        match parent_type {
            Some(kind) => {
                let members = self.look_up(repository::members(kind, object.name())).await?;
                let sources = members.iter().filter_map(Object::source);
                uris.extend(sources.filter(|uri| matches!(uri.kind(), ObjectKind::Include | ObjectKind::Function)));
            }
            None => uris.extend(self.siblings(object).await?),
        }

        let mut sources = Vec::new();
        for uri in &uris {
            match self.source(uri).await {
                // A function group need not have a text of its own.
                Err(error) if error.is_refusal() && uri.kind() == ObjectKind::FunctionGroup => {}
                source => sources.push(source?),
            }
        }
        Ok(sources)
    }
}
