//! What can be started from here, and how far the last start has got.

use std::sync::Arc;

use super::HttpCall;
use super::results::Results;
use crate::abap::input::Input;
use crate::abap::value::quoted;
use crate::adt::Verbatim;
use crate::adt::unit::{Risk, Selection};
use crate::engine::{Error, Kind, ObjectKind, Result, SourceUri, Test};
use crate::secrets::Secrets;

#[derive(Debug, Clone, PartialEq)]
pub enum Launch {
    /// A class or a program.
    Object(SourceUri),
    Report(Arc<ReportCall>),
    Function(Arc<FunctionCall>),
    /// `only` is the URI of one test.
    Tests {
        object: SourceUri,
        only: Option<String>,
        selection: Selection,
        /// The run stops at the start of this test, with no breakpoint in the list.
        debugged: Option<Box<TestMethod>>,
    },
    PackageTests {
        name: String,
        uri: String,
        selection: Selection,
    },
    Http(HttpCall),
    /// Tests with their coverage, or anything else with its profile. It stops nowhere.
    Measured(Box<Launch>),
}

/// A report with inputs.
#[derive(Debug, PartialEq)]
pub struct ReportCall {
    pub(super) source: SourceUri,
    /// By the names of its parameters.
    pub(super) values: Vec<(String, String)>,
}

/// Of a remote-enabled function module.
#[derive(Debug, PartialEq)]
pub struct FunctionCall {
    pub(super) name: String,
    pub(super) arguments: Vec<(String, Input)>,
}

/// It is known by name, since its line moves when the source is edited.
#[derive(Debug, Clone, PartialEq)]
pub struct TestMethod {
    pub(super) source: SourceUri,
    pub(super) class: Option<String>,
    pub(super) name: String,
}

impl Launch {
    pub fn object(source: &SourceUri) -> Result<Self> {
        match source.kind() {
            ObjectKind::Class | ObjectKind::Program => Ok(Self::Object(source.clone())),
            _ => Err(Error::invalid(format!(
                "{} cannot be run by itself. Run a class or a program that uses it.",
                source.name()
            ))),
        }
    }

    /// The harmless tests of an object.
    pub fn tests(object: &SourceUri) -> Self {
        Self::Tests { object: object.clone(), only: None, selection: Selection::up_to(Risk::Harmless), debugged: None }
    }

    /// Runs this test alone.
    pub fn of_failed_test(test: &Test) -> Result<Self> {
        let (Some(start), false) = (&test.start, test.method.is_empty()) else {
            let message = "SAP does not say which test has failed. Set a breakpoint in it, and trace from there.";
            return Err(Error::new(Kind::NotFound, message));
        };
        let (only, selection) = (Some(test.uri.clone()), Selection::up_to(test.risk));
        Ok(Self::Tests { object: start.source.clone(), only, selection, debugged: None })
    }

    pub fn http(path: &str) -> Result<Self> {
        HttpCall::get(path).map(Self::Http)
    }

    pub fn measured(self) -> Result<Self> {
        match self {
            Self::Measured(_) => Ok(self),
            Self::Object(_) | Self::Tests { debugged: None, .. } | Self::PackageTests { .. } => {
                Ok(Self::Measured(self.into()))
            }
            Self::Http(_) if !self.is_post() => Ok(Self::Measured(self.into())),
            _ => Err(Error::invalid(format!(
                "{self} cannot be measured from here. Ask for a profile of the next such run, and start it then."
            ))),
        }
    }

    /// Without its measurement.
    pub fn plain(&self) -> &Self {
        if let Self::Measured(plain) = self { plain } else { self }
    }

    pub fn is_profiled(&self) -> bool {
        matches!(self, Self::Measured(plain) if !plain.is_tests())
    }

    /// For tests: the same, and those up to this risk level too.
    pub fn up_to(mut self, risk: Risk) -> Self {
        if let Self::Tests { selection, .. } | Self::PackageTests { selection, .. } = &mut self {
            *selection = Selection::up_to(risk);
        }
        self
    }

    /// For tests, the highest risk level that may run.
    pub fn risk(&self) -> Option<Risk> {
        match self {
            Self::Tests { selection, .. } | Self::PackageTests { selection, .. } => Some(selection.highest_risk()),
            Self::Object(_) | Self::Report(_) | Self::Function(_) | Self::Http(_) => None,
            Self::Measured(plain) => plain.risk(),
        }
    }

    pub fn is_tests(&self) -> bool {
        self.risk().is_some()
    }

    pub fn is_post(&self) -> bool {
        matches!(self, Self::Http(call) if call.body().is_some())
    }

    /// The class or the report that it runs.
    pub fn source(&self) -> Option<&SourceUri> {
        match self {
            Self::Object(source) => Some(source),
            Self::Report(call) => Some(&call.source),
            _ => None,
        }
    }

    /// The client that the path of an HTTP call names.
    pub(super) fn client(&self) -> Option<String> {
        if let Self::Http(call) = self.plain() { call.parameter("sap-client") } else { None }
    }
}

impl std::fmt::Display for Launch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Object(source) => write!(out, "{}", source.name()),
            Self::Report(call) => {
                let inputs = call.values.iter().map(|(name, value)| (name, quoted(value)));
                write!(out, "{}{}", call.source.name(), in_brackets(inputs))
            }
            Self::Function(call) => {
                let given = call.arguments.iter().filter(|(_, value)| *value != Input::Rows(Vec::new()));
                write!(out, "{}{}", call.name, in_brackets(given.map(|(name, value)| (name, value.code()))))
            }
            Self::Tests { object, only: None, .. } => write!(out, "the tests of {}", object.name()),
            Self::PackageTests { name, .. } => write!(out, "the tests of package {name}"),
            Self::Tests { object, .. } => write!(out, "one test of {}", object.name()),
            Self::Http(call) => write!(out, "{call}"),
            Self::Measured(plain) if plain.is_tests() => return write!(out, "{plain}, with coverage"),
            Self::Measured(plain) => write!(out, "{plain} under the profiler"),
        }?;
        match self.risk() {
            Some(risk) if risk > Risk::Harmless => write!(out, " up to risk level {}", risk.name()),
            _ => Ok(()),
        }
    }
}

/// Inputs as they stand in questions and in the list of activities.
fn in_brackets<'a>(inputs: impl Iterator<Item = (&'a String, String)>) -> String {
    let pairs: Vec<String> = inputs.map(|(name, code)| format!("{name} = {code}")).collect();
    Secrets::default().hide_in_code(&format!("( {} )", pairs.join(" "))).replace("(  )", "")
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum LaunchState {
    /// Nothing has been started, or nothing is known of how it went.
    #[default]
    Idle,
    /// The request that starts the run has not been answered.
    Awaited,
    Output(Arc<str>),
    Tests(Arc<[Test]>, Verbatim),
    /// It was answered with an error page, of which this is the text.
    Failed(Arc<str>),
    /// With the reason.
    OutputLost(Arc<str>),
}

#[derive(Debug, Clone, Default)]
pub struct Launches {
    last: Option<Launch>,
    state: LaunchState,
    /// Rises with each launch, so that a late answer is not taken for that of a newer one.
    number: u64,
    /// The source epoch in which the last launch began.
    epoch: u64,
    /// The id of the last dump that was shown before the last launch.
    earlier_dump: Option<String>,
    /// Whether the last launch is to stop at its entry, to be traced from there.
    is_traced: bool,
    /// While one test is run aside for its origin: the results that are shown again when it has ended.
    interrupted: Option<Results>,
    /// The result of the test that was last run aside.
    tests_aside: Option<Arc<[Test]>>,
    /// Whether a stop of this launch has been shown.
    has_stopped: bool,
    /// Whether it has been released. A suite then stops no more.
    is_released: bool,
    /// Where the test that is being debugged starts, or a report gets its inputs, until the run has come there.
    awaited_line: Option<(SourceUri, u32)>,
    /// The results from before a fix, until the next launch has ended.
    before_fix: Option<Results>,
    /// How the last launch has differed from those.
    effect_of_fix: Option<Arc<str>>,
}

impl Launches {
    /// The last launch that the user has asked for, which is the one to repeat.
    pub fn last(&self) -> Option<&Launch> {
        self.interrupted.as_ref().map_or(&self.last, |earlier| &earlier.launch).as_ref()
    }

    /// The launch whose request has not been answered yet.
    pub(in crate::engine) fn awaited(&self) -> Option<&Launch> {
        if self.is_awaited() { self.last.as_ref() } else { None }
    }

    pub fn is_awaited(&self) -> bool {
        self.state == LaunchState::Awaited
    }

    /// Whether the last run that was started here has ended, and no other has come since.
    pub(in crate::engine) fn has_ended(&self) -> bool {
        !matches!(self.state, LaunchState::Idle | LaunchState::Awaited)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state, LaunchState::Failed(_))
    }

    pub fn output(&self) -> Option<&Arc<str>> {
        if let LaunchState::Output(text) | LaunchState::Failed(text) = &self.state { Some(text) } else { None }
    }

    /// They stay in view while one of them is run aside.
    pub fn tests(&self) -> Option<&Arc<[Test]>> {
        let state = self.interrupted.as_ref().map_or(&self.state, |earlier| &earlier.state);
        if let LaunchState::Tests(tests, _) = state { Some(tests) } else { None }
    }

    /// The test results as SAP has sent them.
    pub fn tests_answer(&self) -> Verbatim {
        if let LaunchState::Tests(_, answer) = &self.state { answer.clone() } else { Verbatim::default() }
    }

    /// Why there is no output, if the answer was lost.
    pub fn lost_output(&self) -> Option<&Arc<str>> {
        if let LaunchState::OutputLost(reason) = &self.state { Some(reason) } else { None }
    }

    pub(in crate::engine) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(in crate::engine) fn earlier_dump(&self) -> Option<&str> {
        self.earlier_dump.as_deref()
    }

    /// Gives its number.
    pub(super) fn begin(&mut self, launch: Launch, epoch: u64, shown_dump: Option<String>) -> u64 {
        let earlier_dump = shown_dump.or(self.earlier_dump.take());
        let (last, state, number) = (Some(launch), LaunchState::Awaited, self.number + 1);
        let before_fix = self.before_fix.take();
        *self = Self { last, state, number, epoch, earlier_dump, before_fix, ..Self::default() };
        self.number
    }

    /// With `interrupted`, the launch is run aside, and those results are shown again after it.
    pub(super) fn mark_traced(&mut self, interrupted: Option<Results>) {
        self.is_traced = true;
        self.interrupted = interrupted;
    }

    pub(super) fn note_stop(&mut self) {
        self.has_stopped = true;
    }

    pub(super) fn note_release(&mut self) {
        self.is_released = true;
    }

    /// SAP reports each runtime error in a suite as a run of its own, and may do so for each stop. Such a run is held
    /// only for someone who is debugging the suite, since it is all one run.
    pub(super) fn lets_pass(&self, is_dump: bool) -> bool {
        let is_debugged = self.has_stopped && !self.is_traced;
        self.awaited().is_some_and(Launch::is_tests) && (self.is_released || (is_dump && !is_debugged))
    }

    pub(super) fn stops_at_entry(&self) -> bool {
        self.is_traced && self.is_awaited()
    }

    pub fn effect_of_fix(&self) -> Option<&Arc<str>> {
        self.effect_of_fix.as_ref()
    }

    /// Of several fixes with no run in between, the results before the first count.
    pub(in crate::engine) fn compare_next_with(&mut self, before_fix: Results) {
        self.before_fix.get_or_insert(before_fix);
    }

    pub(super) fn set_awaited_line(&mut self, start: Option<(SourceUri, u32)>) {
        self.awaited_line = start;
    }

    pub(in crate::engine) fn awaited_line(&self) -> Option<&(SourceUri, u32)> {
        if self.is_awaited() { self.awaited_line.as_ref() } else { None }
    }

    pub(in crate::engine) fn results(&self) -> Results {
        Results { launch: self.last.clone(), state: self.state.clone() }
    }

    /// The results of the last traced launch, whether that was run aside or not.
    pub(in crate::engine) fn traced_tests(&self) -> Arc<[Test]> {
        self.tests_aside.as_ref().or(self.tests()).cloned().unwrap_or_default()
    }

    /// Tells whether that launch is still the last one.
    pub(super) fn end(&mut self, number: u64, outcome: LaunchState) -> bool {
        if number != self.number {
            return false;
        }

        self.state = outcome;
        if let Some(earlier) = self.interrupted.take() {
            self.tests_aside = self.tests().cloned();
            (self.last, self.state) = (earlier.launch, earlier.state);
        }
        if !self.is_traced {
            let before = self.before_fix.take();
            self.effect_of_fix = before.and_then(|before| before.difference_to(&self.results())).map(Arc::from);
        }
        true
    }

    /// The results of the last launch are not those of a run that was started elsewhere.
    pub(super) fn make_way_for_foreign_run(&mut self) {
        if !self.is_awaited() {
            self.state = LaunchState::Idle;
            self.effect_of_fix = None;
        }
    }

    pub(in crate::engine) fn end_as_recorded(&mut self, output: Option<Arc<str>>) {
        self.state = output.map_or(LaunchState::Idle, LaunchState::Output);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_belong_to_the_last_launch_and_to_no_other_run() {
        let mut launches = Launches::default();
        let first = launches.begin(Launch::http("/a").unwrap(), 1, Some("dump".into()));
        let second = launches.begin(Launch::http("/b").unwrap(), 2, None);
        assert!(!launches.end(first, LaunchState::Output("late".into())));
        launches.make_way_for_foreign_run();
        assert!(launches.is_awaited() && launches.output().is_none());

        assert!(launches.end(second, LaunchState::Failed("page".into())));
        assert!(launches.has_failed() && !launches.is_awaited() && launches.earlier_dump() == Some("dump"));
        launches.make_way_for_foreign_run();
        assert!(!launches.has_failed() && launches.output().is_none());
        assert_eq!(launches.last(), Some(&Launch::http("/b").unwrap()));
    }
}
