//! Fetching the sources that a recording lacks: those that its stops are in, and those that declare their methods.

use std::collections::HashSet;

use super::code::has_signature;
use crate::abap::names::interface_of;
use crate::engine::{Engine, ObjectKind, Progress, Recording, RunId, Source, SourceUri};

/// Each round may reveal one more superclass.
const MAX_ROUNDS: usize = 4;

/// A method that a stop is in, and whose parameters no source of the recording declares.
struct Undeclared {
    source: SourceUri,
    /// The interface, or else the superclasses that the recording's sources name.
    holders: Vec<String>,
}

impl Recording {
    fn undeclared(&self) -> Vec<Undeclared> {
        let all: Vec<&Source> = self.sources.values().flatten().map(|source| &**source).collect();
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for top in self.stops.iter().map(|stop| stop.top()).filter(|top| !top.is_system) {
            let Some(uri) = top.source.as_ref().filter(|uri| seen.insert((*uri, &top.procedure))) else { continue };
            let Some(source) = self.source(uri).filter(|source| !has_signature(source, &all, top.line)) else {
                continue;
            };
            let holders = match interface_of(&top.procedure) {
                // Its caller is SAP's, so there is no argument to follow.
                Some("IF_OO_ADT_CLASSRUN") => continue,
                Some(interface) => vec![interface.to_owned()],
                None => all.iter().flat_map(|source| superclasses(source)).collect(),
            };
            found.push(Undeclared { source: source.uri.clone(), holders });
        }
        found
    }
}

fn superclasses(source: &Source) -> Vec<String> {
    let heads = source.blocks.iter().map(|block| source.statement(block.head));
    heads.filter_map(|head| Some(head.superclass()?.text.to_uppercase())).collect()
}

impl Engine {
    /// What cannot be fetched stays a gap, and the origin says so.
    pub(super) async fn complete_sources(&self, run: RunId) {
        // A class's other includes declare its local classes. Those at hand cost nothing.
        let own =
            self.recording(Some(run), |kept| kept.sources.keys().cloned().collect::<Vec<_>>()).unwrap_or_default();
        let includes =
            own.iter().flat_map(|uri| SourceUri::INCLUDES.into_iter().filter_map(|name| uri.with_include(name)));
        let epoch = self.read(|state| state.sources.epoch());
        self.want_sources(run, includes.filter(|uri| self.source_of_epoch(uri, epoch).is_some()).collect());
        self.fetch_missing_sources(run).await;
        let mut tried = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            // Once sources may have been edited, those on the system say nothing sure of this run.
            let epoch = Some(self.read(|state| state.sources.epoch()));
            let Ok(recording) = self.recording(Some(run), Recording::clone) else { return };
            if recording.source_epoch != epoch {
                return;
            }
            let Ok(undeclared) = tokio::task::spawn_blocking(move || recording.undeclared()).await else { return };
            let mut wanted = Vec::new();
            for Undeclared { source, holders } in undeclared {
                if source.kind() == ObjectKind::Class {
                    wanted.extend(["main", "definitions"].iter().filter_map(|include| source.with_include(include)));
                }
                for holder in holders.into_iter().filter(|holder| tried.insert(holder.clone())) {
                    wanted.extend(self.resolve(&holder, None).await);
                }
            }
            wanted.retain(|uri| tried.insert(uri.to_string()));
            if wanted.is_empty() {
                return;
            }
            self.want_sources(run, wanted);
            self.fetch_missing_sources(run).await;
        }
    }

    /// Fetches the sources that a recording of the present epoch lacks. Fetching one gives it to the recording.
    pub(in crate::engine) async fn fetch_missing_sources(&self, run: RunId) {
        let missing = self.recording(Some(run), |recording| {
            let missing = recording.sources.iter().filter(|(_, kept)| kept.is_none());
            (recording.source_epoch, missing.map(|(uri, _)| uri.clone()).collect::<Vec<_>>())
        });
        if let Ok((Some(epoch), missing)) = missing
            && epoch == self.read(|state| state.sources.epoch())
        {
            Progress::default().run(missing.iter().map(|uri| self.source(uri)).collect()).await;
        }
    }
}
