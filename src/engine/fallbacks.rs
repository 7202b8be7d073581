//! The calls that no recording proves, and what happens on a system that refuses one or answers it oddly.

use std::collections::HashMap;
use std::fmt::Display;

use parking_lot::Mutex;

use super::Engine;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature {
    Batches,
    LongBatches,
    FrameResource,
    RunBreakpoints,
    TablePages,
    UncutValues,
    WaitingRuns,
    Detach,
    PostMortem,
    DumpFeed,
}

impl Feature {
    /// What the system lacks, and what is done in its place.
    pub fn fallback(self) -> &'static str {
        match self {
            Self::Batches => "This system takes no batches, so each step is several requests",
            Self::LongBatches => "This system takes no batch of several steps, so a trace sends one step at a time",
            Self::FrameResource => "This system has no resource for frames, so setStackPosition switches them",
            Self::RunBreakpoints => {
                "This system takes no breakpoints for a held run, so changes apply from the next run on"
            }
            Self::TablePages => "This system gives no table pages, so rows are read by their ids, which is slower",
            Self::UncutValues => "This system gives no uncut values, so long ones end in …",
            Self::WaitingRuns => {
                "This system does not list waiting runs, so one that stopped while the listener was away goes on uncaught"
            }
            Self::Detach => "This system cannot detach, so a run is released by continuing it with no breakpoints",
            Self::PostMortem => "This system does not let a dumped run be looked at, so only its dump is shown",
            Self::DumpFeed => "This system does not list dumps",
        }
    }
}

struct Lack {
    cause: String,
    /// Whether trying the feature again could cost a step or a run.
    is_avoided: bool,
}

/// What this system has turned out to lack.
#[derive(Default)]
pub struct MissingFeatures(Mutex<HashMap<Feature, Lack>>);

impl Engine {
    /// Tells the user, the first time.
    pub(super) fn note_lack(&self, feature: Feature, cause: impl Display) {
        let mut lacks = self.core.missing_features.0.lock();
        if lacks.contains_key(&feature) {
            return;
        }
        lacks.insert(feature, Lack { cause: cause.to_string(), is_avoided: false });
        drop(lacks);
        tracing::warn!("{}", feature.fallback());
        self.warn(format!("{}. {cause}", feature.fallback()));
    }

    /// As `note_lack`, and the feature is not tried again.
    pub(super) fn avoid(&self, feature: Feature, cause: impl Display) {
        self.note_lack(feature, &cause);
        self.avoid_quietly(feature, cause);
    }

    /// For a feature that the user has not asked for.
    pub(super) fn avoid_quietly(&self, feature: Feature, cause: impl Display) {
        tracing::info!(?feature, "not tried again");
        self.core.missing_features.0.lock().insert(feature, Lack { cause: cause.to_string(), is_avoided: true });
    }

    pub(super) fn avoids(&self, feature: Feature) -> bool {
        self.core.missing_features.0.lock().get(&feature).is_some_and(|lack| lack.is_avoided)
    }

    /// How the feature has failed, if it has.
    pub(super) fn cause_of_lack(&self, feature: Feature) -> Option<String> {
        self.core.missing_features.0.lock().get(&feature).map(|lack| lack.cause.clone())
    }
}
