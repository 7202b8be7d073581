//! Finding objects, and a cache of their active source.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::error::typed;
use super::{Engine, Error, Frame, Kind, Object, ObjectKind, Place, Result, SourceUri};
use crate::abap::outline::{Procedure, outline};
use crate::abap::token::{self, tokenize};
use crate::adt::Position;
use crate::adt::repository::{self, Metadata, Method};

const MAX_CACHED_SOURCES: usize = 200;
const MAX_NAME_CHARACTERS: usize = 300;

#[derive(Debug)]
pub struct Source {
    pub uri: SourceUri,
    pub text: String,
    pub procedures: Vec<Procedure>,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(uri: SourceUri, text: String) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1).filter(|start| *start < text.len());
        Self { uri, procedures: outline(&text), line_starts: std::iter::once(0).chain(after_breaks).collect(), text }
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Counts from 1. Empty past either end.
    pub fn line(&self, number: u32) -> &str {
        let start = number.checked_sub(1).and_then(|index| self.line_starts.get(index as usize));
        start.and_then(|start| self.text[*start..].lines().next()).unwrap_or_default()
    }

    /// The lines of the statement that `line` is part of, judged by where lines end in a period.
    pub fn statement_at(&self, line: u32) -> std::ops::RangeInclusive<u32> {
        const MAX_LINES: usize = 10;
        let ends = |number: &u32| {
            let last = tokenize(self.line(*number)).into_iter().rfind(|token| token.kind != token::Kind::Comment);
            last.is_none_or(|token| token.text == ".")
        };
        let first = (1..line).rev().take(MAX_LINES).take_while(|number| !ends(number)).last().unwrap_or(line);
        first..=(line..).take(MAX_LINES).find(ends).unwrap_or(line)
    }

    pub fn procedure_at(&self, line: u32) -> Option<&Procedure> {
        let next = self.procedures.partition_point(|procedure| procedure.last_line < line);
        self.procedures.get(next).filter(|procedure| procedure.first_line <= line)
    }

    /// An interface's method is found by its own name too.
    pub fn procedure(&self, class: Option<&str>, name: &str) -> Option<&Procedure> {
        let mut candidates = self.procedures.iter().filter(|known| class.is_none() || known.class.as_deref() == class);
        let exact = candidates.clone().find(|known| known.name == name);
        exact.or_else(|| candidates.find(|known| known.name.rsplit('~').next() == Some(name)))
    }

    pub fn line_of(&self, position: &Position) -> Option<u32> {
        match position {
            Position::Line(line) => Some(*line),
            Position::InMethod { class, method, line } => self
                .procedure(class.as_deref(), method)
                .map(|found| found.first_line.saturating_add(line.saturating_sub(1))),
        }
    }
}

/// The cell holds the source for one epoch, and lets callers share one request.
type Slot = (u64, Arc<OnceCell<Arc<Source>>>);

#[derive(Default)]
pub struct Cache {
    sources: Mutex<IndexMap<SourceUri, Slot>>,
    names: Mutex<HashMap<String, SourceUri>>,
}

impl Engine {
    pub async fn source(&self, uri: &SourceUri) -> Result<Arc<Source>> {
        let (epoch, is_replay) = self.read(|state| (state.source_epoch, state.is_replay));
        if let Some(recorded) =
            is_replay.then(|| self.recording(None, |recording| recording.source(uri)).ok()).flatten().flatten()
        {
            return Ok(recorded);
        }
        let cell = {
            let mut sources = self.core.sources.sources.lock();
            let (_, cell) = sources.shift_remove(uri).filter(|(cached, _)| *cached == epoch).unwrap_or_default();
            sources.insert(uri.clone(), (epoch, cell.clone()));
            if sources.len() > MAX_CACHED_SOURCES {
                sources.shift_remove_index(0);
            }
            cell
        };
        let fetch = || async {
            let text = self.fetch_source(uri).await.map_err(|error| match Error::from(error) {
                Error { kind: Kind::NotFound, .. } => Error::new(
                    Kind::NotFound,
                    format!("{} has no active source on this system. Check the name.", uri.title()),
                ),
                other => other,
            })?;
            let uri = uri.clone();
            tokio::task::spawn_blocking(|| Source::new(uri, text).into()).await.map_err(|_| Error::closing())
        };
        cell.get_or_try_init(fetch).await.cloned().inspect(|source| self.record_source(source, epoch))
    }

    /// As it was at a stop, if it was kept with that.
    pub async fn source_at(&self, stop: Option<super::StopId>, uri: &SourceUri) -> Result<Arc<Source>> {
        let run = stop.and_then(|stop| self.past(stop).ok()).map(|past| past.run);
        match run.and_then(|run| self.recording(Some(run), |recording| recording.source(uri)).ok()?) {
            Some(kept) => Ok(kept),
            None => self.source(uri).await,
        }
    }

    /// Whatever is at hand, without a request.
    pub fn cached_source(&self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.core.sources.sources.lock().get(uri)?.1.get().cloned()
    }

    /// Like `cached_source`, but never one from before it was last edited.
    pub(super) fn source_of_epoch(&self, uri: &SourceUri, epoch: u64) -> Option<Arc<Source>> {
        self.core.sources.sources.lock().get(uri).filter(|(cached, _)| *cached == epoch)?.1.get().cloned()
    }

    /// Sources are fetched again when they are next needed.
    pub fn forget_sources(&self) {
        self.change(|state| state.source_epoch += 1);
    }

    /// A text with no `*` finds the names that start with it.
    pub async fn search(&self, text: &str, kind: Option<&str>, max: usize) -> Result<Vec<Object>> {
        let text = typed("search text", text, MAX_NAME_CHARACTERS)?.to_uppercase();
        let pattern = if text.contains('*') { text } else { format!("{text}*") };
        let kind = kind.map(|kind| kind.trim().to_uppercase());
        let kind = kind.as_deref().filter(|kind| !kind.is_empty()).map(|kind| match kind {
            "CLASS" => "CLAS",
            "INTERFACE" => "INTF",
            "PROGRAM" | "REPORT" => "PROG",
            "FUNCTION" | "FUNC" => "FUGR/FF",
            "PACKAGE" => "DEVC",
            kind => kind,
        });
        Ok(self.core.control.call(repository::search(&pattern, kind, max)).await?)
    }

    /// `object` is a name in any letter case, or an ADT URI.
    pub async fn resolve(&self, object: &str, include: Option<&str>) -> Result<SourceUri> {
        let name = typed("object name", object, MAX_NAME_CHARACTERS)?.to_uppercase();
        let known = SourceUri::parse(&name).or_else(|| self.core.sources.names.lock().get(&name).cloned());
        let recorded = |recording: &super::Recording| {
            recording.sources.keys().find(|uri| uri.name() == name)?.with_include("main")
        };
        let known = known.or_else(|| self.recording(None, recorded).ok().flatten());
        let source = match known {
            Some(source) => source,
            None => self.find_by_name(name).await?,
        };
        let Some(include) = include.filter(|include| !include.trim().is_empty()) else { return Ok(source) };
        source.with_include(include).ok_or_else(|| {
            let known = if source.kind() == ObjectKind::Class { SourceUri::INCLUDES.join(", ") } else { "main".into() };
            Error::invalid(format!("{} has no include `{include}`. Choose from: {known}.", source.name()))
        })
    }

    /// Names repeat across types, and only some types have source.
    async fn find_by_name(&self, name: String) -> Result<SourceUri> {
        if name.starts_with("/SAP/BC/") {
            return Err(Error::invalid(
                "That URI is not one of a source. Add /source/main, or give the object's name.",
            ));
        }
        let found = self.core.control.call(repository::search(&name, None, 50)).await?;
        let exact = found.iter().filter(|object| object.name.eq_ignore_ascii_case(&name));
        if let Some(source) = exact.clone().filter_map(Object::source).min_by_key(|source| source.kind() as u8) {
            self.core.sources.names.lock().insert(name, source.clone());
            return Ok(source);
        }
        if let Some(object) = exact.into_iter().next() {
            return Err(Error::new(
                Kind::NotFound,
                format!("{name} is of type {}, which has no ABAP source.", object.kind),
            ));
        }
        let start: String = name.chars().take(name.chars().count() * 2 / 3 + 1).collect();
        let similar = self.search(&start, None, 20).await.unwrap_or_default();
        let similar: Vec<_> = similar
            .iter()
            .filter(|object| object.source().is_some())
            .take(3)
            .map(|object| object.name.as_str())
            .collect();
        let advice = if similar.is_empty() {
            "Check the name, or search with *.".into()
        } else {
            format!("Did you mean {}?", similar.join(" or "))
        };
        Err(Error::new(Kind::NotFound, format!("There is no object {name} on this system. {advice}")))
    }

    pub async fn members(&self, kind: &str, name: &str) -> Result<Vec<Object>> {
        Ok(self.core.control.call(repository::members(kind, name)).await?)
    }

    pub async fn metadata(&self, source: &SourceUri) -> Result<Metadata> {
        Ok(self.core.control.call(repository::metadata(source)).await?)
    }

    pub async fn methods(&self, class: &SourceUri) -> Result<Vec<Method>> {
        Ok(self.core.control.call(repository::methods(class)).await?)
    }

    /// The frame with its line worked out, if it can be.
    pub async fn located(&self, frame: &Frame) -> Frame {
        let Some(source) = frame.source.clone() else { return frame.clone() };
        let line = self.line_of(&Place { source, position: frame.unresolved.clone() }).await;
        line.map_or(frame.clone(), |line| Frame { line, unresolved: None, technical: None, ..frame.clone() })
    }

    pub async fn line_of(&self, place: &Place) -> Option<u32> {
        match place.position.as_ref()? {
            Position::Line(line) => Some(*line),
            position => self.source(&place.source).await.ok()?.line_of(position),
        }
    }
}
