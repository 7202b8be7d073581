//! Why did it not stop? Checks what can be checked, and names what cannot.

use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use tokio::time::timeout;

use super::{Arming, Breakpoint, Engine, ListenerStatus, Snapshot, SourceUri, Target};
use crate::adt::ErrorKind;
use crate::adt::listener::{self, Mode};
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
}

fn hint(finding: Finding, text: impl Into<String>) -> Hint {
    Hint { finding, text: text.into() }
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
            let since = state
                .breakpoints
                .armed_at()
                .map(|time| format!(", last at {}", clock::local(time, clock::TIME_OF_DAY)));
            let since = since.unwrap_or_default();
            hints.push(hint(
                Finding::Possible,
                format!("Only requests that start after arming stop{since}. Start the run again, or reload the app."),
            ));
            hints.push(hint(Finding::Possible, match state.listener.identity().mode {
                Mode::User => "A run in desktop SAP GUI does not stop here. HTTP, OData, RFC, WebGUI and ADT runs do. On new releases the OK code /H_REACTIVATE_EXTD_DBG enables a GUI session.",
                Mode::Terminal => "In terminal mode, only requests that carry this terminal id stop. User mode is the safer choice.",
            }));
        }
        hints.sort_by_key(|hint| hint.finding);
        hints
    }

    async fn about_listener(&self, state: &Snapshot) -> Hint {
        let problem = |text| hint(Finding::Problem, text);
        let client = if state.system.client.is_empty() {
            "the default client".into()
        } else {
            format!("client {}", state.system.client)
        };
        let whom = format!("{} in {client}", state.listener.identity().subject());
        match (state.listener.status(), self.rejection()) {
            (_, Some(rejection)) => return problem(rejection.message),
            (ListenerStatus::Off | ListenerStatus::Starting, _) => {
                return problem(format!(
                    "Nothing is listening for {whom}, so no run stops. Set a breakpoint, or listen."
                ));
            }
            (ListenerStatus::Retrying(reason), _) => return problem(format!("The listener is reconnecting. {reason}")),
            (ListenerStatus::Conflict(error), _) => {
                return problem(format!(
                    "{}. It gets the stops: close it, or take over.",
                    error.message.trim_end_matches('.')
                ));
            }
            (ListenerStatus::Failed(error), _) => return problem(format!("The listener has failed. {error}")),
            (ListenerStatus::On, _) => {}
        }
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
        let warn = |name| {
            hint(
                Finding::Problem,
                format!(
                    "{name} has changes that are not activated. Only the active version runs, and its lines may differ."
                ),
            )
        };
        drafts.await.into_iter().flatten().map(warn).collect()
    }
}

fn about_breakpoints(state: &Snapshot) -> Vec<Hint> {
    let mut hints: Vec<_> = state.breakpoints.iter().filter_map(|breakpoint| about_one(state, breakpoint)).collect();
    let armed = state.breakpoints.iter().filter(|known| known.arming() == Arming::Armed).count();
    match armed {
        0 if state.breakpoints.is_empty() => hints.push(hint(Finding::Problem, "No breakpoint is set.")),
        0 if state.breakpoints.is_muted() => {
            hints.push(hint(Finding::Problem, "The breakpoints are muted, so none of them stops a run."));
        }
        0 => hints.push(hint(Finding::Problem, "No breakpoint is armed.")),
        _ => hints
            .push(hint(Finding::Fine, format!("SAP has armed {armed} of {} breakpoints.", state.breakpoints.len()))),
    }
    hints
}

fn about_one(state: &Snapshot, breakpoint: &Breakpoint) -> Option<Hint> {
    let is_standard = breakpoint.target.place().is_some_and(|(source, _)| !source.name().starts_with(['Y', 'Z', '/']));
    let arming = breakpoint.arming();
    let finding =
        if matches!(arming, Arming::Disabled | Arming::Refused) { Finding::Problem } else { Finding::Possible };
    let is_statement = matches!(breakpoint.target, Target::Statement { .. });
    let text = if arming == Arming::Muted {
        return None;
    } else if arming == Arming::Disabled {
        "is disabled".into()
    } else if arming == Arming::Refused {
        format!("is refused: {}", breakpoint.message().unwrap_or_default())
    } else if arming == Arming::Pending && is_statement && breakpoint.note.is_none() {
        "stops only a run that was started here, or that another breakpoint has caught".into()
    } else if let Some(note) = breakpoint.message() {
        format!("has a remark: {note}")
    } else if is_standard && !state.listener.settings().system_debugging {
        "is in SAP's own code. If that is a system program, it stops only with system debugging".into()
    } else if matches!(breakpoint.target, Target::Exception { .. }) && breakpoint.hits == 0 {
        "stops only if the exception is caught somewhere. An uncaught one ends in a dump".into()
    } else if breakpoint.log.is_some() {
        "logs and goes on".into()
    } else if let Some(count) = breakpoint.hit_count
        && breakpoint.hits < count
    {
        format!("stops from hit {count} on, and has had {}", breakpoint.hits)
    } else if let Some(condition) = &breakpoint.condition
        && breakpoint.hits == 0
    {
        format!("stops only if {condition}")
    } else {
        return None;
    };
    Some(hint(finding, format!("The breakpoint at {} {text}.", breakpoint.target)))
}
