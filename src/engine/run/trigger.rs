//! The request that starts a run, and what its answer says about how the run has ended.

use std::sync::Arc;
use std::time::Duration;

use super::launches::LaunchState;
use super::left_out::add_left_out;
use super::{Ending, Launch};
use crate::adt::soap::{self, Returned};
use crate::adt::unit::Selection;
use crate::adt::{self, ErrorKind, checkup, runs, unit};
use crate::engine::dumps::DumpMark;
use crate::engine::{Engine, Error, Kind, ObjectKind, Result, Snapshot, SourceUri};

/// A post-mortem reaches the listener, and a dump the feed, a moment after the run's request has failed.
pub const POST_MORTEM_PATIENCE: Duration = Duration::from_millis(1500);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

fn within_limit(mut output: String) -> Arc<str> {
    if output.len() > MAX_OUTPUT_BYTES {
        output.truncate(output.floor_char_boundary(MAX_OUTPUT_BYTES));
        output += "\n[cut here: the output passes 1 MiB]";
    }
    output.into()
}

impl Engine {
    /// `dump_mark` is from before the start.
    pub(super) async fn trigger(&self, launch: &Launch, dump_mark: Option<DumpMark>) -> Result<(LaunchState, Ending)> {
        // The request stays open when the wait for it is given up, since SAP may end a run whose caller hangs up.
        let request = tokio::spawn(self.clone().send_trigger(launch.clone()));

        let error = match request.await.map_err(|_| Error::closing())? {
            Ok(outcome) => {
                match &outcome {
                    _ if self.read(|state| state.runs.comparing().is_some()) => {}
                    LaunchState::Tests(tests, _) => self.tell(format!("tests: {}", unit::summary(tests))),
                    _ => self.tell("the run has ended"),
                }
                return Ok((outcome, Ending::Finished));
            }
            Err(error) => error,
        };

        match error.kind {
            ErrorKind::ServerPage => Ok(self.explain_error_page(error, dump_mark).await),
            ErrorKind::Interrupted | ErrorKind::TimedOut | ErrorKind::Unreadable => Ok(self.lose_output(&error)),
            ErrorKind::NotFound => Err(self.explain_not_found(launch, error).await),
            _ => Err(error.into()),
        }
    }

    async fn send_trigger(self, launch: Launch) -> adt::Result<LaunchState> {
        let session = &self.core.launcher.session;
        let is_measured = matches!(launch, Launch::Measured(_));
        let launch = launch.plain();
        let call = match launch {
            Launch::Object(source) if source.kind() == ObjectKind::Class => runs::class(source.name()),
            Launch::Object(source) => runs::program(source.name()),
            Launch::Report(call) => runs::program(call.source.name()),
            Launch::Http(call) => call.request(),
            Launch::Measured(_) => return Ok(LaunchState::Idle),
            Launch::Function(call) => {
                return Ok(match session.call(soap::call(&call.name, &call.arguments)).await? {
                    Returned::Results(tree) => LaunchState::Output(within_limit(tree)),
                    Returned::Fault(reason) => {
                        LaunchState::Failed(within_limit(format!("The call has ended with {reason}")))
                    }
                });
            }
            Launch::Tests { only: Some(uri), selection, .. } | Launch::PackageTests { uri, selection, .. } => {
                return self.run_tests(launch, uri, *selection, is_measured).await;
            }
            Launch::Tests { object, selection, .. } => {
                let holder = self.holder_of_tests(object).await;
                return self.run_tests(launch, holder.object_uri(), *selection, is_measured).await;
            }
        };

        let output = if is_measured { self.run_profiled(launch, call).await? } else { session.call(call).await? };
        if matches!(launch, Launch::Report(_)) && self.read(|state| state.launch.awaited_line().is_some()) {
            let message = "The run was not caught at its first statement, so its inputs were not written.";
            self.warn(message);
            return Ok(LaunchState::Failed(within_limit(format!(
                "{message} This is its output with the defaults:\n{output}"
            ))));
        }
        Ok(LaunchState::Output(within_limit(output)))
    }

    async fn run_profiled(&self, launch: &Launch, call: adt::Call<String>) -> adt::Result<String> {
        let (subject, path) = match launch {
            Launch::Http(call) => (call.to_string(), call.path().split('?').next()),
            _ => (launch.to_string(), None),
        };
        let prepared = self.prepare_profile(subject, path).await?;

        let output = self.core.launcher.session.call(prepared.run(call)).await;
        self.collect_profile(prepared, output.is_ok()).await;
        output
    }

    async fn run_tests(
        &self,
        launch: &Launch,
        uri: &str,
        selection: Selection,
        coverage: bool,
    ) -> adt::Result<LaunchState> {
        let run = self.core.launcher.session.call(unit::run(uri, selection, coverage).verbatim());
        let left_out = async { Ok(self.tests_left_out(launch).await) };
        let ((mut tests, answer), left_out) = tokio::try_join!(run, left_out)?;

        add_left_out(&mut tests, left_out);
        if coverage {
            self.collect_coverage(launch, uri, unit::measurement_in(&answer)).await;
        }
        Ok(LaunchState::Tests(tests.into(), answer))
    }

    /// The object under which SAP finds a source's tests. Those of an include belong to its main program.
    pub(super) async fn holder_of_tests(&self, source: &SourceUri) -> SourceUri {
        let program =
            if source.kind() == ObjectKind::Include { self.repository().main_program(source).await } else { None };
        program.and_then(|program| program.source()).unwrap_or_else(|| source.clone())
    }

    async fn explain_not_found(&self, launch: &Launch, error: adt::Error) -> Error {
        let error = Error::new(Kind::NotFound, format!("SAP cannot run {launch}. {error}"));
        let resource = match launch.plain() {
            Launch::Object(source) if source.kind() == ObjectKind::Class => checkup::CLASS_RUN,
            Launch::Object(_) | Launch::Report(_) => checkup::PROGRAM_RUN,
            Launch::Tests { .. } | Launch::PackageTests { .. } => checkup::UNIT_TESTS,
            Launch::Http(_) | Launch::Function(_) | Launch::Measured(_) => return error,
        };
        self.repository().name_missing(resource, error).await
    }

    /// For a request that has ended without its run having failed.
    fn lose_output(&self, cause: &adt::Error) -> (LaunchState, Ending) {
        let is_attached = self.read(|state| state.runs.is_any_attached());
        let has_ended = self.read(|state| state.runs.ending().is_some() || state.run().is_some());
        let message = if is_attached {
            format!("The run goes on, but its output is lost. {cause}")
        } else {
            format!("The answer of the run is lost, and the run was not started again. {cause}")
        };
        self.warn(message.clone());
        let ending = if is_attached || has_ended { Ending::Finished } else { Ending::Lost(message) };
        (LaunchState::OutputLost(format!("The output is lost. {cause}").into()), ending)
    }

    /// A dump, a terminated run and a request that is cut on the way all answer with an error page.
    async fn explain_error_page(&self, error: adt::Error, dump_mark: Option<DumpMark>) -> (LaunchState, Ending) {
        let is_terminated = |state: &Snapshot| state.runs.ending() == Some(&Ending::Terminated);
        let is_listening = self.read(|state| state.listener.is_on());
        if is_listening {
            self.wait_until(POST_MORTEM_PATIENCE, |state| state.dump().is_some() || is_terminated(state)).await;
        }
        if self.read(is_terminated) {
            return (LaunchState::Idle, Ending::Terminated);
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
        if dump.is_none() {
            self.warn(message.clone());
        }
        (LaunchState::Failed(message.into()), dump.map_or(Ending::Finished, Ending::Dumped))
    }
}
