//! Saving a run.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use time::UtcDateTime;

use super::Recording;
use super::file::{Entry, FORMAT, Header, NOT_SAVED, SavedStop, VERSION};
use crate::clock;
use crate::config::{Level, write_private};
use crate::engine::table::SeenTable;
use crate::engine::{Change, Engine, Error, Kind, Reason, Result, RunId, Shape, Stop, Variable};

/// The numbers given so far to the entries of one kind, by their addresses: what stops share in memory they share in the file.
#[derive(Default)]
struct Numbers(HashMap<(usize, usize), usize>);

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    with_values: bool,
    frames: Numbers,
    layouts: Numbers,
    variables: Numbers,
}

fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

fn write_line(bytes: &mut Vec<u8>, entry: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, entry).expect("an entry is plain data, and memory takes any write");
    bytes.push(b'\n');
}

impl Numbers {
    /// Writes the entry if it is new.
    fn of(&mut self, key: (usize, usize), bytes: &mut Vec<u8>, entry: impl FnOnce() -> Entry) -> usize {
        let next = self.0.len();
        let number = *self.0.entry(key).or_insert(next);
        if number == next {
            write_line(bytes, &entry());
        }
        number
    }
}

impl Writer {
    fn stop(&mut self, stop: &Stop, tables: Vec<Arc<SeenTable>>) {
        let bytes = &mut self.bytes;
        let mut frames = Vec::new();
        for frame in &stop.frames {
            frames.push(self.frames.of((address(frame), 0), bytes, || Entry::Frame(frame.clone())));
        }
        let mut values = BTreeMap::new();
        for (frame, own) in &stop.values {
            let layout = own.layout();
            let key = (address(&layout.children), address(&layout.named));
            let layout =
                self.layouts.of(key, bytes, || Entry::Layout { children: layout.children, named: layout.named });
            let mut variables = Vec::new();
            for variable in own.variables() {
                let entry = || {
                    Entry::Variable(if self.with_values { variable.clone() } else { without_value(variable).into() })
                };
                variables.push(self.variables.of((address(variable), 0), bytes, entry));
            }
            values.insert(*frame, (layout, variables));
        }
        let mut saved = SavedStop {
            id: stop.id,
            reason: stop.reason.clone(),
            is_single_step: stop.is_single_step,
            is_step_into: stop.is_step_into,
            frames,
            values,
            compared_with: stop.compared_with,
            changed: stop.changed.clone(),
            changed_at: stop.changed_at,
            raised_at: stop.raised_at.clone(),
            revision: stop.revision,
            tables,
        };
        if !self.with_values {
            blank(&mut saved);
        }
        write_line(bytes, &Entry::Stop(saved));
    }
}

fn blank(stop: &mut SavedStop) {
    let without_values =
        |change: &Change| Change { name: change.name.clone(), old: NOT_SAVED.into(), value: NOT_SAVED.into() };
    stop.changed = stop.changed.iter().map(without_values).collect();
    stop.tables.clear();
    match &mut stop.reason {
        Reason::Watchpoint(change) => *change = without_values(change),
        Reason::BrokenCondition(condition) => *condition = NOT_SAVED.into(),
        _ => {}
    }
}

fn without_value(variable: &Variable) -> Variable {
    let has_parts = matches!(variable.shape, Shape::Structure | Shape::Object);
    let shape = if has_parts { variable.shape } else { Shape::Unknown };
    Variable {
        value: NOT_SAVED.into(),
        hex: String::new(),
        rows: 0,
        length: 0,
        is_cut: false,
        shape,
        ..variable.clone()
    }
}

impl Engine {
    /// Gives the number of stops.
    pub async fn save_run(&self, run: Option<RunId>, path: &Path, with_values: bool) -> Result<usize> {
        let mut recording = self.recording(run, Recording::clone)?;
        if with_values {
            self.permit_change(format!("save the run, with its business data, to {}", path.display())).await?;
        } else {
            self.require_level(Level::Drive, "save a run")?;
        }
        for (uri, kept) in recording.sources.iter_mut().filter(|(_, kept)| kept.is_none()) {
            match self.source(uri).await {
                Ok(source) => *kept = Some(source),
                Err(error) => self.warn(format!("The recording lacks the source of {}. {error}", uri.title())),
            }
        }
        let count = recording.stops.len();
        let (engine, file) = (self.clone(), path.to_owned());
        let written =
            tokio::task::spawn_blocking(move || write_private(&file, &engine.file_of(&recording, with_values)));
        let written = written.await.map_err(|_| Error::closing())?;
        written.map_err(|error| Error::new(Kind::Refused, format!("{error:#}. Choose another file.")))?;
        self.did(format!("saved {count} stops to {}", path.display()));
        Ok(count)
    }

    fn file_of(&self, recording: &Recording, with_values: bool) -> Vec<u8> {
        let state = self.snapshot();
        let mut writer = Writer { with_values, ..Writer::default() };
        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
            system: state.system.name,
            client: state.system.client,
            user: state.system.user,
            title: recording.title.clone(),
            saved: clock::utc(UtcDateTime::now(), clock::RFC_3339_MILLISECONDS),
            has_values: with_values,
            forgotten: recording.forgotten,
        };
        write_line(&mut writer.bytes, &header);
        for source in recording.sources.values().flatten() {
            write_line(&mut writer.bytes, &Entry::Source { uri: source.uri.clone(), text: source.text.clone() });
        }
        for stop in &recording.stops {
            writer.stop(stop, recording.tables_at(stop));
        }
        for line in state.log.iter().filter(|line| with_values && line.run == recording.run) {
            write_line(&mut writer.bytes, &Entry::Log(line.clone()));
        }
        let has_output = with_values && self.is_latest_run(recording.run);
        write_line(
            &mut writer.bytes,
            &Entry::End { output: if has_output { state.launch.output().cloned() } else { None } },
        );
        writer.bytes
    }
}
