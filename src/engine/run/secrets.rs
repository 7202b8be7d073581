//! Reading the secrets that a stop's code names, so that their copies are recognised.
//!
//! A secret is hidden in other values only once it has been read. In a method that is given `|Key { lv_api_key }|`,
//! nothing else would read it. The answers are not kept: the secrets in them are noted where traffic is captured.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use tokio::sync::OwnedRwLockReadGuard;

use super::{Frame, RunSession, Stop};
use crate::abap::path::Path;
use crate::engine::values::{Operands, Wanted};
use crate::engine::{Engine, Progress, Source, SourceUri, Values};
use crate::secrets::names_a_secret;

/// Code that splits text into tokens has more such names than a step should carry.
const MAX_NAMES_OF_A_STEP: usize = 32;

/// For each source of a run, the paths with a secret's name, each with its line.
#[derive(Default)]
pub struct SecretNames(HashMap<SourceUri, Vec<(u32, Path)>>);

impl SecretNames {
    fn learn(&mut self, source: &Source) {
        self.0.entry(source.uri.clone()).or_insert_with(|| secret_paths(source));
    }

    /// Those in the frame's procedure. Outside a procedure, those of the whole source.
    fn of_frame(&self, frame: &Frame, source: &Source) -> IndexSet<&Path> {
        let lines = source.procedure_at(frame.line).map_or(0..=u32::MAX, |own| own.first_line..=own.last_line);
        let named = self.0.get(&source.uri).into_iter().flatten();
        named.filter(|(line, _)| lines.contains(line)).map(|(_, path)| path).collect()
    }

    /// A step reads the variables in view in any case, and not what lies behind a reference or in another class.
    pub fn out_of_view(&self, frame: &Frame) -> Operands {
        let named = frame.source.as_ref().and_then(|uri| self.0.get(uri)).into_iter().flatten();
        let paths: IndexSet<&Path> = named.map(|(_, path)| path).filter(|path| !path.is_root()).collect();
        Operands::named(paths.into_iter().take(MAX_NAMES_OF_A_STEP))
    }
}

fn secret_paths(source: &Source) -> Vec<(u32, Path)> {
    let mut found = Vec::new();
    for line in (1..=source.line_count()).filter(|line| names_a_secret(source.line(*line))) {
        for statement in source.statements_in(line..=line) {
            let variables = statement.flow().variables().filter(|path| names_a_secret(path) && path.can_be_asked_for());
            found.extend(variables.map(|path| (statement.first_line(), path.clone())));
        }
    }
    found
}

impl Engine {
    /// Returns once the secrets of the stops that are shown have been read. Whatever leaves waits for that.
    pub async fn await_secrets(&self) {
        drop(self.core.sessions.reading_secrets.write().await);
    }
}

impl RunSession {
    /// Keeps values from leaving. Take it before a stop is shown, and hold it until `read_secrets` has returned.
    pub(super) async fn hold_back_values(&self) -> OwnedRwLockReadGuard<()> {
        self.engine.core.sessions.reading_secrets.clone().read_owned().await
    }

    /// After a single step only the top frame is new: the run has stood in its callers before.
    pub(super) async fn read_secrets(&mut self, stop: &Stop) {
        let count = if stop.is_single_step { 1 } else { stop.frames.len() };
        let frames = stop.frames[..count].iter().enumerate().filter(|(_, frame)| !frame.is_system);
        let frames: Vec<_> = frames.filter_map(|(index, frame)| Some((index, frame, frame.source.as_ref()?))).collect();

        let engine = self.engine.clone();
        let jobs = frames.iter().map(|(.., uri)| source_for_names(&engine, uri)).collect();
        let sources = Progress::default().run(jobs).await;
        for ((index, frame, _), source) in frames.iter().zip(sources) {
            let Some(source) = source else { continue };
            self.secret_names.learn(&source);

            let known = stop.values.get(index).cloned().unwrap_or_default();
            let mut unread = self.secret_names.of_frame(frame, &source);
            unread.retain(|path| known.find(path).is_none() && known.operand(path).is_none());
            if !unread.is_empty() && !self.is_over() {
                let wanted = Wanted { operands: Operands::named(unread), ..Wanted::default() };
                // A frame that SAP does not let us read has no secret that could be learnt.
                drop(self.fetch(*index, wanted, &mut Values::default()).await);
            }
        }
    }
}

/// A text that is at hand saves a request.
async fn source_for_names(engine: &Engine, uri: &SourceUri) -> Option<Arc<Source>> {
    match engine.repository().cached_source(uri) {
        Some(source) => Some(source),
        None => engine.repository().source(uri).await.ok(),
    }
}
