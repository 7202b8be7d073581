//! One lane to the system, with its own cookies and CSRF token.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::percent_decode_str;
use reqwest::header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE};
use tokio_util::sync::CancellationToken;

use super::advice;
use super::call::{Call, ROOT, Request, Response};
use super::connection::{Connection, Credentials, Purpose};
use super::cookies::Cookies;
use super::error::{Error, ErrorKind, Result, page_text};

/// Sent in place of a CSRF token, it asks for one.
const FETCH_TOKEN: &str = "fetch";
const TOKEN: &str = "x-csrf-token";
const CONTEXT: &str = "sap-contextid";
const SESSION_TYPE: &str = "x-sap-adt-sessiontype";
const LOGOFF: &str = "/sap/public/bc/icf/logoff";
/// Parallel requests on an expired session would each try the password, which may have been changed since.
const MAY_HAVE_EXPIRED: Duration = Duration::from_secs(300);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(400)];

#[derive(Clone, PartialEq)]
pub enum Lane {
    Stateless,
    Stateful,
    /// Stateful, bound to one run, and of no use once its context is gone. Holds the run's application server.
    Debug {
        instance: String,
    },
}

pub struct Session {
    connection: Arc<Connection>,
    lane: Lane,
    logon: tokio::sync::Mutex<Option<Arc<Logon>>>,
    /// When the request was sent that lasts as long as ABAP code runs, while its answer is awaited.
    running_since: parking_lot::Mutex<Option<Instant>>,
    given_up: CancellationToken,
}

struct Logon {
    jar: Arc<Cookies>,
    token: String,
    /// By the wall clock, which goes on while a laptop sleeps.
    last_use: parking_lot::Mutex<SystemTime>,
}

impl Logon {
    fn new(jar: Arc<Cookies>, token: &str) -> Self {
        Self { jar, token: token.into(), last_use: SystemTime::now().into() }
    }
}

/// Why a request is worth a second try.
enum Staleness {
    Token,
    Session,
}

fn demands_token(response: &Response) -> bool {
    response.status == 403 && response.header(TOKEN).eq_ignore_ascii_case("required")
}

/// For a failure on the way to a request, which itself has not left.
fn before_sending(error: Error) -> Error {
    if error.kind == ErrorKind::Interrupted { Error { kind: ErrorKind::Unreachable, ..error } } else { error }
}

impl Session {
    pub fn new(connection: &Arc<Connection>, lane: Lane) -> Self {
        Self {
            connection: connection.clone(),
            lane,
            logon: None.into(),
            running_since: None.into(),
            given_up: CancellationToken::new(),
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Whether this debug session is known to run on that application server. It is if it has asked for it, or if
    /// its context says so: SAP's balancer routes by the server's name in that cookie.
    pub fn is_on(&mut self, server: &str) -> bool {
        let url = self.connection.url(&format!("{ROOT}/debugger"));
        let context = self.logon.get_mut().as_ref().and_then(|logon| logon.jar.value(CONTEXT, &url));
        let context = percent_decode_str(&context.unwrap_or_default()).decode_utf8_lossy().into_owned();
        self.lane == Lane::Debug { instance: server.into() } || context.starts_with(&format!("SID:ANON:{server}:"))
    }

    /// For a debug session that `is_on` that server.
    pub fn routed_to(self, server: &str) -> Self {
        Self { lane: Lane::Debug { instance: server.into() }, ..self }
    }

    pub async fn call<T, Effect>(&self, call: Call<T, Effect>) -> Result<T> {
        self.open().await.map_err(before_sending)?;
        let mut pauses = RETRY_PAUSES.iter();
        loop {
            let outcome = self.send(&call.request).await.and_then(|response| self.read_and_explain(&call, &response));
            match (&outcome, pauses.next()) {
                (Err(error), Some(pause)) if error.kind == ErrorKind::Interrupted && call.request.repeatable => {
                    tokio::time::sleep(*pause).await;
                }
                _ => return outcome,
            }
        }
    }

    fn read_and_explain<T, Effect>(&self, call: &Call<T, Effect>, response: &Response) -> Result<T> {
        let outcome = call.read(response);
        let has_failed = outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::Ended);
        self.connection.traffic.explain(response.exchange, call.explain(&outcome), has_failed);
        if let Err(error) = &outcome {
            tracing::info!(id = response.exchange, kind = ?error.kind, "the answer is a failure");
        }
        outcome
    }

    /// Logs on now, so that the first request does not have to.
    pub async fn open(&self) -> Result<()> {
        let mut pauses = RETRY_PAUSES.iter();
        loop {
            match (self.log_on(None).await, pauses.next()) {
                (Err(error), Some(pause)) if error.kind == ErrorKind::Interrupted => tokio::time::sleep(*pause).await,
                (outcome, _) => return outcome.map(drop),
            }
        }
    }

    /// For how long ABAP code has been running for a request of this session, if it is.
    pub fn running_for(&self) -> Option<Duration> {
        self.running_since.lock().map(|since| since.elapsed())
    }

    /// Fails the request that is on its way and all later ones, so that the session can only be closed.
    pub fn give_up(&self) {
        self.given_up.cancel();
    }

    /// A pause between two tries, which ends early if the session is given up.
    pub async fn pause(&self, duration: Duration) {
        self.given_up.run_until_cancelled(tokio::time::sleep(duration)).await;
    }

    pub(super) async fn send(&self, request: &Request) -> Result<Response> {
        *self.running_since.lock() = request.deadline.is_none().then(Instant::now);
        let outcome = self.given_up.run_until_cancelled(self.send_with_renewal(request)).await;
        *self.running_since.lock() = None;
        outcome.unwrap_or_else(|| Err(Error::new(ErrorKind::GivenUp, "The run has been released.")))
    }

    /// Renews a stale token or session once. What may have run is sent again only if it is repeatable.
    async fn send_with_renewal(&self, request: &Request) -> Result<Response> {
        let mut logon = self.log_on(None).await?;
        if request.takes_any_answer && request.method != reqwest::Method::GET {
            // It is not sent again whatever the answer, so its token must be fresh.
            logon = self.prove(&logon).await.map_err(before_sending)?;
        } else if logon.last_use.lock().elapsed().is_ok_and(|idle| idle > MAY_HAVE_EXPIRED) {
            logon = self.prove(&logon).await?;
        }

        let response = self.exchange(request, &logon).await?;
        if request.takes_any_answer {
            return Ok(response);
        }

        // A logon form, or a 401 where no fresh session can help. Either may have counted as a failed logon.
        let is_debug = matches!(self.lane, Lane::Debug { .. });
        if (response.status < 300 && response.is_page()) || (response.status == 401 && is_debug) {
            let rejection = self.prove(&logon).await.err().filter(|error| error.kind == ErrorKind::Logon);
            return rejection.map_or(Ok(response), Err);
        }

        let Some(staleness) = self.staleness(request, &response) else { return Ok(response) };
        self.connection.traffic.explain(response.exchange, "the session is stale: renewing it".into(), false);
        if response.status == 401 {
            *self.connection.last_proof.lock().await = None;
        } else if matches!(staleness, Staleness::Session) {
            self.abandon(logon.jar.clone()).await;
        }

        let renewed = self.log_on(Some((&logon, staleness))).await?;
        let response = self.exchange(request, &renewed).await?;
        match self.refusal_after_renewal(request, &response, &renewed) {
            Some(refusal) => {
                self.connection.traffic.explain(response.exchange, refusal.meaning(), true);
                Err(refusal)
            }
            None => Ok(response),
        }
    }

    /// The logon has just worked, so a refusal is about the one request, and others may go on.
    fn refusal_after_renewal(&self, request: &Request, response: &Response, renewed: &Logon) -> Option<Error> {
        if response.status == 401 {
            let refusal =
                Error::new(ErrorKind::Refused, "SAP refuses this request (401), although it takes the logon.");
            return Some(advice::added(request, Error { status: Some(401), ..refusal }));
        }
        demands_token(response).then(|| self.token_refusal(renewed))
    }

    /// Why SAP refuses a CSRF token that has just been fetched, as far as that is known.
    fn token_refusal(&self, logon: &Logon) -> Error {
        let has_session_cookie = self.cookie_names(logon).iter().any(|name| name != "sap-usercontext");
        let cause = if logon.token.is_empty() {
            "SAP wants a CSRF token, and none arrived with the logon. Let proxies pass the header x-csrf-token."
        } else if !has_session_cookie {
            "SAP refuses its own CSRF token, and its session cookie did not arrive. Let proxies pass cookies."
        } else {
            "SAP refuses a CSRF token that it has just given out (403, x-csrf-token: Required)."
        };
        Error::new(ErrorKind::Refused, cause)
    }

    /// Tries the credentials with one request, while no other that needs them may go.
    async fn prove(&self, logon: &Arc<Logon>) -> Result<Arc<Logon>> {
        *self.connection.last_proof.lock().await = None;
        self.log_on(Some((logon, Staleness::Token))).await
    }

    fn staleness(&self, request: &Request, response: &Response) -> Option<Staleness> {
        let is_bare = response.body.is_empty() && request.repeatable;
        let is_lost = response.header("x-sap-icm-err-id") == "ICMENOSESSION";
        if demands_token(response) || (response.status == 403 && is_bare) {
            return Some(Staleness::Token);
        }

        // A new session would not be attached to the run.
        let can_renew = !matches!(self.lane, Lane::Debug { .. });
        let is_stale = response.status == 401 || (response.status == 400 && (is_lost || is_bare));
        (can_renew && is_stale).then_some(Staleness::Session)
    }

    /// Callers that met the same stale logon share one renewal.
    async fn log_on(&self, stale: Option<(&Arc<Logon>, Staleness)>) -> Result<Arc<Logon>> {
        let mut current = self.logon.lock().await;
        let jar = match (&*current, stale) {
            (Some(known), Some((stale, Staleness::Token))) if Arc::ptr_eq(known, stale) => known.jar.clone(),
            (Some(known), Some((stale, Staleness::Session))) if Arc::ptr_eq(known, stale) => self.fresh_jar(),
            (Some(known), _) => return Ok(known.clone()),
            (None, _) => self.fresh_jar(),
        };

        let mut fetched = self.fetch_token(jar.clone()).await;
        if fetched.as_ref().is_err_and(|error| error.kind == ErrorKind::SessionLost)
            && !matches!(self.lane, Lane::Debug { .. })
        {
            self.abandon(jar).await;
            fetched = self.fetch_token(self.fresh_jar()).await;
        }
        Ok(current.insert(fetched?.into()).clone())
    }

    /// Logs off with these cookies, since a logon may outlive the context that is gone.
    async fn abandon(&self, jar: Arc<Cookies>) {
        if self.has_own_logon() {
            let logoff = Request::get(LOGOFF).accept("*/*").header(SESSION_TYPE, "stateless");
            // A logon that cannot be ended times out on the server.
            if let Ok(answer) = self.exchange(&logoff, &Logon::new(jar, "")).await {
                self.connection.traffic.explain(answer.exchange, "logged off".into(), false);
            }
        }
    }

    /// The logon from a browser is that of every lane, so only `close_last` may end it.
    fn has_own_logon(&self) -> bool {
        !matches!(self.connection.credentials, Credentials::Cookies(_))
    }

    fn fresh_jar(&self) -> Arc<Cookies> {
        let jar = Cookies::default();
        if let Credentials::Cookies(cookies) = &self.connection.credentials {
            jar.keep(cookies, &self.connection.url(ROOT));
        }
        jar.into()
    }

    /// The names of the cookies that the system has set, and whether it has given a CSRF token.
    pub(super) async fn holdings(&self) -> (Vec<String>, bool) {
        let Some(logon) = self.logon.lock().await.clone() else { return (Vec::new(), false) };
        (self.cookie_names(&logon), !logon.token.is_empty())
    }

    fn cookie_names(&self, logon: &Logon) -> Vec<String> {
        logon.jar.names(&self.connection.url(&format!("{ROOT}/debugger")))
    }

    async fn fetch_token(&self, jar: Arc<Cookies>) -> Result<Logon> {
        let connection = &self.connection;
        // While the password is unproven, only one request at a time may carry it.
        let unproven = Some(connection.last_proof.lock().await).filter(|proof| !Connection::is_fresh(**proof));
        let probe = Logon::new(jar, FETCH_TOKEN);
        let mut response = self.exchange(&Request::get("/core/discovery").accept("*/*"), &probe).await?;
        if let (401, Credentials::Bearer(tokens)) = (response.status, &connection.credentials) {
            // A token can be revoked before its time. Renewing it cannot lock a user.
            tokens.expire().await;
            response = self.exchange(&Request::get("/core/discovery").accept("*/*"), &probe).await?;
        }

        // Old releases lack this resource, or give no token with it.
        let lacks_token = response.status == 200 && response.header(TOKEN).is_empty() && !response.is_page();
        if response.status == 404 || lacks_token {
            connection.traffic.explain(response.exchange, "no CSRF token here".into(), false);
            response = self.exchange(&Request::get("/discovery").accept("*/*"), &probe).await?;
        }

        let failure = self.logon_failure(&response);
        let meaning = failure.as_ref().map_or("logged on".into(), Error::meaning);
        connection.traffic.explain(response.exchange, meaning, failure.is_some());
        if let Some(failure) = failure {
            return Err(failure);
        }
        if let Some(mut proof) = unproven {
            *proof = Some(Instant::now());
        }
        Ok(Logon { token: response.header(TOKEN).into(), ..probe })
    }

    /// Credentials that are rejected stop all traffic here.
    fn logon_failure(&self, response: &Response) -> Option<Error> {
        let connection = &self.connection;
        if response.status == 401 {
            return Some(connection.reject("SAP rejected the credentials"));
        }

        let url = &connection.endpoint.url;
        match Error::in_answer(response) {
            None if response.is_page() => {
                let title = page_text(&response.body);
                Some(connection.reject(&format!(
                    "{url} sent a web page (\"{title}\"), so it wants single sign-on or is no SAP system"
                )))
            }
            Some(error) if error.kind == ErrorKind::NotFound => {
                let message = format!(
                    "There is no ADT service at {url}. Check the url and its port, and that /sap/bc/adt is active in SICF."
                );
                Some(Error::new(ErrorKind::Unreachable, message))
            }
            Some(error) if error.kind == ErrorKind::NotAuthorized => {
                Some(error.with_advice("Check that /sap/bc/adt is active in SICF, and that the user has S_ADT_RES."))
            }
            other => other,
        }
    }

    async fn exchange(&self, request: &Request, logon: &Logon) -> Result<Response> {
        let url = self.connection.url(&request.target);
        // Only the requests that end a session name its type themselves.
        let is_closing = request.headers.iter().any(|(name, _)| *name == SESSION_TYPE);
        let mut own = vec![(TOKEN, logon.token.as_str())];
        if !is_closing {
            own.push((SESSION_TYPE, if self.lane == Lane::Stateless { "stateless" } else { "stateful" }));
        }
        if let Lane::Debug { instance } = &self.lane {
            own.push(("saplb", instance));
            if logon.token != FETCH_TOKEN && !is_closing {
                own.push(("x-sap-adt-server-instance", instance));
            }
        }

        let own = own.into_iter().filter(|(_, value)| !value.is_empty());
        let mut headers: HeaderMap =
            own.filter_map(|(name, value)| Some((name.parse().ok()?, HeaderValue::from_str(value).ok()?))).collect();
        headers.extend(logon.jar.header(&url).map(|cookies| (COOKIE, cookies)));

        let purpose = if is_closing {
            Purpose::Closing
        } else if logon.token == FETCH_TOKEN {
            Purpose::Logon
        } else {
            Purpose::Work
        };
        let response = self.connection.exchange(request, headers, purpose).await?;
        *logon.last_use.lock() = SystemTime::now();
        logon.jar.keep(response.headers.get_all(SET_COOKIE), &url);
        Ok(response)
    }

    /// Ends the context and the logon. The session logs on anew if it is used again.
    pub async fn close(&self) -> Result<()> {
        self.end(self.has_own_logon()).await
    }

    /// For the last session of a connection.
    pub async fn close_last(&self) -> Result<()> {
        self.end(true).await
    }

    async fn end(&self, with_logon: bool) -> Result<()> {
        let mut current = self.logon.lock().await;
        let Some(logon) = current.clone() else { return Ok(()) };
        let mut endings = Vec::new();
        if self.lane != Lane::Stateless {
            // Being stateless ends the context also on releases that lack the resource.
            endings.push((
                Request::get("/core/http/sessions").header("sap-adt-purpose", "close-session"),
                "session closed",
            ));
        }
        if with_logon {
            endings.push((Request::get(LOGOFF), "logged off"));
        }

        for (request, meaning) in endings {
            let response = self.exchange(&request.accept("*/*").header(SESSION_TYPE, "stateless"), &logon).await?;
            if let Some(error) = Error::in_answer(&response).filter(|error| error.kind == ErrorKind::Interrupted) {
                return Err(error);
            }
            self.connection.traffic.explain(response.exchange, meaning.into(), false);
        }
        *current = None;
        Ok(())
    }
}
