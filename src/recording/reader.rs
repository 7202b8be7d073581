//! Opening a saved run, to replay it or to compare with it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::file::{Entry, FORMAT, Header, SavedStop, VERSION};
use super::{Frame, Layout, LogLine, Recording, Source, Stop, Values};
use crate::adt::variables::Variable;
use crate::config::decode;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A file that has been read as far as it is whole.
pub struct Loaded {
    pub header: Header,
    pub recording: Recording,
    pub log: Vec<Arc<LogLine>>,
    pub output: Option<Arc<str>>,
    /// Says that the file is damaged, or is from a newer release.
    pub warning: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("Cannot read {0}: {1}.")]
    Unreadable(String, std::io::Error),
    #[error("{0} is not a file, or is larger than the limit of {limit} MiB for a recording.", limit = MAX_FILE_BYTES >> 20)]
    TooLarge(String),
    #[error("{0} is not a recording. Name a file that abapdbg has saved a run to.")]
    NoRecording(String),
    #[error("{0} holds no stop that can be read. {1}")]
    NoStop(String, String),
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
            is_leap: saved.is_leap,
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
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let shown = path.display().to_string();
        // The check comes first, since opening a pipe waits for a writer.
        let metadata = path.metadata().map_err(|error| LoadError::Unreadable(shown.clone(), error))?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(LoadError::TooLarge(shown));
        }

        let bytes = std::fs::read(path).map_err(|error| LoadError::Unreadable(shown.clone(), error))?;
        let (text, has_errors) = decode(&bytes);
        // A file that is cut off may end inside a character. It is read up to the first that is broken.
        let whole = if has_errors { text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default() } else { &text };
        Self::parse(whole, shown)
    }

    /// `shown` names the file in messages.
    fn parse(text: &str, shown: String) -> Result<Self, LoadError> {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let header: Header = serde_json::from_str(lines.next().unwrap_or_default()).unwrap_or_default();
        if header.format != FORMAT {
            return Err(LoadError::NoRecording(shown));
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
            return Err(LoadError::NoStop(shown, loaded.warning.unwrap_or_default()));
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
