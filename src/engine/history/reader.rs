//! Opening a saved run, to replay it or to compare with it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::comparing::Comparison;
use super::file::{Entry, FORMAT, Header, SavedStop, VERSION};
use super::{LogLine, Recording};
use crate::config::decode;
use crate::engine::values::Layout;
use crate::engine::{Ending, Engine, Error, Frame, Kind, Reason, Result, RunId, Source, Stop, Values, Variable};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A file that has been read as far as it is whole.
pub struct Loaded {
    pub header: Header,
    recording: Recording,
    log: Vec<Arc<LogLine>>,
    output: Option<Arc<str>>,
    warning: Option<String>,
}

/// The entries that stops name by number.
#[derive(Default)]
struct Numbered {
    frames: Vec<Arc<Frame>>,
    /// Each with its id.
    variables: Vec<(Arc<str>, Arc<Variable>)>,
    layouts: Vec<Layout>,
}

impl Numbered {
    /// `None` if it names an entry that is not there.
    fn stop(&self, saved: SavedStop) -> Option<Stop> {
        let frames: Vec<_> =
            saved.frames.iter().map(|number| self.frames.get(*number).cloned()).collect::<Option<_>>()?;
        if frames.is_empty() {
            return None;
        }
        let mut values = BTreeMap::new();
        for (frame, (layout, numbers)) in saved.values {
            let variables = numbers.iter().map(|number| self.variables.get(*number).cloned()).collect::<Option<_>>()?;
            values.insert(frame, Values::from_parts(self.layouts.get(layout)?.clone(), variables).into());
        }
        Some(Stop {
            id: saved.id,
            reason: saved.reason,
            is_single_step: saved.is_single_step,
            is_step_into: saved.is_step_into,
            frames,
            values,
            compared_with: saved.compared_with,
            changed: saved.changed,
            changed_at: saved.changed_at,
            raised_at: saved.raised_at,
            revision: saved.revision,
            written: saved.written,
        })
    }
}

impl Loaded {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let unreadable = |error| Error::new(Kind::NotFound, format!("Cannot read {shown}: {error}."));
        // The check comes first, since opening a pipe waits for a writer.
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::invalid(format!(
                "{shown} is not a file, or is larger than the limit of {limit} MiB for a recording."
            )));
        }
        let bytes = std::fs::read(path).map_err(unreadable)?;
        let (text, has_errors) = decode(&bytes);
        // A file that is cut off may end inside a character. It is read up to the first that is broken.
        let whole = if has_errors { text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default() } else { &text };
        let mut lines = whole.lines().filter(|line| !line.trim().is_empty());
        let header: Header = serde_json::from_str(lines.next().unwrap_or_default()).unwrap_or_default();
        if header.format != FORMAT {
            return Err(Error::invalid(format!(
                "{shown} is not a recording. Name a file that abapdbg has saved a run to."
            )));
        }
        let recording = Recording { title: header.title.clone(), forgotten: header.forgotten, ..Recording::default() };
        let mut loaded = Self { header, recording, log: Vec::new(), output: None, warning: None };
        let is_whole = loaded.take_in(lines).is_some();
        let (count, version) = (loaded.recording.stops.len(), loaded.header.version);
        if version > VERSION {
            loaded.warning =
                Some(format!("{shown} is from a newer abapdbg (format {version}). Upgrade to see all of it."));
        } else if !is_whole {
            loaded.warning = Some(format!("{shown} is cut off or damaged after {count} stops. Those are whole."));
        }
        if count == 0 {
            let warning = loaded.warning.unwrap_or_default();
            return Err(Error::invalid(format!("{shown} holds no stop that can be read. {warning}")));
        }
        Ok(loaded)
    }

    /// `None` at the first line that cannot be used.
    fn take_in<'a>(&mut self, lines: impl Iterator<Item = &'a str>) -> Option<()> {
        let mut numbered = Numbered::default();
        for line in lines {
            let entry = match serde_json::from_str(line) {
                Ok(entry) => entry,
                Err(_) if self.header.version > VERSION && can_be_skipped(line) => continue,
                Err(_) => return None,
            };
            match entry {
                Entry::Source { uri, text } => {
                    self.recording.sources.insert(uri.clone(), Some(Source::new(uri, text).into()));
                }
                Entry::Frame(frame) => numbered.frames.push(frame),
                Entry::Variable(variable) => numbered.variables.push((variable.id.as_str().into(), variable)),
                Entry::Layout { children, named } => numbered.layouts.push(Layout { children, named }),
                Entry::Log(line) => self.log.push(line),
                Entry::End { output } => {
                    self.output = output;
                    return Some(());
                }
                Entry::Stop(mut saved) => {
                    let is_after_last = self.recording.stops.back().is_none_or(|last| last.id < saved.id);
                    if !is_after_last || saved.id.0 >= u32::MAX.into() {
                        return None;
                    }
                    if !saved.tables.is_empty() {
                        self.recording.tables.insert(saved.id, std::mem::take(&mut saved.tables));
                    }
                    self.recording.stops.push_back(numbered.stop(*saved)?.into());
                }
            }
        }
        None
    }
}

/// Skipping an entry that stops name by number would shift the numbers of the later ones.
fn can_be_skipped(line: &str) -> bool {
    let kinds: HashMap<String, serde::de::IgnoredAny> = serde_json::from_str(line).unwrap_or_default();
    kinds.keys().any(|kind| !["frame", "variable", "layout"].contains(&kind.as_str()))
}

impl Engine {
    /// Makes a file the whole history of an engine with no system.
    pub fn replay(&self, Loaded { header, recording, log, output, warning }: Loaded) {
        let dumped = recording.stops.back().filter(|last| last.reason == Reason::Dump);
        let ending = dumped.map_or(Ending::Finished, |last| Ending::Dumped(last.bare_dump().into()));
        self.change(|state| {
            state.runs.end_as_recorded(ending);
            state.launch.end_as_recorded(output);
            for line in log {
                state.log.add(line);
            }
        });
        for values in recording.stops.iter().flat_map(|stop| stop.values.values()) {
            self.note_secrets_in(values.variables());
        }
        self.core.history.add_recording(recording);
        if !header.has_values {
            self.tell("the recording was saved without values");
        }
        if let Some(warning) = warning {
            self.warn(warning);
        }
    }

    /// Compares a run with a file, or with the run before it. It reads the file, so it blocks.
    pub fn compare(&self, run: Option<RunId>, file: Option<&Path>) -> Result<Comparison> {
        let own = self.recording(run, Recording::clone)?;
        if run.is_none() && self.last_run_has_no_stop() {
            let message = "The last run did not stop, so it has nothing to compare. Choose a stop of an earlier run.";
            return Err(Error::new(Kind::NotFound, message));
        }
        let Some(file) = file else {
            let earlier = self.recordings(|all| all.iter().rfind(|other| other.run.0 < own.run.0).cloned());
            let none = || Error::new(Kind::NotFound, "No earlier run has been kept. Run again, or name a saved run.");
            return Ok(own.compare_with(&earlier.ok_or_else(none)?));
        };
        let loaded = Loaded::read(file)?;
        if let Some(warning) = loaded.warning {
            self.warn(warning);
        }
        Ok(own.compare_with(&loaded.recording))
    }
}
