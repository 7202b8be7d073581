//! Why did it not stop? Checks what can be checked, and names what cannot.

use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use tokio::time::timeout;

use super::{Arming, Breakpoint, Engine, ListenerStatus, Snapshot, SourceUri, Target};
use crate::adt::checkup::GuiStep;
use crate::adt::listener::{self, Mode};
use crate::adt::{ErrorKind, Identity};
use crate::clock;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Problem,
    /// May be the cause, and cannot be checked from here.
    Possible,
    Fine,
}

pub struct Hint {
    pub finding: Finding,
    pub text: String,
    /// The line of a breakpoint that the last run has not come to. An origin can tell why.
    pub unreached: Option<(SourceUri, u32)>,
    /// What is to be typed into SAP GUI's command field.
    pub command: Option<String>,
}

fn hint(finding: Finding, text: impl Into<String>) -> Hint {
    Hint { finding, text: text.into(), unreached: None, command: None }
}

fn problem(text: impl Into<String>) -> Hint {
    hint(Finding::Problem, text)
}

impl Engine {
    /// Problems first. Asks the system only if something is armed or listening.
    pub async fn hints(&self) -> Vec<Hint> {
        let state = self.snapshot();
        if state.system.is_replay {
            return vec![hint(Finding::Fine, "This is a recording. Its history lists the stops.")];
        }

        let mut hints = vec![self.about_listener(&state).await];
        hints.extend(about_breakpoints(&state));
        if state.listener.is_on() {
            hints.extend(timeout(PATIENCE, self.about_drafts(&state)).await.unwrap_or_default());
            let unreached = about_unreached_lines(&state);
            // A run that was started here was started after arming, and not in SAP GUI.
            if unreached.is_empty() {
                hints.push(about_time_of_arming(&state));
                let step = timeout(PATIENCE, self.repository().gui_step()).await.unwrap_or_default();
                hints.push(about_mode(state.listener.identity(), step));
            }
            hints.extend(unreached);
        }

        hints.sort_by_key(|hint| hint.finding);
        hints
    }

    async fn about_listener(&self, state: &Snapshot) -> Hint {
        let client = if state.system.client.is_empty() {
            "the default client".into()
        } else {
            format!("client {}", state.system.client)
        };
        let whom = format!("{} in {client}", state.listener.identity().subject());

        if let Some(rejection) = self.rejection() {
            return problem(rejection.message);
        }
        match state.listener.status() {
            ListenerStatus::Off | ListenerStatus::Starting => {
                problem(format!("Nothing is listening for {whom}, so no run stops. Set a breakpoint, or listen."))
            }
            ListenerStatus::Retrying(reason) => problem(format!("The listener is reconnecting. {reason}")),
            ListenerStatus::Conflict(error) => {
                problem(format!("{}. It gets the stops: close it, or take over.", error.message.trim_end_matches('.')))
            }
            ListenerStatus::Failed(error) => problem(format!("The listener has failed. {error}")),
            ListenerStatus::On => self.about_registration(state, &whom).await,
        }
    }

    /// Asks SAP whether it has the listener that is taken to be on.
    async fn about_registration(&self, state: &Snapshot, whom: &str) -> Hint {
        let ask = async {
            self.await_registration().await;
            self.core.control.call(listener::check_conflict(state.listener.identity()).if_not_found(())).await?;
            self.core.control.call(listener::is_registered(state.listener.identity())).await
        };

        match timeout(PATIENCE, ask).await {
            Ok(Ok(true)) => hint(
                Finding::Fine,
                format!("SAP has our listener for {whom}, and no other. Runs of another user or client do not stop."),
            ),
            Ok(Ok(false)) => problem(format!("SAP has no listener for {whom}. Stop listening, and start again.")),
            Ok(Err(error)) if error.kind == ErrorKind::Conflict => {
                problem(format!("{error}. It gets the stops: close it, or take over."))
            }
            Ok(Err(error)) => problem(format!("The listener for {whom} cannot be checked. {error}")),
            Err(_) => problem(format!("The listener for {whom} cannot be checked: the system does not answer.")),
        }
    }

    async fn about_drafts(&self, state: &Snapshot) -> Vec<Hint> {
        let sources =
            state.breakpoints.iter().filter(|known| known.enabled).filter_map(|known| Some(known.target.place()?.0));
        let objects: IndexMap<&str, &SourceUri> = sources.map(|source| (source.object_uri(), source)).collect();
        let drafts = join_all(objects.values().map(|source| async {
            self.repository().metadata(source).await.is_ok_and(|known| known.has_draft).then(|| source.name())
        }));

        let mut hints = Vec::new();
        for name in drafts.await.into_iter().flatten() {
            hints.push(problem(format!(
                "{name} has changes that are not activated. Only the active version runs, and its lines may differ."
            )));
        }
        hints
    }
}

fn about_unreached_lines(state: &Snapshot) -> Vec<Hint> {
    let Some(launch) = state.launch.last().filter(|_| state.launch.has_ended() && state.runs.is_empty()) else {
        return Vec::new();
    };

    let mut hints = Vec::new();
    for breakpoint in state.breakpoints.iter().filter(|known| known.has_met_last_run && known.hits == 0) {
        if breakpoint.arming() == Arming::Armed
            && breakpoint.condition.is_none()
            && let Some((source, line)) = breakpoint.target.place()
        {
            let text = format!(
                "The run of {launch} has ended, and has not stopped at {}. It may not have come there.",
                breakpoint.target
            );
            hints.push(Hint { unreached: Some((source.clone(), line)), ..hint(Finding::Possible, text) });
        }
    }
    hints
}

fn about_time_of_arming(state: &Snapshot) -> Hint {
    let since = match state.breakpoints.armed_at() {
        Some(time) => format!(", last at {}", clock::local(time, clock::TIME_OF_DAY)),
        None => String::new(),
    };
    let text = format!("Only requests that start after arming stop{since}. Start the run again, or reload the app.");
    hint(Finding::Possible, text)
}

/// `step` is `None` if the system does not tell which it has.
fn about_mode(identity: &Identity, step: Option<GuiStep>) -> Hint {
    if identity.mode == Mode::Terminal {
        let text = "In terminal mode, only requests that carry this terminal id stop. User mode is the safer choice.";
        return hint(Finding::Possible, text);
    }

    let user = &identity.user;
    let by_ok_code = format!("/H_REACTIVATE_EXTD_DBG KIND=USER USER={user}");
    let by_transaction =
        format!("enter your transaction, {user} as both users, and switch the navigation to Eclipse off");
    let (what_to_do, command) = match step {
        Some(GuiStep::OkCode) => ("Before each run, enter this in its command field:".into(), by_ok_code),
        Some(GuiStep::Transaction) => {
            (format!("Start each run from this transaction, where you {by_transaction}:"), "/nSADT_START_TCODE".into())
        }
        None => {
            (format!("On 7.50, start SADT_START_TCODE, {by_transaction}. On newer releases, enter this:"), by_ok_code)
        }
    };

    let text = format!("A window of desktop SAP GUI stops only once it has been enabled. {what_to_do}");
    Hint { command: Some(command), ..hint(Finding::Possible, text) }
}

fn about_breakpoints(state: &Snapshot) -> Vec<Hint> {
    let mut hints: Vec<_> = state.breakpoints.iter().filter_map(|breakpoint| about_one(state, breakpoint)).collect();
    let armed = state.breakpoints.iter().filter(|known| known.arming() == Arming::Armed).count();

    hints.push(if armed > 0 {
        hint(Finding::Fine, format!("SAP has armed {armed} of {} breakpoints.", state.breakpoints.len()))
    } else if state.breakpoints.is_empty() {
        problem("No breakpoint is set.")
    } else if state.breakpoints.is_muted() {
        problem("The breakpoints are muted, so none of them stops a run.")
    } else {
        problem("No breakpoint is armed.")
    });
    hints
}

fn about_one(state: &Snapshot, breakpoint: &Breakpoint) -> Option<Hint> {
    let (finding, text) = match breakpoint.arming() {
        Arming::Muted => return None,
        Arming::Disabled => (Finding::Problem, "is disabled".into()),
        Arming::Refused => (Finding::Problem, format!("is refused: {}", breakpoint.message().unwrap_or_default())),
        _ => (Finding::Possible, reason_to_pass(state, breakpoint)?),
    };
    Some(hint(finding, format!("The breakpoint at {} {text}.", breakpoint.target)))
}

/// Why a run may pass a breakpoint that is switched on.
fn reason_to_pass(state: &Snapshot, breakpoint: &Breakpoint) -> Option<String> {
    let is_statement = matches!(breakpoint.target, Target::Statement { .. });
    if is_statement && breakpoint.arming() == Arming::Pending && breakpoint.note.is_none() {
        return Some("stops only a run that was started here, or that another breakpoint has caught".into());
    }
    if let Some(note) = breakpoint.message() {
        return Some(format!("has a remark: {note}"));
    }

    let is_standard = breakpoint.target.place().is_some_and(|(source, _)| !source.name().starts_with(['Y', 'Z', '/']));
    if is_standard && !state.listener.settings().system_debugging {
        return Some("is in SAP's own code. If that is a system program, it stops only with system debugging".into());
    }
    if matches!(breakpoint.target, Target::Exception { .. }) && breakpoint.hits == 0 {
        return Some("stops only if the exception is caught somewhere. An uncaught one ends in a dump".into());
    }

    if breakpoint.log.is_some() {
        return Some("logs and goes on".into());
    }
    if let Some(count) = breakpoint.hit_count
        && breakpoint.hits < count
    {
        return Some(format!("stops from hit {count} on, and has had {}", breakpoint.hits));
    }
    let condition = breakpoint.condition.as_ref().filter(|_| breakpoint.hits == 0)?;
    Some(format!("stops only if {condition}"))
}
