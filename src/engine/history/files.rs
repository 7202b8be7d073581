//! Saving a run, replaying a saved one, and comparing runs.

use std::path::Path;

use crate::config::{Level, write_private};
use crate::engine::{Ending, Engine, Error, Kind, Reason, Result, RunId};
use crate::recording::{Comparison, LoadError, Loaded, Recording, Surroundings};

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        let kind = if matches!(error, LoadError::Unreadable(..)) { Kind::NotFound } else { Kind::InvalidArguments };
        Self::new(kind, error.to_string())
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
            match self.repository().source(uri).await {
                Ok(source) => *kept = Some(source),
                Err(error) => self.warn(format!("The recording lacks the source of {}. {error}", uri.title())),
            }
        }

        self.await_secrets().await;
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
        let output = if self.is_latest_run(recording.run) { state.launch.output() } else { None };
        let surroundings = Surroundings {
            log: state.log.iter().filter(|line| line.run == recording.run).cloned().collect(),
            output: output.map(|output| output.to_string()),
            system: state.system.name,
            client: state.system.client,
            user: state.system.user,
        };
        recording.to_file(surroundings, self.gate().into_secrets(), with_values)
    }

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
            let earlier = self.recordings(|all| {
                all.iter().rfind(|other| other.run.0 < own.run.0 && other.old_dump.is_none()).cloned()
            });
            let message = "No earlier run has been kept. Run again, or name a saved run.";
            return Ok(own.compare_with(&earlier.ok_or_else(|| Error::new(Kind::NotFound, message))?));
        };

        let loaded = Loaded::read(file)?;
        if let Some(warning) = loaded.warning {
            self.warn(warning);
        }
        Ok(own.compare_with(&loaded.recording))
    }
}
