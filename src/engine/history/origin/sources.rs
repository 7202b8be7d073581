//! Fetching the sources that a recording lacks: those that its stops are in, and those that declare their methods.

use std::collections::HashSet;

use crate::engine::{Engine, ObjectKind, Progress, Recording, RunId, SourceUri};
use crate::explain::{MissingSignature, missing_signatures};

/// Each round may reveal one more superclass.
const MAX_ROUNDS: usize = 4;

impl Engine {
    /// What cannot be fetched stays a gap, and the origin says so.
    pub(in crate::engine) async fn complete_sources(&self, run: RunId) {
        self.want_sources(run, self.cached_includes(run));
        self.fetch_missing_sources(run).await;

        let mut tried = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            let wanted = self.sources_with_signatures(run, &mut tried).await;
            if wanted.is_empty() {
                return;
            }
            self.want_sources(run, wanted);
            self.fetch_missing_sources(run).await;
        }
    }

    /// A class's other includes declare its local classes. Those that are at hand cost nothing.
    fn cached_includes(&self, run: RunId) -> Vec<SourceUri> {
        let own = self.recording(Some(run), |kept| Vec::from_iter(kept.sources.keys().cloned())).unwrap_or_default();
        let epoch = self.read(|state| state.sources.epoch());

        let includes =
            own.iter().flat_map(|uri| SourceUri::INCLUDES.into_iter().filter_map(|name| uri.with_include(name)));
        includes.filter(|uri| self.repository().source_of_epoch(uri, epoch).is_some()).collect()
    }

    /// The sources that may declare the methods which the run was in. `tried` holds the names and URIs of earlier rounds.
    async fn sources_with_signatures(&self, run: RunId, tried: &mut HashSet<String>) -> Vec<SourceUri> {
        let Ok(recording) = self.recording(Some(run), Recording::clone) else { return Vec::new() };
        // Once sources may have been edited, those on the system say nothing sure of this run.
        if recording.source_epoch != Some(self.read(|state| state.sources.epoch())) {
            return Vec::new();
        }
        let missing = tokio::task::spawn_blocking(move || missing_signatures(&recording)).await.unwrap_or_default();

        let mut wanted = Vec::new();
        for MissingSignature { source, holders } in missing {
            if source.kind() == ObjectKind::Class {
                wanted.extend(["main", "definitions"].iter().filter_map(|include| source.with_include(include)));
            }
            for holder in holders.into_iter().filter(|holder| tried.insert(holder.clone())) {
                wanted.extend(self.repository().resolve(&holder, None).await);
            }
        }
        wanted.retain(|uri| tried.insert(uri.to_string()));
        wanted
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
            Progress::default().run(missing.iter().map(|uri| self.repository().source(uri)).collect()).await;
        }
    }
}
