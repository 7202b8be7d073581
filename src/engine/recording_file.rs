//! A run as a file: one JSON object a line, each whole by itself. docs/history.md describes the format.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::history::LogLine;
use super::values::{Children, Named};
use super::{
    Change, Ending, Engine, Error, Frame, Kind, Reason, Recording, Result, RunId, Shape, Source, SourceUri, Stop,
    StopId, Values, Variable,
};
use crate::config::write_private;

const FORMAT: &str = "abapdbg-recording";
const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 256 << 20;
pub const NOT_SAVED: &str = "(not saved)";

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Header {
    format: String,
    version: u32,
    pub system: String,
    pub client: String,
    pub user: String,
    title: String,
    saved: String,
    has_values: bool,
    forgotten: usize,
}

/// Frames, variables and layouts are written once, and then named by their number, counted from 0 for each kind.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Source { uri: SourceUri, text: String },
    Frame(Arc<Frame>),
    Variable(Arc<Variable>),
    Layout { children: Arc<Children>, named: Arc<Named> },
    Stop(SavedStop),
    Log(Arc<LogLine>),
    End { output: Option<Arc<str>> },
}

#[derive(Serialize, Deserialize)]
struct SavedStop {
    id: StopId,
    reason: Reason,
    is_single_step: bool,
    frames: Vec<usize>,
    /// By the index of the frame: its layout, and its variables.
    values: BTreeMap<usize, (usize, Vec<usize>)>,
    compared_with: Option<StopId>,
    changed: Vec<Change>,
    changed_at: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raised_at: Option<(SourceUri, u32)>,
    revision: u32,
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// For each kind, the numbers given so far, by address: what stops share in memory they share in the file.
    numbers: [HashMap<(usize, usize), usize>; 3],
}

fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

impl Writer {
    fn write(&mut self, entry: &impl Serialize) {
        serde_json::to_writer(&mut self.bytes, entry).expect("an entry is plain data, and memory takes any write");
        self.bytes.push(b'\n');
    }

    fn number(&mut self, kind: usize, key: (usize, usize), entry: impl FnOnce() -> Entry) -> usize {
        let next = self.numbers[kind].len();
        let number = *self.numbers[kind].entry(key).or_insert(next);
        if number == next {
            self.write(&entry());
        }
        number
    }

    fn stop(&mut self, stop: &Stop, with_values: bool) {
        let frames = stop
            .frames
            .iter()
            .map(|frame| self.number(0, (address(frame), 0), || Entry::Frame(frame.clone())))
            .collect();
        let mut values = BTreeMap::new();
        for (frame, Values { variables, children, named }) in
            stop.values.iter().map(|(frame, values)| (*frame, &**values))
        {
            let layout = self.number(1, (address(children), address(named)), || Entry::Layout {
                children: children.clone(),
                named: named.clone(),
            });
            let entry = |variable: &Arc<Variable>| {
                Entry::Variable(if with_values { variable.clone() } else { without_value(variable).into() })
            };
            values.insert(
                frame,
                (
                    layout,
                    variables
                        .values()
                        .map(|variable| self.number(2, (address(variable), 0), || entry(variable)))
                        .collect(),
                ),
            );
        }
        let blank =
            |change: &Change| Change { name: change.name.clone(), old: NOT_SAVED.into(), value: NOT_SAVED.into() };
        let reason = match &stop.reason {
            Reason::Watchpoint(change) if !with_values => Reason::Watchpoint(blank(change)),
            Reason::BrokenCondition(_) if !with_values => Reason::BrokenCondition(NOT_SAVED.into()),
            reason => reason.clone(),
        };
        let changed = if with_values { stop.changed.clone() } else { stop.changed.iter().map(blank).collect() };
        let Stop { id, is_single_step, compared_with, changed_at, revision, .. } = *stop;
        self.write(&Entry::Stop(SavedStop {
            id,
            reason,
            is_single_step,
            frames,
            values,
            compared_with,
            changed,
            changed_at,
            raised_at: stop.raised_at.clone(),
            revision,
        }));
    }
}

fn without_value(variable: &Variable) -> Variable {
    let shape =
        if matches!(variable.shape, Shape::Structure | Shape::Object) { variable.shape } else { Shape::Unknown };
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

/// A file that has been read as far as it is whole.
pub struct Loaded {
    pub header: Header,
    recording: Recording,
    log: Vec<Arc<LogLine>>,
    output: Option<Arc<str>>,
    warnings: Vec<String>,
}

impl Loaded {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file =
            File::open(path).map_err(|error| Error::new(Kind::NotFound, format!("Cannot read {shown}: {error}.")))?;
        if !file.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES) {
            return Err(Error::invalid(format!(
                "{shown} is no file of at most {} MiB, which is the limit for a recording.",
                MAX_FILE_BYTES >> 20
            )));
        }
        let mut lines =
            BufReader::new(file).lines().map_while(std::io::Result::ok).filter(|line| !line.trim().is_empty());
        let header = lines
            .next()
            .and_then(|line| serde_json::from_str::<Header>(line.trim_start_matches('\u{feff}')).ok())
            .filter(|header| header.format == FORMAT);
        let header = header
            .ok_or_else(|| Error::invalid(format!("{shown} is not a recording. Make one with :save in abapdbg.")))?;
        let recording = Recording { title: header.title.clone(), forgotten: header.forgotten, ..Recording::default() };
        let mut loaded = Self { header, recording, log: Vec::new(), output: None, warnings: Vec::new() };
        let is_whole = loaded.take_in(lines).is_some();
        let count = loaded.recording.stops.len();
        if loaded.header.version > VERSION {
            loaded.warnings.push(format!(
                "{shown} is from a newer abapdbg (format {}). Upgrade to see all of it.",
                loaded.header.version
            ));
        } else if !is_whole {
            loaded.warnings.push(format!("{shown} is cut off or damaged after {count} stops. Those are whole."));
        }
        if count == 0 {
            Err(Error::invalid(format!("{shown} holds no stop that can be read. {}", loaded.warnings.concat())))
        } else {
            Ok(loaded)
        }
    }

    /// `None` at the first line that cannot be used.
    fn take_in(&mut self, lines: impl Iterator<Item = String>) -> Option<()> {
        let (mut frames, mut variables, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
        for line in lines {
            let entry = serde_json::from_str(&line);
            let is_of_newer_kind = || {
                let kinds = serde_json::from_str::<HashMap<String, serde::de::IgnoredAny>>(&line).unwrap_or_default();
                self.header.version > VERSION
                    && kinds.keys().any(|kind| !["frame", "variable", "layout"].contains(&kind.as_str()))
            };
            if entry.is_err() && is_of_newer_kind() {
                continue;
            }
            match entry.ok()? {
                Entry::Source { uri, text } => {
                    _ = self.recording.sources.insert(uri.clone(), Some(Source::new(uri, text).into()))
                }
                Entry::Frame(frame) => frames.push(frame),
                Entry::Variable(variable) => variables.push((Arc::<str>::from(variable.id.as_str()), variable)),
                Entry::Layout { children, named } => layouts.push((children, named)),
                Entry::Log(line) => self.log.push(line),
                Entry::End { output } => {
                    self.output = output;
                    return Some(());
                }
                Entry::Stop(SavedStop {
                    id,
                    reason,
                    is_single_step,
                    frames: own,
                    values,
                    compared_with,
                    changed,
                    changed_at,
                    raised_at,
                    revision,
                }) => {
                    let values = values.into_iter().map(|(frame, (layout, own))| {
                        let (children, named) = layouts.get(layout).cloned()?;
                        let variables =
                            own.iter().map(|number| variables.get(*number).cloned()).collect::<Option<_>>()?;
                        Some((frame, Values { variables, children, named }.into()))
                    });
                    let frames = own
                        .iter()
                        .map(|number| frames.get(*number).cloned())
                        .collect::<Option<Vec<_>>>()
                        .filter(|frames| !frames.is_empty())?;
                    let is_in_order =
                        id.0 < u32::MAX.into() && self.recording.stops.back().is_none_or(|last| last.id < id);
                    let stop = Stop {
                        id,
                        reason,
                        is_single_step,
                        frames,
                        values: values.collect::<Option<_>>()?,
                        compared_with,
                        changed,
                        changed_at,
                        raised_at,
                        revision,
                    };
                    self.recording.stops.push_back(is_in_order.then_some(stop)?.into());
                }
            }
        }
        None
    }
}

impl Engine {
    /// Gives the number of stops.
    pub async fn save_run(&self, run: Option<RunId>, path: &Path, with_values: bool) -> Result<usize> {
        let recording = self.recording(run, Recording::clone)?;
        if with_values {
            self.permit_change(format!("save the run, with its business data, to {}", path.display())).await?;
        } else {
            self.require_level(crate::config::Level::Drive, "save a run")?;
        }
        let (state, mut writer) = (self.snapshot(), Writer::default());
        let super::System { name: system, client, user, .. } = state.system;
        let (title, forgotten, saved) =
            (recording.title.clone(), recording.forgotten, jiff::Timestamp::now().to_string());
        writer.write(&Header {
            format: FORMAT.into(),
            version: VERSION,
            system,
            client,
            user,
            title,
            saved,
            has_values: with_values,
            forgotten,
        });
        for (uri, kept) in &recording.sources {
            let source = match kept {
                Some(kept) => Ok(kept.clone()),
                None => self.source(uri).await,
            };
            match source {
                Ok(source) => writer.write(&Entry::Source { uri: uri.clone(), text: source.text.clone() }),
                Err(error) => self.warn(format!("The recording lacks the source of {}. {error}", uri.title())),
            }
        }
        recording.stops.iter().for_each(|stop| writer.stop(stop, with_values));
        state
            .log
            .iter()
            .filter(|line| with_values && line.run == recording.run)
            .for_each(|line| writer.write(&Entry::Log(line.clone())));
        let is_latest = self.is_latest_run(recording.run);
        writer.write(&Entry::End { output: state.output.filter(|_| with_values && is_latest) });
        write_private(path, &writer.bytes)
            .map_err(|error| Error::new(Kind::Refused, format!("{error:#}. Choose another file.")))?;
        self.did(format!("saved {} stops to {}", recording.stops.len(), path.display()));
        Ok(recording.stops.len())
    }

    /// Makes a file the whole history of an engine with no system.
    pub fn replay(&self, Loaded { header, recording, log, output, warnings }: Loaded) {
        let dumped = recording.stops.back().filter(|last| last.reason == Reason::Dump);
        let ending = dumped.map_or(Ending::Finished, |last| Ending::Dumped(last.bare_dump().into()));
        self.change(|state| {
            (state.is_replay, state.ending, state.output, state.log_count) =
                (true, Some(ending), output, log.len() as u64);
            state.log = log.into();
        });
        self.core.history.lock().recordings.push_back(recording);
        if !header.has_values {
            self.tell("the recording was saved without values");
        }
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// Compares a run with a file, or with the run before it.
    pub fn compare(&self, run: Option<RunId>, file: Option<&Path>) -> Result<Option<super::Parting>> {
        let own = self.recording(run, Recording::clone)?;
        let other = match file.map(Loaded::read).transpose()? {
            Some(Loaded { recording, warnings, .. }) => {
                warnings.into_iter().for_each(|warning| self.warn(warning));
                Some(recording)
            }
            None => self.recordings(|all| all.iter().rfind(|other| other.run.0 < own.run.0).cloned()),
        };
        Ok(own.parting_from(&other.ok_or_else(|| {
            Error::new(Kind::NotFound, "No earlier run has been kept. Run again, or name a saved run.")
        })?))
    }
}
