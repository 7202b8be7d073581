//! Debugging one object once, to learn what a system can do. It writes no value, and its findings hold none.

use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::time::timeout;

use super::fallbacks::Feature;
use super::values::ROOT;
use super::{
    Arming, At, Ending, Engine, Error, Kind, Launch, ObjectKind, Reason, Result, Shape, SourceUri, Step, Target, Trace,
};
use crate::adt::{checkup, debuggee, listener, variables};

/// In the order of the report.
pub const PARTS: [&str; 11] = [
    "arm",
    "run",
    "attach",
    "stack",
    "variables",
    "step",
    "batch",
    "frame switch",
    "table page",
    "release",
    "clean-up",
];
const PATIENCE: Duration = Duration::from_secs(30);
const BATCH_STEPS: u32 = 2;
const PAGE_ROWS: u64 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Works,
    FallsBack,
    Fails,
    /// There was nothing to try it on.
    Skipped,
}

#[derive(Clone, Serialize)]
pub struct Tried {
    pub name: &'static str,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    pub detail: String,
}

type Outcome = Result<(Status, String)>;

fn works(detail: impl Into<String>) -> Outcome {
    Ok((Status::Works, detail.into()))
}

fn skipped(detail: &str) -> Outcome {
    Ok((Status::Skipped, detail.into()))
}

fn fails(detail: impl Into<String>) -> Outcome {
    Err(Error::new(Kind::Refused, detail))
}

pub struct Trial {
    engine: Engine,
    pub target: Target,
    pub launch: Launch,
    tried: parking_lot::Mutex<Vec<Tried>>,
}

impl Trial {
    /// Only reads. A class that cannot be run by itself is reached through its unit tests.
    pub async fn plan(engine: &Engine, object: &str, line: u32) -> Result<Self> {
        let source = engine.repository().resolve(object, None).await?;
        let main = source.with_include("main").unwrap_or(source.clone());
        let mut launch = Launch::object(&main)?;
        if main.kind() == ObjectKind::Class && !can_run(engine, &main).await? {
            let includes = engine.repository().metadata(&main).await?.includes;
            if includes.iter().any(|include| include.include() == "testclasses") {
                launch = Launch::tests(&main);
            }
        }
        Ok(Self { engine: engine.clone(), target: Target::Line { source, line }, launch, tried: Vec::new().into() })
    }

    /// Reads before it moves, since a move may end the run or leave its tables behind.
    pub async fn run(&self) {
        let is_stopped = self.attempt("arm", self.arm()).await
            && self.attempt("run", self.start()).await
            && self.attempt("attach", self.attach()).await;
        if !is_stopped {
            return;
        }

        self.attempt("stack", self.stack()).await;
        self.attempt("variables", self.variables()).await;
        self.attempt("frame switch", self.switch_frame()).await;
        self.attempt("table page", self.read_page()).await;
        self.attempt("step", self.step()).await;
        self.attempt("batch", self.batch()).await;
        self.attempt("release", self.release()).await;
    }

    /// Shuts the engine down, also after a trial that was cut short, and gives a finding for every part.
    pub async fn finish(self) -> Vec<Tried> {
        self.attempt("clean-up", self.clean_up()).await;

        let tried = self.tried.into_inner();
        let mut findings = Vec::new();
        for name in PARTS {
            let not_reached = Tried { name, status: Status::Skipped, ms: None, detail: "not reached".into() };
            findings.push(tried.iter().find(|tried| tried.name == name).cloned().unwrap_or(not_reached));
        }
        findings
    }

    /// Notes how the part has gone, and tells whether what needs it can go on.
    async fn attempt(&self, name: &'static str, part: impl Future<Output = Outcome>) -> bool {
        let start = Instant::now();
        let (status, detail) = match timeout(PATIENCE, part).await {
            Ok(Ok(finding)) => finding,
            Ok(Err(error)) if error.kind == Kind::NotStopped => {
                (Status::Skipped, "the run had ended: try a line with more statements after it".into())
            }
            Ok(Err(error)) => (Status::Fails, error.message),
            Err(_) => (Status::Fails, format!("Nothing came within {} s.", PATIENCE.as_secs())),
        };
        let ms = (status != Status::Skipped).then(|| start.elapsed().as_millis() as u64);
        self.tried.lock().push(Tried { name, status, ms, detail });
        status == Status::Works
    }

    fn here(&self) -> Result<At> {
        Ok(At { stop: self.engine.read(|state| state.require_stop().map(|stop| stop.id))?, frame: 0 })
    }

    /// The fallback for the first of these features that has failed, or else `otherwise`.
    fn unless_lacking(&self, features: &[Feature], otherwise: Outcome) -> Outcome {
        for feature in features {
            if let Some(cause) = self.engine.cause_of_lack(*feature) {
                return Ok((Status::FallsBack, format!("{}. {cause}", feature.fallback())));
            }
        }
        otherwise
    }

    fn require_not_lost(&self) -> Result<()> {
        match self.engine.read(|state| state.runs.ending().cloned()) {
            Some(Ending::Lost(reason)) => Err(Error::new(Kind::Lost, reason)),
            _ => Ok(()),
        }
    }

    async fn arm(&self) -> Outcome {
        match self.engine.set_breakpoints(vec![self.target.clone().into()]).await?.first() {
            Some(armed) if armed.arming() == Arming::Armed => works(format!("SAP has armed {}", armed.target)),
            other => {
                let reason = other.and_then(|breakpoint| breakpoint.message()).unwrap_or_default();
                fails(format!("SAP refuses {}: {reason}. Name the line of an executable statement.", self.target))
            }
        }
    }

    async fn start(&self) -> Outcome {
        let is_caught = self.engine.wait_until(PATIENCE, |state| state.runs.attaching() > 0 || state.run().is_some());
        tokio::select! {
            biased;
            true = is_caught => return works(format!("the listener has caught {}", self.launch)),
            ended = self.engine.launch(self.launch.clone()) => ended?,
        }

        // An attach that fails at once can be over before this task has looked.
        if self.require_not_lost().is_err() && self.engine.read(|state| state.runs.last_ended().is_some()) {
            return works(format!("the listener has caught {}", self.launch));
        }
        self.require_not_lost()?;
        if self.engine.read(|state| state.launch.has_failed()) {
            return fails("The run failed before it stopped. Name an object that runs to this line.");
        }
        fails(format!("The run ended without stopping. Name a line that running {} reaches.", self.launch))
    }

    async fn attach(&self) -> Outcome {
        self.engine.wait_until(PATIENCE, |state| state.runs.attaching() == 0).await;
        self.require_not_lost()?;
        match self.engine.read(|state| (state.dump().cloned(), state.stop().cloned())) {
            (Some(dump), _) => fails(format!("The run dumped with {} before it reached the line.", dump.error)),
            (None, Some(stop)) => works(format!("stopped at {}", stop.top().position())),
            (None, None) => fails("The run ended while it was being attached."),
        }
    }

    async fn stack(&self) -> Outcome {
        let entries = self.engine.ask(self.here()?, debuggee::stack()).await?;
        match entries.first().and_then(|top| top.place()) {
            Some(_) => works(format!("{} frames", entries.len())),
            None => fails("The innermost frame names no source."),
        }
    }

    async fn variables(&self) -> Outcome {
        let at = self.here()?;
        let links = self.engine.ask(at, variables::children(&[ROOT.into()])).await?.links;
        let scopes: Vec<String> = links.into_iter().map(|link| link.child_id).collect();
        let count = self.engine.open(at, &[], &scopes).await?.top_level().len();
        if self.engine.ask(at, variables::by_id(&["SY-SUBRC".into()])).await?.is_empty() {
            return fails("SAP gives no variable by name, not even SY-SUBRC.");
        }
        works(format!("{count} in view, and one by name"))
    }

    async fn switch_frame(&self) -> Outcome {
        let top = self.here()?;
        let entries = self.engine.ask(top, debuggee::stack()).await?;
        let Some(frame) = (1..entries.len()).find(|frame| entries[*frame].place().is_some()) else {
            return skipped("the run has no calling frame: try a line in a method or a form");
        };
        let selected = self.engine.ask(At { frame, ..top }, debuggee::selected_frame()).await?;
        if selected.is_some_and(|selected| selected != frame) {
            return fails("SAP takes the switch, but stays in the innermost frame.");
        }

        if debuggee::select_frame(&entries[frame]).is_none() {
            return Ok((Status::FallsBack, format!("{}.", Feature::FrameResource.fallback())));
        }
        self.unless_lacking(&[Feature::FrameResource], works("to a calling frame"))
    }

    async fn read_page(&self) -> Outcome {
        let top = self.here()?;
        let frames = self.engine.stop(top.stop)?.frames.clone();
        for frame in (0..frames.len()).filter(|frame| *frame == 0 || !frames[*frame].is_system) {
            let at = At { frame, ..top };
            // A frame that cannot be read has been reported with the frame switch.
            let Ok(values) = self.engine.evaluate(at, &[]).await else { break };
            for node in values.walk().into_iter().filter(|node| node.variable.shape == Shape::Table && node.can_open())
            {
                let table = self.engine.table(at, &node.path).await?;
                let mut columns = table.all_columns();
                columns.retain(|column| table.columns[*column].shape == Shape::Elementary);
                if !columns.is_empty() {
                    let rows = table.rows((1..=PAGE_ROWS).collect(), &columns).await?;
                    return self.unless_lacking(
                        &[Feature::TablePages],
                        works(format!("{} rows of {}", rows.len(), table.name)),
                    );
                }
            }
        }
        skipped("no table with rows is in view: try a line that has one")
    }

    /// `None` if the run may be moved.
    fn reason_to_stand_still(&self) -> Option<Outcome> {
        let commits = self.engine.read(|state| state.run().is_some_and(|run| run.is_non_exclusive));
        commits.then(|| skipped("the run is debugged non-exclusively, so a step would commit the database"))
    }

    async fn step(&self) -> Outcome {
        if let Some(reason) = self.reason_to_stand_still() {
            return reason;
        }

        let had_batches = !self.engine.avoids(Feature::Batches);
        let mut moved = self.engine.step(Step::Into, self.here()?.stop).await;
        if had_batches && self.engine.avoids(Feature::Batches) && self.here().is_ok() {
            // That only showed that no batch may hold a step. The next one goes by itself.
            moved = self.engine.step(Step::Into, self.here()?.stop).await;
        }

        moved?;
        self.require_not_lost()?;
        match self.engine.read(|state| state.stop().cloned()) {
            Some(stop) if stop.reason == Reason::Recovered => fails("SAP's answer to the step was lost or unreadable."),
            Some(stop) => works(format!("to {}", stop.top().position())),
            None => works("to the end of the run"),
        }
    }

    async fn batch(&self) -> Outcome {
        if self.engine.repository().has_resource("/debugger/batch").await != Some(true) {
            return Ok((Status::FallsBack, format!("{}. Its discovery lists none.", Feature::Batches.fallback())));
        }
        if let Some(reason) = self.reason_to_stand_still() {
            return self.unless_lacking(&[Feature::Batches], reason);
        }

        if !self.engine.avoids(Feature::Batches) {
            let trace = Trace { steps: BATCH_STEPS, step: Step::Into, until: None };
            self.engine.trace(trace, self.here()?.stop).await?;
            self.require_not_lost()?;
        }

        let outcome = match self.engine.read(|state| state.stop().map(|stop| stop.reason == Reason::Recovered)) {
            Some(true) => fails("SAP's answer to the batch was lost or unreadable."),
            _ => works(format!("{BATCH_STEPS} steps with their stacks and variables in one request")),
        };
        self.unless_lacking(&[Feature::Batches, Feature::LongBatches], outcome)
    }

    async fn release(&self) -> Outcome {
        self.here()?;
        let ids = self.engine.read(|state| state.breakpoints.iter().map(|breakpoint| breakpoint.id).collect());
        self.engine.remove_breakpoints(ids).await?;

        // The run may dump, or be caught again, on its way to the end.
        while self.engine.read(|state| state.run().is_some() || state.launch.is_awaited()) {
            if self.engine.read(|state| state.run().is_some()) {
                self.engine.release().await?;
            }
            self.engine.wait_until(PATIENCE, |state| state.stop().is_some() || !state.launch.is_awaited()).await;
        }
        self.unless_lacking(&[Feature::Detach], works("the run has gone on to its end"))
    }

    async fn clean_up(&self) -> Outcome {
        let engine = &self.engine;
        let (identity, can_check) = engine
            .read(|state| (state.listener.identity().clone(), state.listener.is_on() && !state.runs.is_any_attached()));

        let mut left = Vec::new();
        // If this fails, shutting down tries again and says what is left.
        if can_check && let Ok(Ok(())) = timeout(PATIENCE / 3, engine.stop_listening()).await {
            let is_registered = timeout(PATIENCE / 3, engine.browse(listener::is_registered(&identity))).await;
            if let Ok(Ok(true)) = is_registered {
                left.push("SAP still has a listener for this user, although ours was deleted.".into());
            }
        }

        left.extend(engine.shutdown().await);
        if left.is_empty() { works("breakpoint, listener and sessions are removed") } else { fails(left.join(" ")) }
    }
}

async fn can_run(engine: &Engine, class: &SourceUri) -> Result<bool> {
    let is_runnable = engine.repository().source(class).await?.text.to_lowercase().contains("if_oo_adt_classrun");
    Ok(is_runnable && engine.repository().has_resource(checkup::CLASS_RUN.path).await != Some(false))
}
