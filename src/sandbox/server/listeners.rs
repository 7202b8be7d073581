//! Listeners, and the stopped runs that wait for one to attach.

use std::time::Duration;

use super::Server;
use super::debuggee::Commands;
use super::http::{Answer, Request, Response, debugger_failure, fresh_id, not_found};
use super::xml::Element;

/// Whose runs a listener or a breakpoint set is for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    User(String),
    Terminal(String),
}

impl Owner {
    pub fn named(parameter: impl Fn(&str) -> Option<String>) -> Self {
        match parameter("debuggingMode").as_deref() {
            Some("terminal") => Self::Terminal(parameter("terminalId").unwrap_or_default()),
            _ => Self::User(parameter("requestUser").unwrap_or_default()),
        }
    }

    pub fn covers(&self, run: &Request) -> bool {
        match self {
            Self::User(user) => *user == run.user,
            Self::Terminal(id) => !id.is_empty() && run.header("sap-passport").contains(id),
        }
    }
}

pub struct Listener {
    ide: String,
    /// Names the poll that gets the hits.
    poll: String,
}

/// A stopped run that no client has attached to yet.
pub struct WaitingRun {
    pub id: String,
    pub owner: Owner,
    /// What a listener is told of it.
    pub news: Element,
    pub is_reported: bool,
    pub commands: Commands,
}

impl Server {
    pub(super) async fn listeners(&self, request: &Request) -> Answer {
        let owner = Owner::named(|name| request.query.get(name).cloned());
        if request.method == "DELETE" {
            self.remove_listener(&owner, request.optional("ideId"));
            return Ok(Response::empty());
        }

        // `None` if nobody listens for this owner.
        let is_other_ide =
            self.shared().listeners.get(&owner).map(|listener| listener.ide != request.optional("ideId"));
        let checks_conflict = request.optional("checkConflict") == "true";
        if checks_conflict && is_other_ide == Some(true) {
            let text = format!(
                "Another session already exists with global debugging scope for user {}",
                request.optional("requestUser")
            );
            return Err(debugger_failure(
                409,
                "conflictDetected",
                &[("conflictText", &text), ("ideUser", &request.user)],
            ));
        }

        if request.method == "GET" {
            return if checks_conflict || is_other_ide.is_some() { Ok(Response::empty()) } else { Err(not_found(" ")) };
        }

        let patience = Duration::from_secs(request.optional("timeout").parse().unwrap_or(240).min(600));
        tokio::time::timeout(patience, self.poll(request, owner)).await.unwrap_or_else(|_| Ok(Response::empty()))
    }

    fn remove_listener(&self, owner: &Owner, ide: &str) {
        let mut shared = self.shared();
        shared.listeners.remove(owner);
        // An IDE's own breakpoints go with its listener, and all of the user's if the request names no IDE.
        shared.breakpoints.retain(|known, set| known != owner || !(ide.is_empty() || set.ide == ide));
        self.changed.notify_waiters();
    }

    /// Waits until a run stops, or until another poll or a `DELETE` ends this one.
    async fn poll(&self, request: &Request, owner: Owner) -> Answer {
        let (ide, poll) = (request.optional("ideId"), fresh_id());
        self.shared().listeners.insert(owner.clone(), Listener { ide: ide.into(), poll: poll.clone() });
        self.changed.notify_waiters();

        loop {
            let changed = self.changed.notified();
            {
                let mut shared = self.shared();
                match shared.listeners.get(&owner) {
                    Some(listener) if listener.poll == poll => {}
                    Some(listener) if listener.ide != ide => {
                        return Err(debugger_failure(409, "conflictNotification", &[]));
                    }
                    _ => return Ok(Response::empty()),
                }

                if let Some(run) = shared.waiting.iter_mut().find(|run| run.owner == owner && !run.is_reported) {
                    run.is_reported = true;
                    return Ok(Response::data("debugger.DebuggeesList", vec![run.news.clone()]));
                }
            }
            changed.await;
        }
    }

    /// A waiting run can be claimed once.
    pub(super) fn claim(&self, id: &str) -> Result<Commands, Response> {
        let waiting = &mut self.shared().waiting;
        let index =
            waiting.iter().position(|run| run.id == id).ok_or_else(|| debugger_failure(500, "invalidDebuggee", &[]))?;
        Ok(waiting.remove(index).commands)
    }
}
