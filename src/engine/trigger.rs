//! The request that starts a run, and what its answer says about how the run has ended.

use std::sync::Arc;
use std::time::Duration;

use super::dumps::Mark;
use super::{Ending, Engine, Error, Kind, Launch, ObjectKind, Result, Snapshot, Test};
use crate::adt::{self, ErrorKind, checkup, runs, unit};

/// A post-mortem reaches the listener, and a dump the feed, a moment after the run's request has failed.
pub(super) const POST_MORTEM_PATIENCE: Duration = Duration::from_millis(1500);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

enum Answer {
    Output(String),
    Tests((Vec<Test>, adt::Verbatim)),
}

impl Engine {
    /// `dump_mark` is from before the start.
    pub(super) async fn trigger(&self, launch: &Launch, dump_mark: Option<Mark>) -> Result<()> {
        // The request stays open when the wait for it is given up, since SAP may end a run whose caller hangs up.
        let request = tokio::spawn(self.clone().send_trigger(launch.clone()));
        let ending = match request.await.map_err(|_| Error::closing())? {
            Ok(answer) => {
                self.keep(answer);
                Ending::Finished
            }
            Err(error) => self.explain_failure(launch, error, dump_mark).await?,
        };
        self.change(|state| {
            if matches!(state.ending, None | Some(Ending::Finished | Ending::GivenUp)) {
                state.ending = Some(ending);
            }
        });
        Ok(())
    }

    async fn send_trigger(self, launch: Launch) -> adt::Result<Answer> {
        let session = &self.core.trigger;
        match launch {
            Launch::Object(source) if source.kind() == ObjectKind::Class => {
                session.call(runs::class(source.name())).await.map(Answer::Output)
            }
            Launch::Object(source) => session.call(runs::program(source.name())).await.map(Answer::Output),
            Launch::Http(path) => session.call(runs::http_get(&path)).await.map(Answer::Output),
            Launch::Tests { object, only, selection } => {
                let call = unit::run(only.as_deref().unwrap_or(object.object_uri()), selection);
                session.call(call.verbatim()).await.map(Answer::Tests)
            }
        }
    }

    fn keep(&self, answer: Answer) {
        match answer {
            Answer::Output(text) => {
                let kept = &text[..text.floor_char_boundary(MAX_OUTPUT_BYTES)];
                let cut = if kept.len() < text.len() { "\n[cut here: the output passes 1 MiB]" } else { "" };
                self.change(|state| state.output = Some(format!("{kept}{cut}").into()));
                self.tell("the run has ended");
            }
            Answer::Tests((tests, answer)) => {
                self.tell(format!("tests: {}", unit::summary(&tests)));
                self.change(|state| (state.tests, state.tests_answer) = (Some(tests.into()), answer));
            }
        }
    }

    async fn explain_failure(&self, launch: &Launch, error: adt::Error, dump_mark: Option<Mark>) -> Result<Ending> {
        match error.kind {
            ErrorKind::ServerPage => Ok(self.explain_error_page(error, dump_mark).await),
            ErrorKind::Interrupted | ErrorKind::TimedOut | ErrorKind::Unreadable => Ok(self.lose_output(&error)),
            ErrorKind::NotFound => {
                let error = Error::new(Kind::NotFound, format!("SAP cannot run {launch}. {error}"));
                Err(match launch {
                    Launch::Object(source) if source.kind() == ObjectKind::Class => {
                        self.name_missing(checkup::CLASS_RUN, error).await
                    }
                    Launch::Object(_) => self.name_missing(checkup::PROGRAM_RUN, error).await,
                    Launch::Tests { .. } => self.name_missing(checkup::UNIT_TESTS, error).await,
                    Launch::Http(_) => error,
                })
            }
            _ => Err(error.into()),
        }
    }

    /// For a request that has ended without its run having failed.
    fn lose_output(&self, cause: &adt::Error) -> Ending {
        let (is_attached, has_ended) =
            self.read(|state| (state.is_attached(), state.ending.is_some() || state.run().is_some()));
        let message = if is_attached {
            format!("The run goes on, but its output is lost. {cause}")
        } else {
            format!("The answer of the run is lost, and the run was not started again. {cause}")
        };
        self.warn(message.clone());
        self.change(|state| state.lost_output = Some(format!("The output is lost. {cause}").into()));
        if is_attached || has_ended { Ending::Finished } else { Ending::Lost(message) }
    }

    /// A dump, a terminated run and a request that is cut on the way all answer with an error page.
    async fn explain_error_page(&self, error: adt::Error, dump_mark: Option<Mark>) -> Ending {
        let is_explained = |state: &Snapshot| state.dump().is_some() || state.ending == Some(Ending::Terminated);
        let is_listening = self.read(|state| state.listener.is_on());
        if is_listening {
            self.wait_until(POST_MORTEM_PATIENCE, is_explained).await;
        }
        if self.read(|state| state.ending == Some(Ending::Terminated)) {
            return Ending::Terminated;
        }
        let mut dump = self.read(|state| state.dump().cloned());
        if dump.is_none() {
            dump = self.new_dump(dump_mark.as_ref()).await.map(Arc::new);
        }
        if dump.is_none() && !is_listening {
            tokio::time::sleep(POST_MORTEM_PATIENCE).await;
            dump = self.new_dump(dump_mark.as_ref()).await.map(Arc::new);
        }
        // A run that still stands at a stop has not failed.
        if dump.is_none() && self.read(|state| state.stop().is_some()) {
            return self.lose_output(&error);
        }
        let message = error.message.replacen("The server answered 500", "The run failed:", 1);
        self.change(|state| (state.output, state.has_launch_failed) = (Some(message.as_str().into()), true));
        if dump.is_none() {
            self.warn(message);
        }
        dump.map_or(Ending::Finished, Ending::Dumped)
    }
}
