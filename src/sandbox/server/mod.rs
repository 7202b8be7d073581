//! The ADT resources, and what they share.

mod activation;
mod batch;
mod breakpoints;
mod browse;
mod coverage;
mod ddic;
mod debuggee;
mod dump_text;
mod dumps;
mod editing;
mod gateway;
mod http;
mod listeners;
mod logon;
mod navigation;
mod preview;
mod profile_views;
mod profiler;
mod runs;
mod soap;
mod stack;
mod transports;
mod unit;
mod usages;
mod values;
mod variables;
mod versions;
mod watchpoints;
mod webgui;
mod xml;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::request::Parts;
use tokio::sync::{Notify, oneshot};

use self::http::{ADT, Answer, Request, Response, SUBTYPE, debugger_failure, failure, not_found};
use self::logon::Context;
use super::repository::Repository;
use super::runtime::STACK_BYTES;
use super::{Options, Release};

const SERVER_NAME: &str = "sandbox_SBX_00";
/// A look-up and a syntax check send a whole source.
const MAX_BODY_BYTES: usize = 32 << 20;

pub struct Server {
    options: Options,
    active: Mutex<editing::Active>,
    shared: Mutex<Shared>,
    /// Wakes the listeners' polls.
    changed: Notify,
    /// What went wrong before the sandbox was started. It is made when it is first asked for.
    earlier_dumps: OnceLock<Vec<dumps::RecordedDump>>,
    earlier_errors: OnceLock<Vec<gateway::LoggedError>>,
}

#[derive(Default)]
struct Shared {
    logons: logon::Logons,
    breakpoints: HashMap<listeners::Owner, breakpoints::BreakpointSet>,
    listeners: HashMap<listeners::Owner, listeners::Listener>,
    waiting: Vec<listeners::WaitingRun>,
    dumps: Vec<dumps::RecordedDump>,
    gateway_errors: Vec<gateway::LoggedError>,
    profiler: profiler::Profiler,
    measurements: Vec<Arc<coverage::Measurement>>,
    edits: editing::Edits,
    runs: usize,
}

pub fn router(options: Options) -> anyhow::Result<axum::Router> {
    let active = editing::Active::new(Repository::load(options.source.as_deref())?).into();
    let (earlier_dumps, earlier_errors) = (OnceLock::new(), OnceLock::new());
    let server =
        Server { options, active, shared: Mutex::default(), changed: Notify::new(), earlier_dumps, earlier_errors };
    Ok(axum::Router::new().fallback(serve).layer(DefaultBodyLimit::max(MAX_BODY_BYTES)).with_state(Arc::new(server)))
}

async fn serve(State(server): State<Arc<Server>>, head: Parts, body: Bytes) -> axum::response::Response {
    let headers = head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    let request = Request::new(head.method.as_str(), &head.uri.to_string(), headers, &body);

    // In a task of its own: SAP finishes a request even when the client has gone.
    let answer = tokio::spawn(async move {
        if !server.options.latency.is_zero() {
            tokio::time::sleep(server.options.latency).await;
        }
        if request.path == "/sandbox/status" { server.status() } else { server.admit(request).await }
    });
    let answer = answer.await.unwrap_or_else(|error| Response::page(500, "Sandbox error", &error.to_string()));

    let mut head = axum::response::Response::builder().status(answer.status).header("sap-system", "SANDBOX");
    for (name, value) in answer.headers {
        head = head.header(name, value);
    }
    head.body(Body::from(answer.body)).unwrap_or_default()
}

impl Server {
    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_old(&self) -> bool {
        self.options.release == Release::R750
    }

    /// What clients have left on the server. SAP has no such resource.
    fn status(&self) -> Response {
        let shared = self.shared();
        let breakpoints: Vec<_> = shared.breakpoints.values().flat_map(|set| &set.rows).map(|row| &row.id).collect();
        let status = serde_json::json!({
            "breakpoints": breakpoints,
            "listeners": shared.listeners.len(),
            "runs": shared.runs,
            "sessions": shared.logons.sessions.len(),
            "contexts": shared.logons.contexts.len(),
            "failed_logons": shared.logons.failures.values().sum::<u32>(),
            "profile_requests": shared.profiler.counts().0,
            "profiles": shared.profiler.counts().1,
            "locks": shared.edits.locked_objects(),
            "inactive": shared.edits.inactive.values().map(|version| version.file.title()).collect::<Vec<_>>(),
            "writes": shared.edits.write_count(),
            "transports": shared.edits.transports.contents(),
        });
        Response::new(200, "application/json", status.to_string())
    }

    async fn answer(self: &Arc<Self>, request: &Request, context: &mut Context) -> Response {
        self.route(request, context).await.unwrap_or_else(|refusal| refusal).negotiated(request)
    }

    async fn route(self: &Arc<Self>, request: &Request, context: &mut Context) -> Answer {
        let Some(path) = request.path.strip_prefix(ADT) else {
            return match request.path.as_str() {
                webgui::PATH => self.web_gui(request).await,
                soap::PATH => self.call_function(request).await,
                _ => self.run_service(request).await,
            };
        };
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let is_debugger_scope = || request.optional("scope") == "debugger" || breakpoints::has_debugger_scope(request);
        let server = self.clone();

        match (request.method.as_str(), &segments[..]) {
            (_, ["debugger", "batch" | "stack", ..]) if self.is_old() => Err(not_found(&request.path)),
            ("POST", ["debugger", "batch"]) => Box::pin(self.batch(request, context)).await,
            (_, ["debugger", "listeners"]) => self.listeners(request).await,
            ("GET", ["debugger", "breakpoints", list]) => breakpoints::legal_values(list),
            ("GET", ["debugger", "breakpoints"]) => Ok(Response::empty()),
            (_, ["debugger", "breakpoints", ..]) if !is_debugger_scope() => self.external_breakpoints(request),
            (_, ["debugger", "variables", ..]) => {
                context.debuggee = None;
                Err(Response::page(500, "Application Server Error", "The debug session was ended by a runtime error"))
            }
            (_, ["debugger", ..]) => self.debug(request, context).await,
            ("POST", ["oo", "classrun", name]) => self.run_class(request, name).await,
            ("POST", ["programs", "programrun", name]) => self.run_program(request, name).await,
            ("POST", ["abapunit", "testruns"]) => self.run_tests(request).await,
            ("POST", ["datapreview", "freestyle"]) if !self.is_old() => {
                self.aside(request, |_, request, _| preview::free_sql(request)).await
            }
            ("POST", ["navigation", "target"]) => self.aside(request, navigation::target).await,
            ("POST", ["abapsource", "codecompletion", "elementinfo"]) => {
                self.aside(request, |repository, request, _| navigation::element_info(repository, request)).await
            }
            ("POST", ["repository", "informationsystem", "usageReferences"]) => {
                self.aside(request, usages::references).await
            }
            ("POST", ["repository", "informationsystem", "usageSnippets"]) => {
                self.aside(request, |repository, request, _| usages::snippets(repository, request)).await
            }
            ("GET", ["ddic", "elementinfo"]) => ddic::field_list(request, false),
            ("GET", ["ddic", "ddl", "elementinfo"]) => ddic::field_list(request, true),
            ("GET", ["ddic" | "bo" | "businessservices" | "messageclass", next, ..]) if *next != "typegroups" => {
                ddic::read(request, self.options.release)
            }
            ("POST", ["checkruns"]) => {
                self.aside(request, move |repository, request, _| server.check_objects(repository, request)).await
            }
            ("POST", ["activation"]) => {
                self.aside(request, move |repository, request, _| server.activate(repository, request)).await
            }
            ("GET", ["activation", "inactiveobjects"]) => Ok(self.inactive_objects(request)),
            ("POST", ["cts", "transportchecks"]) => self.check_transport(request),
            (_, ["runtime", "traces", "abaptraces", rest @ ..]) => self.profiler(request, rest),
            ("POST", ["runtime", "traces", "coverage", rest @ ..]) if rest.len() > 1 => self.coverage(request, rest),
            ("POST", _) if request.query.contains_key("_action") => self.lock_or_unlock(request, context),
            ("POST", ["oo", "classes", _, "includes"]) => self.create_test_include(request, context),
            ("PUT", _) => self.write(request, context),
            ("GET", ["runtime", rest @ ..]) => self.dumps(request, rest),
            ("GET", ["gw", "errorlog", rest @ ..]) if !self.is_old() => self.error_log(request, rest),
            ("GET", [.., "versions"] | [.., "versions", _, _, "content"]) => self.versions(request),
            _ => self.browse(request, &segments),
        }
    }

    /// Answers on a thread of its own, since parsers recurse and the work may take seconds.
    async fn aside(
        &self,
        request: &Request,
        work: impl FnOnce(&Repository, &Request, Release) -> Answer + Send + 'static,
    ) -> Answer {
        let (repository, request, release) = (self.repository(), request.clone(), self.options.release);
        let (reply, answer) = oneshot::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        // If the thread does not start, the reply is dropped with it.
        drop(thread.spawn(move || drop(reply.send(work(&repository, &request, release)))));
        answer.await.map_err(|_| Response::page(500, "Sandbox error", "The request's thread gave no answer"))?
    }

    /// Passes a request to the thread of the run that this context is attached to.
    async fn debug(&self, request: &Request, context: &mut Context) -> Answer {
        let method = request.optional("method");
        if method == "attach" {
            if std::mem::replace(&mut context.has_attached, true) {
                return Err(failure(500, "AdiFailed", "Debuggee already attached", &[(SUBTYPE, "attach")]));
            }
            context.debuggee = Some(self.claim(request.required("debuggeeId")?)?);
        } else if method == "getDebuggeeSessions" {
            return Ok(Response::data(
                "debugger.DebuggeesList",
                self.shared().waiting.iter().map(|run| run.news.clone()).collect(),
            ));
        } else if method == "detachDebugger" && request.query.contains_key("debuggeeId") {
            return self.claim(request.required("debuggeeId")?).map(|_| Response::empty());
        }

        let Some(debuggee) = &context.debuggee else {
            let status = if method.starts_with("step") {
                400
            } else if request.method == "GET" {
                404
            } else {
                500
            };
            return Err(debugger_failure(status, "noSessionAttached", &[]));
        };

        let (reply, answer) = oneshot::channel();
        drop(debuggee.send((request.clone(), reply)));
        answer.await.map_err(|_| run_has_ended(method))
    }
}

/// The failure for a request whose run ended before it answered.
fn run_has_ended(method: &str) -> Response {
    if method.starts_with("step") {
        return debugger_failure(500, "debuggeeEnded", &[]);
    }
    debugger_failure(500, method, &[("previous2ExceptionClassName", "CX_TPDA_SYS_COMM_SLAVENOTCONN")])
}
