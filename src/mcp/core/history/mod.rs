//! The `history` tool: looking back, tracing, saving and comparing.

mod lists;
mod origin;
mod tracing;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use self::lists::{Call, Outline, VariableChange};
use self::origin::{Explanation, Line, MissingRow, Subject};
pub use self::tracing::within_time;
use self::tracing::{Steps, take_steps};
use super::state::Report;
use crate::engine::{Error, Phase, Recording, Result, RunId, StopId, clean_expression};
use crate::mcp::Context;

const EARLIER_RUN: &str = "The last run did not stop. This is of an earlier one.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Where this variable's value came from; * for all in the statement; a test's name runs it traced
    origin: Option<String>,
    /// Why this line ran, or did not
    why: Option<Line>,
    /// Why no such row is in this table
    missing: Option<MissingRow>,
    /// List the calls of this method, or * for all
    calls: Option<String>,
    /// With origin, why or missing: run again, traced
    #[serde(default)]
    retrace: bool,
    /// List the changes of this variable
    variable: Option<String>,
    /// Show this earlier stop
    stop_id: Option<u64>,
    /// List from this stop_id on
    from: Option<u64>,
    /// List the log from this line, counted from 1
    log_from: Option<u64>,
    trace: Option<Steps>,
    /// Save the run to this new .abaprun file
    save: Option<String>,
    /// With save; default true
    values: Option<bool>,
    /// "previous", or a saved file: find where this run parts from that
    compare: Option<String>,
    /// Markdown for a ticket
    #[serde(default)]
    handover: bool,
    /// ABAP for a unit test that repeats the call which stop_id is in
    #[serde(default)]
    as_test: bool,
}

/// What a call asks for. Any of these may follow a trace.
enum Request<'a> {
    Stops,
    Stop(StopId),
    Log { first: u64 },
    Changes { variable: &'a str },
    Explain(Subject<'a>),
    Calls { procedure: &'a str },
    Handover,
    AsTest,
    Save { file: &'a str },
    Compare { other: &'a str },
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct History {
    /// How many steps the trace has taken
    traced: Option<u32>,
    ended_because: Option<&'static str>,
    /// After a trace
    state: Option<Phase>,
    /// Where the two runs part
    difference: Option<String>,
    /// The stop is not the present one
    past: Option<bool>,
    #[serde(flatten)]
    report: Report,
    note: Option<&'static str>,
    #[serde(flatten)]
    outline: Option<Outline>,
    /// The log_from for the rest
    log_next: Option<u64>,
    changes: Option<Vec<VariableChange>>,
    calls: Option<Vec<Call>>,
    /// The `from` for more calls
    next: Option<u64>,
    #[serde(flatten)]
    explanation: Option<Explanation>,
    /// How many stops the file has
    saved: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_compared: Vec<String>,
    /// The handover, or the test
    text: Option<String>,
    warning: Option<&'static str>,
}

impl Arguments {
    fn request(&self) -> Result<Request<'_>> {
        let mut requests = Vec::new();
        requests.extend(self.log_from.map(|first| Request::Log { first }));
        requests.extend(self.variable.as_deref().map(|variable| Request::Changes { variable }));
        requests.extend(self.save.as_deref().map(|file| Request::Save { file }));
        requests.extend(self.compare.as_deref().map(|other| Request::Compare { other }));
        requests.extend(self.calls.as_deref().map(|procedure| Request::Calls { procedure }));
        requests.extend(self.why.as_ref().map(|line| Request::Explain(Subject::Line(line))));
        requests.extend(self.missing.as_ref().map(|row| Request::Explain(Subject::MissingRow(row))));
        requests.extend(self.as_test.then_some(Request::AsTest));

        if self.handover {
            if !requests.is_empty() || self.retrace {
                return Err(Error::invalid("A handover takes only stop_id and origin."));
            }
            return Ok(Request::Handover);
        }

        requests.extend(self.origin.as_deref().map(|name| Request::Explain(Subject::Named(name))));
        if requests.len() > 1 {
            return Err(Error::invalid(
                "Give only one of origin, why, missing, calls, as_test, variable, log_from, save and compare.",
            ));
        }
        Ok(requests.pop().or(self.stop_id.map(|stop| Request::Stop(StopId(stop)))).unwrap_or(Request::Stops))
    }

    /// The run that `stop_id` or `from` belongs to. `None` is the last one.
    fn run(&self, context: &Context) -> Result<Option<RunId>> {
        if let Some(stop) = self.stop_id {
            return Ok(Some(context.engine.past(StopId(stop))?.run));
        }
        Ok(self.from.and_then(|from| context.engine.past(StopId(from)).ok()).map(|past| past.run))
    }
}

pub async fn history(context: Arc<Context>, mut arguments: Arguments) -> Result<History> {
    let steps = arguments.trace.take();
    let request = arguments.request()?;
    let (mut run, mut from) = (arguments.run(&context)?, arguments.from);
    let mut history = History::default();

    if let Some(steps) = steps {
        let (start, traced) = take_steps(&context, steps).await?;
        (run, from) = (Some(traced.run), Some(start.0 + 1));

        let state = context.state_in_a_moment().await;
        (history.traced, history.ended_because) = (Some(traced.steps), Some(traced.ending.text()));
        (history.state, history.report) = (Some(state.state), state.report);
    }

    let is_about_a_recording =
        matches!(request, Request::Changes { .. } | Request::Save { .. } | Request::Calls { .. });
    if is_about_a_recording && run.is_none() && context.engine.last_run_has_no_stop() {
        history.note = Some(EARLIER_RUN);
    }

    match request {
        Request::Stops => history.add_stops(&context, run, from)?,
        Request::Stop(stop) => history.show_stop(&context, stop).await?,
        Request::Log { first } => history.add_log_page(&context, run, first),
        Request::Changes { variable } => {
            history.add_changes(&context.engine.recording(run, Recording::clone)?, &clean_expression(variable)?, from);
        }
        Request::Explain(subject) => history.explanation = Some(explain(&context, subject, &arguments).await?),
        Request::Calls { procedure } => history.add_calls(&context, run, procedure, from).await?,
        Request::Handover => history.add_ticket(&context, &arguments).await?,
        Request::AsTest => history.add_test(&context, arguments.stop_id).await?,
        Request::Save { file } => history.save(&context, run, file, arguments.values != Some(false)).await?,
        Request::Compare { other } => history.compare(&context, run, other).await?,
    }
    Ok(history)
}

async fn explain(context: &Context, subject: Subject<'_>, arguments: &Arguments) -> Result<Explanation> {
    let explaining = origin::explain(context, subject, arguments.stop_id, arguments.retrace);

    // Somebody else's trace is not this call's to end.
    if context.engine.read(|state| state.runs.tracing().or(state.runs.comparing()).is_some()) {
        explaining.await
    } else {
        within_time(context, explaining).await
    }
}

impl History {
    fn add_message(&mut self, sentence: String) {
        self.report.message = Some(match self.report.message.take() {
            Some(earlier) => format!("{earlier} {sentence}"),
            None => sentence,
        });
    }

    async fn show_stop(&mut self, context: &Context, stop: StopId) -> Result<()> {
        self.report = Report::of_kept_stop(context, stop).await?;
        self.past = Some(context.engine.is_past(stop));
        Ok(())
    }

    async fn add_ticket(&mut self, context: &Context, arguments: &Arguments) -> Result<()> {
        let at = context.at(arguments.stop_id, None);
        let origin = match &arguments.origin {
            Some(name) => Some(context.engine.origin(at.clone()?, origin::start_named(name)).await?.tree),
            None => None,
        };

        self.text = Some(context.engine.ticket(at.ok(), origin.as_ref()).await?);
        self.warning = Some("The text holds business data.");
        Ok(())
    }

    async fn add_test(&mut self, context: &Context, stop_id: Option<u64>) -> Result<()> {
        let draft = context.engine.as_test(origin::named_or_last_stop(context, stop_id)?).await?;
        self.add_message(match &draft.source {
            Some(source) => {
                format!("Nothing was written. It belongs at the end of {}: use edit_source.", source.title())
            }
            None => "Nothing was written. It belongs in a test include of the procedure's program.".into(),
        });
        self.text = Some(draft.text);
        self.warning = Some("The text holds business data.");
        Ok(())
    }

    async fn save(&mut self, context: &Context, run: Option<RunId>, file: &str, with_values: bool) -> Result<()> {
        let path = context.path(file);
        if path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("abaprun")) {
            return Err(Error::invalid(format!("`{file}` does not end in .abaprun. Name a file that does.")));
        }
        if path.exists() || path.is_symlink() {
            return Err(Error::invalid(format!("`{file}` exists, and is not overwritten. Name a new file.")));
        }

        self.saved = Some(context.engine.save_run(run, &path, with_values).await?);
        self.warning = with_values.then_some("The file holds business data.");
        Ok(())
    }

    async fn compare(&mut self, context: &Context, run: Option<RunId>, other: &str) -> Result<()> {
        let file = (other.trim() != "previous").then(|| context.path(other));
        let comparison = context.engine.compare(run, file.as_deref())?;

        match &comparison.divergence {
            Some(parting) => {
                self.difference = Some(parting.difference.clone());
                self.show_stop(context, parting.stop).await?;
            }
            None => self.add_message(comparison.verdict()),
        }
        self.not_compared = comparison.not_compared;
        Ok(())
    }
}
