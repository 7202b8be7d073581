//! Whether a system can be debugged, step by step. It changes nothing there.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use serde::Serialize;

use super::call::{Call, Request};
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

/// How a window of desktop SAP GUI is made to stop at external breakpoints. Both rest on live reports.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GuiStep {
    OkCode,
    /// Old releases lack the OK code, and have a transaction that starts another.
    Transaction,
}

/// The program behind the OK code tells whether a release has that.
pub fn gui_step() -> Call<GuiStep> {
    let request = Request::get("/programs/programs/rs_adtdbg_activate_by_okcode").accept("application/*");
    request.reading(|response| response.text().map(|_| GuiStep::OkCode)).if_not_found(GuiStep::Transaction)
}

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
    let proxy_failure = match &answer {
        Ok(answer) if matches!(answer.status, 407 | 502..=504) => super::Error::in_answer(answer),
        _ => None,
    };
    let is_local = endpoint.url.host_str().is_some_and(|host| host == "localhost" || host.starts_with("127."));

    let tls = match (answer.err().or(proxy_failure), endpoint.url.scheme()) {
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
    plain.open().await.map_err(|error| Check::failed("logon", error))?;
    checks.push(Check::ok("logon", "accepted"));
    checks.push(check_csrf(plain).await?);
    checks.push(check_discovery(plain).await?);

    // One request answers two steps: whether the user may debug, and whether another debugger listens.
    let conflict = match plain.call(listener::check_conflict(identity).if_not_found(())).await {
        Err(error) if error.kind != ErrorKind::Conflict => return Err(Check::failed("authorisation", error)),
        outcome => outcome.err(),
    };
    checks.push(Check::ok("authorisation", format!("may debug the runs of {}", identity.subject())));
    checks.push(check_sessions(stateful).await?);

    let fix = "Close the other debugger, or take over when abapdbg asks.";
    checks.push(match conflict {
        Some(conflict) => Check::new("listener", Status::Warning, conflict.message, fix),
        None => Check::ok("listener", "no other debugger listens"),
    });
    Ok(())
}

async fn check_csrf(plain: &Session) -> Result<Check, Check> {
    let (cookies, has_token) = plain.holdings().await;
    if !has_token || cookies.is_empty() {
        let detail = if has_token { "the system's session cookie did not arrive" } else { "no CSRF token arrived" };
        return Err(Check::new("csrf", Status::Failed, detail, "Let proxies pass x-csrf-token and cookies."));
    }

    // Only a POST proves the token. This one lists a package that does not exist, so ADT's refusal is proof too.
    match plain.call(repository::members("DEVC/K", "$ABAPDBG_NO_PACKAGE")).await {
        Err(error) if error.answer.text().is_empty() && error.kind != ErrorKind::NotFound => {
            Err(Check::failed("csrf", error))
        }
        _ => Ok(Check::ok("csrf", "SAP takes the token in a POST")),
    }
}

async fn check_discovery(plain: &Session) -> Result<Check, Check> {
    let features = plain.call(repository::discover()).await.map_err(|error| Check::failed("discovery", error))?;
    if !features.has("/debugger/listeners") {
        let fix = "It needs SAP_BASIS 7.40 or later, and the user S_ADT_RES for /sap/bc/adt/debugger*.";
        return Err(Check::new("discovery", Status::Failed, "the system lists no debugger", fix));
    }

    let (mut missing, mut consequences) = (Vec::new(), Vec::new());
    for feature in [BATCH, WATCHPOINTS, CLASS_RUN, PROGRAM_RUN, UNIT_TESTS] {
        if !features.has(feature.path) {
            missing.push(feature.name);
            consequences.push(feature.without);
        }
    }
    if missing.is_empty() {
        return Ok(Check::ok("discovery", "every feature is there"));
    }
    let fix = format!("On this release, {}.", consequences.join("; "));
    Ok(Check::new("discovery", Status::Warning, format!("missing: {}", missing.join(", ")), &fix))
}

/// The call follows the session's logon. It proves that the context is found again, also behind a load balancer.
async fn check_sessions(stateful: &Session) -> Result<Check, Check> {
    let call = Request::get("/core/discovery").accept("*/*").meaning("");
    stateful.call(call).await.map_err(|error| Check::failed("sessions", error))?;

    let (cookies, _) = stateful.holdings().await;
    if !cookies.iter().any(|name| name == "sap-contextid") {
        let fix = "Releases below 7.51 may ignore stateful HTTP. Otherwise a proxy drops the sap-contextid cookie.";
        return Err(Check::new("sessions", Status::Failed, "a stateful request opened no context", fix));
    }
    Ok(Check::ok("sessions", "a stateful session is kept"))
}
