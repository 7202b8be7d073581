//! Decides, call by call, who serves a client on stdio: an open debugger on the same system, or an engine of its own.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock};
use tokio::sync::Mutex;

use super::bridge::Announcement;
use super::{Host, Invocation, refusal};
use crate::config::{Store, ToolSet};
use crate::engine::{Engine, Error, Kind, Snapshot};

const JOINED: &str =
    "A debugger has opened on this system, and you now share its session with the person. Earlier stop ids are void.";
const ALONE: &str = "The person's debugger has closed and released its runs. You now have a session of your own; earlier stop ids are void.";
const SHUT_OUT: &str = "The person has switched off the bridge of their debugger. Ask them to type :mcp on.";
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub type Starter = Box<dyn Fn() -> BoxFuture<'static, anyhow::Result<Engine>> + Send + Sync>;

pub struct Relay {
    store: Store,
    start: Starter,
    client: String,
    http: OnceLock<reqwest::Result<reqwest::Client>>,
    route: Mutex<Route>,
}

#[derive(Default)]
struct Route {
    own: Option<Host>,
    /// Where the client's last call went: to that bridge, or to an engine of its own.
    last: Option<Option<String>>,
}

fn is_busy(state: &Snapshot) -> bool {
    !state.runs.is_empty() || state.launch.is_awaited() || state.runs.attaching() > 0
}

impl Relay {
    pub fn new(store: Store, start: Starter) -> Arc<Self> {
        let client = format!("relay-{}", uuid::Uuid::new_v4());
        Arc::new(Self { store, start, client, http: OnceLock::new(), route: Mutex::default() })
    }

    /// With no debugger to join, reports now what keeps an engine from starting.
    pub async fn prepare(self: &Arc<Self>) -> anyhow::Result<()> {
        if Announcement::find(&self.store).is_none() {
            self.route.lock().await.own = Some(self.start_own().await?);
        }
        Ok(())
    }

    async fn start_own(self: &Arc<Self>) -> anyhow::Result<Host> {
        let engine = (self.start)().await?;
        tokio::spawn(self.clone().make_way(engine.clone()));
        Ok(Host::new(engine))
    }

    /// Stops listening as soon as a debugger opens, so that the two never meet as rivals.
    async fn make_way(self: Arc<Self>, engine: Engine) {
        let mut state = engine.subscribe();
        while state.wait_for(|state| state.listener.is_on() && !is_busy(state)).await.is_ok() {
            if self.hand_over(&mut *self.route.lock().await).await.is_some() {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// A run that is held here is seen through first.
    async fn hand_over(&self, route: &mut Route) -> Option<Announcement> {
        let bridge = Announcement::find(&self.store)
            .filter(|_| route.own.as_ref().is_none_or(|own| !own.engine.read(is_busy)))?;
        if let Some(own) = route.own.take() {
            own.engine.shutdown().await;
        }
        Some(bridge)
    }

    pub(super) async fn call(self: &Arc<Self>, invocation: Invocation) -> CallToolResult {
        let tools = invocation.tools;
        let mut route = self.route.lock().await;
        let bridge = self.hand_over(&mut route).await;
        if bridge.as_ref().is_some_and(|bridge| bridge.is_off) {
            return refusal(tools, &Error::new(Kind::NotAllowed, SHUT_OUT));
        }
        if bridge.is_none() && route.own.is_none() {
            match self.start_own().await {
                Ok(own) => route.own = Some(own),
                Err(error) => {
                    return refusal(tools, &Error::new(Kind::Logon, format!("No debugger is open, and {error:#}.")));
                }
            }
        }
        let way = bridge.as_ref().map(|bridge| bridge.instance.clone());
        let has_switched = route.last.replace(way.clone()).is_some_and(|last| last != way);
        let own = route.own.clone();
        drop(route);
        let result = match (&bridge, own) {
            _ if has_switched && invocation.arguments.get("stop_id").is_some_and(|id| !id.is_null()) => refusal(
                tools,
                &Error::new(Kind::StaleStop, "That stop was in another session, so nothing was done. Call status."),
            ),
            (None, Some(own)) => own.call(invocation).await,
            (bridge, _) => self.forward(bridge.as_ref(), invocation).await.unwrap_or_else(|| {
                let message =
                    "The person's debugger or its bridge closed during this call. Call status to see how things stand.";
                refusal(tools, &Error::new(Kind::Lost, message))
            }),
        };
        if has_switched { with_notice(result, tools, if bridge.is_some() { JOINED } else { ALONE }) } else { result }
    }

    async fn forward(&self, bridge: Option<&Announcement>, invocation: Invocation) -> Option<CallToolResult> {
        let http = self.http.get_or_init(|| {
            reqwest::Client::builder().no_proxy().tls_certs_only([]).retry(reqwest::retry::never()).build()
        });
        let request = http.as_ref().ok()?.post(format!("http://{}/relay", bridge?.address)).bearer_auth(&bridge?.token);
        let body = serde_json::to_vec(&Invocation { client: self.client.clone(), ..invocation }).ok()?;
        serde_json::from_slice(&request.body(body).send().await.ok()?.bytes().await.ok()?).ok()
    }

    pub async fn shutdown(&self) -> Vec<String> {
        let own = self.route.lock().await.own.take();
        match own {
            Some(own) => own.engine.shutdown().await,
            None => Vec::new(),
        }
    }
}

fn with_notice(mut result: CallToolResult, tools: ToolSet, notice: &str) -> CallToolResult {
    match result.structured_content.take().filter(|_| tools == ToolSet::Core) {
        Some(mut value) => {
            value["notice"] = notice.into();
            if result.is_error == Some(true) {
                CallToolResult::structured_error(value)
            } else {
                CallToolResult::structured(value)
            }
        }
        None => {
            result.content.push(ContentBlock::text(notice));
            result
        }
    }
}
