//! Finds the owner for a client on stdio, or becomes it, and keeps doing so while owners come and go.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::owner::Owner;
use super::ownership::{self, Address, Claim, Found};
use super::{Reach, Request, pauses};
use crate::config::Store;
use crate::engine::{Engine, Error, Kind, Result, Snapshot};
use crate::mcp::host::{Answer, ClientStake, Host, Limits};
use crate::mcp::tool::Effect;
use crate::mcp::{Invocation, refusal, with_notice};

const JOINED: &str =
    "A debugger has opened on this system, and you now share its session with the person. Earlier stop ids are void.";
const MOVED: &str = "The debugger that you were using has closed and released its runs. Breakpoints are kept; \
earlier stop ids are void.";
const SHUT_OUT: &str =
    "The person has a debugger open on this system, and its bridge is off. Ask them to type :mcp on.";
const LOST: &str = "The debugger that you were using closed during this call. Call status to see how things stand.";
const OTHER_VERSION: &str = "An abapdbg of another version is at work on this system. End it, or use the same version.";
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

/// What an engine is started for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Owning,
    /// It only reads the repository, while a screen without a bridge is the owner.
    Browsing,
}

pub type Starter = Box<dyn Fn(Purpose) -> BoxFuture<'static, anyhow::Result<Engine>> + Send + Sync>;

pub struct Relay {
    store: Store,
    reach: Reach,
    logon: String,
    limits: Limits,
    start: Starter,
    client: String,
    route: tokio::sync::Mutex<Route>,
    /// The link that the client's last call has used.
    last_link: Mutex<Option<Arc<Link>>>,
    /// What the client is told with its first result.
    first_notice: Mutex<Option<String>>,
    preparing: Mutex<Option<JoinHandle<anyhow::Result<()>>>>,
    closing: CancellationToken,
}

#[derive(Default)]
struct Route {
    link: Option<Arc<Link>>,
    browser: Option<Host>,
    /// SAP has rejected our password, and another try could lock the user.
    rejection: Option<Error>,
}

enum Link {
    Own(Arc<Owner>),
    Joined { address: Address, stake: Box<Mutex<ClientStake>>, ended: CancellationToken },
}

impl Link {
    fn ended(&self) -> &CancellationToken {
        match self {
            Self::Own(owner) => &owner.ended,
            Self::Joined { ended, .. } => ended,
        }
    }

    fn stake(&self, client: &str) -> ClientStake {
        match self {
            Self::Own(owner) => owner.host.stake(client),
            Self::Joined { stake, .. } => stake.lock().clone(),
        }
    }

    /// Answers and reports travel on different connections, so they may pass each other.
    fn note(&self, news: ClientStake) {
        if let Self::Joined { stake, .. } = self {
            let mut known = stake.lock();
            if news.serial > known.serial {
                *known = news;
            }
        }
    }

    fn has_screen(&self) -> bool {
        matches!(self, Self::Joined { address, .. } if address.has_screen)
    }

    async fn call(&self, invocation: Invocation) -> Result<Answer> {
        let address = match self {
            Self::Own(owner) => return Ok(owner.host.call(invocation).await),
            Self::Joined { address, .. } => address,
        };

        let asker = invocation.asker.clone();
        let Some(mut connection) = unless_leaving(Connection::open(address, &Request::Call(invocation)).await)? else {
            return Ok(Answer::NotBegun);
        };
        loop {
            let answer = connection.receive().await.unwrap_or(Answer::Interrupted);
            let (Answer::Asks(text), Some(asker)) = (&answer, &asker) else { return Ok(answer) };
            let reply = tokio::select! {
                reply = asker.ask(text.clone()) => reply,
                // The owner has stopped waiting for the person.
                answer = connection.receive() => return Ok(answer.unwrap_or(Answer::Interrupted)),
            };
            // If the connection has failed, the next look at it says so.
            drop(connection.send(&reply).await);
        }
    }
}

/// An owner that cannot be reached is leaving, and the owner's lock is looked at again. One that is frozen stays.
fn unless_leaving<T>(reached: std::io::Result<T>) -> Result<Option<T>> {
    match reached {
        Err(error) if error.kind() == std::io::ErrorKind::TimedOut => {
            Err(Error::new(Kind::Conflict, error.to_string()))
        }
        reached => Ok(reached.ok()),
    }
}

impl Relay {
    pub fn new(store: Store, reach: Reach, logon: String, limits: Limits, start: Starter) -> Arc<Self> {
        Arc::new(Self {
            store,
            reach,
            logon,
            limits,
            start,
            client: format!("relay-{}", uuid::Uuid::new_v4()),
            route: Default::default(),
            last_link: Mutex::default(),
            first_notice: Mutex::default(),
            preparing: Mutex::default(),
            closing: CancellationToken::new(),
        })
    }

    pub fn say_first(&self, notice: String) {
        *self.first_notice.lock() = Some(notice);
    }

    /// With no owner to join, becomes it now, and reports what keeps an engine from starting.
    pub async fn prepare(self: &Arc<Self>) -> anyhow::Result<()> {
        let mut route = self.route.lock().await;
        let found = if route.link.is_none() { self.find() } else { return Ok(()) };
        if matches!(found, Found::Taken(..) | Found::Nobody) {
            let link = self.own(found, ClientStake::default()).await?;
            self.keep(&mut route, link);
        } else if self.limits.production.is_some() {
            // The owner must learn of the mark at once, and not only at this client's first call, which reports a failure.
            let relay = self.clone();
            tokio::spawn(async move { drop(relay.link().await) });
        }
        Ok(())
    }

    /// If this fails, the first call meets the same failure and reports it.
    pub fn prepare_in_background(self: &Arc<Self>) {
        let relay = self.clone();
        let preparing = async move { relay.closing.run_until_cancelled(relay.prepare()).await.unwrap_or(Ok(())) };
        *self.preparing.lock() = Some(tokio::spawn(preparing));
    }

    pub async fn outcome_of_preparing(&self) -> anyhow::Result<()> {
        let Some(preparing) = self.preparing.lock().take() else { return Ok(()) };
        preparing.await?
    }

    /// Without a state folder nobody can be found, and SAP alone keeps debuggers apart.
    fn find(&self) -> Found {
        if self.reach == Reach::Private {
            return self.find_screen();
        }
        match ownership::find(&self.store, Claim::Headless(&self.logon)) {
            // Joining would lend this client the rights of another SAP user. With a screen, the person decides that.
            Ok(Found::Owner(address)) if !address.has_screen && address.logon != self.logon => Found::Nobody,
            Ok(found) => found,
            Err(_) => Found::Nobody,
        }
    }

    /// A client of the sandbox that names no folder joins a screen on any.
    fn find_screen(&self) -> Found {
        for store in [self.store.clone()].into_iter().chain(self.store.all_beside(ownership::ADDRESS_FILE)) {
            if let Ok(found @ (Found::Owner(_) | Found::Incompatible)) = ownership::find(&store, Claim::None) {
                return found;
            }
        }
        Found::Nobody
    }

    async fn own(&self, found: Found, earlier: ClientStake) -> anyhow::Result<Arc<Link>> {
        let owner = Owner::new((self.start)(Purpose::Owning).await?);
        owner.host.admit(&self.client, self.limits, earlier).await;
        if let Found::Taken(owner_lock, listener) = found {
            owner.become_owner(owner_lock, listener)?;
        }
        Ok(Link::Own(owner).into())
    }

    async fn join(&self, address: Address, earlier: ClientStake) -> std::io::Result<Arc<Link>> {
        let request = Request::Join { client: self.client.clone(), limits: self.limits, earlier };
        let mut connection = Connection::open(&address, &request).await?;
        let stake = Box::new(Mutex::new(connection.receive().await?));
        let link = Arc::new(Link::Joined { address, stake, ended: CancellationToken::new() });

        let reported = link.clone();
        tokio::spawn(async move {
            while let Ok(stake) = connection.receive().await {
                reported.note(stake);
            }
            reported.ended().cancel();
        });
        Ok(link)
    }

    /// A client that relies on breakpoints must have them armed again without waiting for its next call.
    fn keep(self: &Arc<Self>, route: &mut Route, link: Arc<Link>) {
        route.link = Some(link.clone());
        let relay = self.clone();
        tokio::spawn(async move {
            link.ended().cancelled().await;
            if relay.reach == Reach::Shared && link.stake(&relay.client).relies_on_breakpoints {
                // The client's next call meets the same failure, and reports it.
                drop(relay.link().await);
            }
        });
    }

    /// The work has a task of its own, so that a call that is cancelled leaves no engine half started.
    async fn link(self: &Arc<Self>) -> Result<Arc<Link>> {
        let relay = self.clone();
        let linking = tokio::spawn(async move {
            let mut route = relay.route.lock().await;
            relay.establish(&mut route).await
        });
        linking.await.unwrap_or_else(|_| Err(Error::new(Kind::Lost, LOST)))
    }

    async fn establish(self: &Arc<Self>, route: &mut Route) -> Result<Arc<Link>> {
        let mut earlier = ClientStake::default();
        if let Some(link) = route.link.clone() {
            self.leave_private_engine(&link).await;
            if !link.ended().is_cancelled() {
                return Ok(link);
            }
            earlier = link.stake(&self.client);
            if let Link::Own(owner) = &*link {
                route.rejection = route.rejection.take().or(owner.host.engine.rejection());
            }
        }
        if self.reach == Reach::Private {
            earlier = earlier.for_another_system();
        }

        for pause in pauses() {
            if self.closing.is_cancelled() {
                break;
            }
            let link = match self.find() {
                Found::Owner(address) => {
                    let joined = self.closing.run_until_cancelled(self.join(address, earlier.clone())).await;
                    joined.map_or(Ok(None), unless_leaving)?
                }
                Found::Changing => None,
                // That owner may be a screen which is closed to an AI.
                Found::Incompatible => return Err(Error::new(Kind::Conflict, OTHER_VERSION)),
                found => {
                    route.require_no_rejection()?;
                    Some(self.own(found, earlier.clone()).await.map_err(not_started)?)
                }
            };

            if let Some(link) = link {
                self.keep(route, link.clone());
                return Ok(link);
            }
            tokio::time::sleep(pause).await;
        }
        Err(Error::new(Kind::Lost, LOST))
    }

    /// Nobody asks an engine with a system of its own to leave, so it looks for a screen by itself.
    async fn leave_private_engine(&self, link: &Link) {
        if let Link::Own(owner) = link
            && self.reach == Reach::Private
            && !owner.host.engine.read(Snapshot::is_busy)
            && matches!(self.find(), Found::Owner(_))
        {
            owner.close().await;
        }
    }

    pub(in crate::mcp) async fn call(self: &Arc<Self>, invocation: Invocation) -> CallToolResult {
        let tools = invocation.tools;
        let invocation = Invocation { client: self.client.clone(), limits: self.limits, ..invocation };
        let mut notice = None;
        let mut result = self.deliver(invocation, &mut notice).await.unwrap_or_else(|error| refusal(tools, &error));
        for notice in notice.map(String::from).into_iter().chain(self.first_notice.lock().take()) {
            result = with_notice(result, tools, &notice);
        }
        result
    }

    async fn deliver(self: &Arc<Self>, invocation: Invocation, notice: &mut Option<&str>) -> Result<CallToolResult> {
        let started = Instant::now();
        let effect = invocation.effect();
        for pause in pauses() {
            let link = self.link().await?;
            let last = self.last_link.lock().replace(link.clone());
            if last.as_ref().is_some_and(|last| !Arc::ptr_eq(last, &link)) {
                *notice = Some(if link.has_screen() { JOINED } else { MOVED });
                if is_meant_for_a_stop(&invocation) {
                    let message = "That stop was in another session, so nothing was done. Call status.";
                    return Err(Error::new(Kind::StaleStop, message));
                }
            }

            let attempt = Invocation { waited: started.elapsed(), ..invocation.clone() };
            let answer = link.call(attempt).await?;
            if matches!(answer, Answer::NoBridge | Answer::ShutOut) {
                // The client is told of the screen when it is let in.
                *notice = None;
                *self.last_link.lock() = last;
            }

            match answer {
                Answer::Done(result, stake) => {
                    link.note(*stake);
                    return Ok(*result);
                }
                Answer::NoBridge if effect == Effect::Browses => return self.browse(invocation).await,
                Answer::NoBridge | Answer::ShutOut => return Err(Error::new(Kind::NotAllowed, SHUT_OUT)),
                Answer::Asks(_) => break,
                // A step or a write is never sent twice.
                Answer::Interrupted if !effect.can_be_repeated() => break,
                Answer::Interrupted | Answer::NotBegun => tokio::time::sleep(pause).await,
            }
        }
        Err(Error::new(Kind::Lost, LOST))
    }

    /// Reading source needs nothing of the screen's session, so a screen without a bridge does not prevent it.
    async fn browse(&self, invocation: Invocation) -> Result<CallToolResult> {
        let mut route = self.route.lock().await;
        let host = if let Some(host) = route.browser.clone() {
            host
        } else {
            route.require_no_rejection()?;
            let engine = (self.start)(Purpose::Browsing).await.map_err(not_started)?;
            route.browser.insert(Host::new(engine)).clone()
        };
        drop(route);
        Ok(host.answer(invocation).await)
    }

    /// Returns when no other client has a run held in this process, since ending it would release that run.
    pub async fn await_runs_of_others(&self) {
        let link = self.route.try_lock().ok().and_then(|route| route.link.clone());
        if let Some(Link::Own(owner)) = link.as_deref() {
            owner.ended.run_until_cancelled(owner.host.await_runs_of_others(&self.client)).await;
        }
    }

    /// Gives what could not be cleaned up.
    pub async fn shutdown(&self) -> Vec<String> {
        self.closing.cancel();
        // Only a logon or a system that hangs keeps the route locked, and the next start clears what that may leave.
        let Ok(route) = tokio::time::timeout(SHUTDOWN_PATIENCE, self.route.lock()).await else { return Vec::new() };
        let mut left = Vec::new();
        if let Some(Link::Own(owner)) = route.link.as_deref() {
            left = owner.close().await;
        }
        if let Some(browser) = &route.browser {
            left.extend(browser.engine.shutdown().await);
        }
        left
    }
}

impl Route {
    fn require_no_rejection(&self) -> Result<()> {
        let of_browser = self.browser.as_ref().and_then(|browser| browser.engine.rejection());
        self.rejection.clone().or(of_browser).map_or(Ok(()), Err)
    }
}

/// The `adt-api` tools name no stop, and mean the one that the client has last seen.
fn is_meant_for_a_stop(invocation: &Invocation) -> bool {
    let names_one = invocation.arguments.get("stop_id").is_some_and(|id| !id.is_null() && *id != 0 && *id != "");
    names_one || ["debuggerStep", "debuggerSetVariableValue"].contains(&invocation.name.as_str())
}

fn not_started(error: anyhow::Error) -> Error {
    Error::new(Kind::Logon, format!("No debugger is open, and {error:#}."))
}
