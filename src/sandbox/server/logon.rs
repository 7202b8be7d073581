//! Logon, CSRF tokens and stateful contexts.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::SERVER_NAME;
use super::Server;
use super::debuggee::Commands;
use super::editing::Lock;
use super::http::{Request, Response, fresh_id};
use crate::sandbox::{CLIENT, PASSWORD, USER};

/// The second user is there to be debugged by the first.
const USERS: [&str; 2] = [USER, "TESTER"];
const FAILURES_TO_LOCK: u32 = 5;
const SESSION_COOKIE: &str = "SAP_SESSIONID_SBX_001";
const CONTEXT_COOKIE: &str = "sap-contextid";

#[derive(Default)]
pub struct Logons {
    pub sessions: HashMap<String, Session>,
    /// By id, with the session that opened each.
    pub contexts: HashMap<String, (String, Arc<tokio::sync::Mutex<Context>>)>,
    pub failures: HashMap<String, u32>,
}

#[derive(Clone)]
pub struct Session {
    id: String,
    user: String,
    token: String,
}

/// An ABAP session. A stateless request gets one that ends with it.
#[derive(Default)]
pub struct Context {
    pub debuggee: Option<Commands>,
    pub has_attached: bool,
    pub locks: Vec<Arc<Lock>>,
}

impl Logons {
    fn log_on(&mut self, request: &Request) -> Option<Session> {
        if let Some(session) = request.cookie(SESSION_COOKIE).and_then(|id| self.sessions.get(id)) {
            return Some(session.clone());
        }

        let encoded = request.header("authorization").strip_prefix("Basic ")?;
        let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        let (user, password) = credentials.split_once(':')?;
        let user = user.to_uppercase();

        let failures = self.failures.entry(user.clone()).or_default();
        let is_known = USERS.contains(&user.as_str()) && matches!(request.optional("sap-client"), "" | CLIENT);
        if !is_known || password != PASSWORD || *failures >= FAILURES_TO_LOCK {
            *failures += 1;
            return None;
        }

        *failures = 0;
        let session = Session { id: fresh_id(), user, token: fresh_id() };
        self.sessions.insert(session.id.clone(), session.clone());
        Some(session)
    }
}

impl Server {
    pub(super) async fn admit(self: &Arc<Self>, mut request: Request) -> Response {
        if request.path == "/sap/public/bc/icf/logoff" {
            let (logons, id) = (&mut self.shared().logons, request.cookie(SESSION_COOKIE).unwrap_or_default());
            logons.sessions.remove(id);
            logons.contexts.retain(|_, (session, _)| session != id);
            return Response::page(200, "Logoff", "You have been logged off");
        }

        let Some(session) = self.shared().logons.log_on(&request) else {
            return Response::page(401, "Logon failed", "401 Not authorized")
                .with("www-authenticate", "Basic realm=\"SANDBOX\"");
        };
        request.user = session.user.clone();

        let needs_token = request.method != "GET" && request.path != super::soap::PATH;
        let mut response = if needs_token && request.header("x-csrf-token") != session.token {
            Response { status: 403, ..Response::text("CSRF token validation failed") }.with("x-csrf-token", "Required")
        } else {
            self.in_context(&request, &session).await
        };

        if request.method == "GET" && request.header("x-csrf-token").eq_ignore_ascii_case("fetch") {
            response = response.with("x-csrf-token", session.token);
        }
        if request.cookie(SESSION_COOKIE) != Some(&session.id) {
            response = response.with("set-cookie", format!("{SESSION_COOKIE}={}; path=/", session.id));
        }
        response
    }

    async fn in_context(self: &Arc<Self>, request: &Request, session: &Session) -> Response {
        let known = request.cookie(CONTEXT_COOKIE).filter(|id| *id != "0");
        let kind = request.header("x-sap-adt-sessiontype");
        let ends = kind == "stateless" || request.header("sap-adt-purpose") == "close-session" && !self.is_old();
        if ends || known.is_none() && kind != "stateful" {
            return self.answer_stateless(request, known).await;
        }

        let id = known.map_or_else(|| format!("SID%3aANON%3a{SERVER_NAME}%3a{}-NEW", fresh_id()), str::to_owned);
        if known.is_none() {
            self.shared().logons.contexts.insert(id.clone(), (session.id.clone(), Arc::default()));
        }
        let Some((_, context)) = self.shared().logons.contexts.get(&id).cloned() else {
            return Response::new(400, "text/html", "400 Session Timed Out").with("x-sap-icm-err-id", "ICMENOSESSION");
        };

        let response = self.answer(request, &mut *context.lock().await).await;
        response.with("set-cookie", format!("{CONTEXT_COOKIE}={id}; path=/"))
    }

    /// Ends the context that the request names, if any, and answers in one that lasts for this request only.
    async fn answer_stateless(self: &Arc<Self>, request: &Request, context_id: Option<&str>) -> Response {
        let ended = context_id.and_then(|id| self.shared().logons.contexts.remove(id));
        let response = self.answer(request, &mut Context::default()).await;
        if ended.is_none() {
            return response;
        }
        response.with("set-cookie", format!("{CONTEXT_COOKIE}=0; path=/"))
    }
}
