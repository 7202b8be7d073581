//! Whether a system can be debugged, step by step. It changes nothing there.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use serde::Serialize;

use super::call::Request;
use super::{Connection, ErrorKind, Identity, Lane, Session, listener, repository};

/// The steps, in the order in which each needs the one before.
pub const STEPS: [&str; 8] =
    ["connection", "tls", "logon", "csrf", "discovery", "authorisation", "sessions", "listener"];

#[derive(Clone, Copy)]
pub struct Feature {
    pub path: &'static str,
    pub name: &'static str,
    /// What follows if it is missing.
    pub without: &'static str,
}

const BATCH: Feature =
    Feature { path: "/debugger/batch", name: "batch requests", without: "a step takes four requests in place of one" };
pub const WATCHPOINTS: Feature =
    Feature { path: "/debugger/watchpoints", name: "watchpoints", without: "use a conditional breakpoint" };
pub const CLASS_RUN: Feature = Feature {
    path: "/oo/classrun",
    name: "class runs over ADT",
    without: "run the class's unit tests, or listen and start it elsewhere",
};
pub const PROGRAM_RUN: Feature = Feature {
    path: "/programs/programrun",
    name: "program runs over ADT",
    without: "listen, and start the program in WebGUI",
};
pub const UNIT_TESTS: Feature = Feature {
    path: "/abapunit/testruns",
    name: "unit test runs over ADT",
    without: "listen, and start the tests elsewhere",
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    Failed,
    Skipped,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix: String,
}

impl Check {
    pub fn new(name: &'static str, status: Status, detail: impl Into<String>, fix: &str) -> Self {
        Self { name, status, detail: detail.into(), fix: fix.into() }
    }

    /// Our messages give the cause first, and then the fix.
    pub fn failed(name: &'static str, message: impl ToString) -> Self {
        let message = message.to_string();
        let (detail, fix) = message.split_once(". ").unwrap_or((&message, "See docs/troubleshooting.md."));
        Self::new(name, Status::Failed, detail.trim_end_matches('.'), fix)
    }

    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Ok, detail, "")
    }
}

/// Connection and TLS. `connection` has no credentials, so that this cannot count as a failed logon.
pub async fn reach(connection: &Connection) -> Vec<Check> {
    let endpoint = &connection.endpoint;
    let reached = Check::ok("connection", format!("{} answers", endpoint.url.origin().ascii_serialization()));
    let answer = connection.send(&Request::get("/sap/public/ping").accept("*/*"), HeaderMap::new()).await;
    let by_proxy = answer
        .as_ref()
        .ok()
        .filter(|answer| matches!(answer.status, 407 | 502..=504))
        .and_then(super::Error::in_answer);
    let is_local = endpoint.url.host_str().is_some_and(|host| host == "localhost" || host.starts_with("127."));
    let tls = match (answer.err().or(by_proxy), endpoint.url.scheme()) {
        (Some(error), _) if error.kind == ErrorKind::Tls => Check::failed("tls", error),
        (Some(error), _) => return vec![Check::failed("connection", error)],
        (None, "http") if is_local => Check::ok("tls", "not used on loopback"),
        (None, "http") => {
            Check::new("tls", Status::Warning, "password and data travel unencrypted", "Use the system's HTTPS port.")
        }
        _ if endpoint.transport.is_insecure => {
            Check::new("tls", Status::Warning, "the certificate is not checked", "Set ca_file, and remove insecure.")
        }
        _ => Check::ok("tls", "the certificate is trusted"),
    };
    vec![reached, tls]
}

/// The steps from the logon on, up to the first that fails. The caller logs `plain` off.
pub async fn examine(connection: &Arc<Connection>, plain: &Session, identity: &Identity) -> Vec<Check> {
    let stateful = Session::new(connection, Lane::Stateful);
    let mut checks = Vec::new();
    let failure = steps(plain, &stateful, identity, &mut checks).await.err();
    checks.extend(failure);
    drop(stateful.close().await);
    checks
}

async fn steps(plain: &Session, stateful: &Session, identity: &Identity, checks: &mut Vec<Check>) -> Result<(), Check> {
    let failed = |name, detail, fix| Err(Check::new(name, Status::Failed, detail, fix));
    plain.open().await.map_err(|error| Check::failed("logon", error))?;
    checks.push(Check::ok("logon", "accepted"));

    let (cookies, has_token) = plain.holdings().await;
    if !has_token || cookies.is_empty() {
        let fix = "Let proxies pass x-csrf-token and cookies.";
        return failed(
            "csrf",
            if has_token { "the system's session cookie did not arrive" } else { "no CSRF token arrived" },
            fix,
        );
    }
    // Only a POST proves the token. This one lists a package that does not exist, so ADT's refusal is proof too.
    match plain.call(repository::members("DEVC/K", "$ABAPDBG_NO_PACKAGE")).await {
        Err(error) if error.answer.text().is_empty() && error.kind != ErrorKind::NotFound => {
            return Err(Check::failed("csrf", error));
        }
        _ => checks.push(Check::ok("csrf", "SAP takes the token in a POST")),
    }

    let features = plain.call(repository::discover()).await.map_err(|error| Check::failed("discovery", error))?;
    if !features.has("/debugger/listeners") {
        return failed(
            "discovery",
            "the system lists no debugger",
            "It needs SAP_BASIS 7.40 or later, and the user S_ADT_RES for /sap/bc/adt/debugger*.",
        );
    }
    let missing: Vec<_> = [BATCH, WATCHPOINTS, CLASS_RUN, PROGRAM_RUN, UNIT_TESTS]
        .into_iter()
        .filter(|feature| !features.has(feature.path))
        .collect();
    let list = |part: fn(&Feature) -> &str, joint| missing.iter().map(part).collect::<Vec<_>>().join(joint);
    checks.push(if missing.is_empty() {
        Check::ok("discovery", "every feature is there")
    } else {
        Check::new(
            "discovery",
            Status::Warning,
            format!("missing: {}", list(|feature| feature.name, ", ")),
            &format!("On this release, {}.", list(|feature| feature.without, "; ")),
        )
    });

    let conflict = match plain.call(listener::check_conflict(identity).if_not_found(())).await {
        Err(error) if error.kind != ErrorKind::Conflict => return Err(Check::failed("authorisation", error)),
        outcome => outcome.err(),
    };
    checks.push(Check::ok("authorisation", format!("may debug the runs of {}", identity.subject())));

    // The second request proves that the context is found again, also behind a load balancer.
    stateful
        .call(Request::get("/core/discovery").accept("*/*").meaning(""))
        .await
        .map_err(|error| Check::failed("sessions", error))?;
    if !stateful.holdings().await.0.iter().any(|name| name == "sap-contextid") {
        let fix = "Releases below 7.51 may ignore stateful HTTP. Otherwise a proxy drops the sap-contextid cookie.";
        return failed("sessions", "a stateful request opened no context", fix);
    }
    checks.push(Check::ok("sessions", "a stateful session is kept"));

    checks.push(match conflict {
        Some(conflict) => Check::new(
            "listener",
            Status::Warning,
            conflict.message,
            "Close the other debugger, or take over when abapdbg asks.",
        ),
        None => Check::ok("listener", "no other debugger listens"),
    });
    Ok(())
}
