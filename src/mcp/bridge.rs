//! MCP over HTTP on loopback, inside an open debugger.

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Router, routing};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Host;
use super::server::{Backend, MAX_REQUEST_BYTES, Server};
use crate::config::{self, Store, ToolSet, write_private};
use crate::engine::Engine;

const USUAL_PORT: u16 = 7707;
const MIN_TOKEN_LENGTH: usize = 32;
const ANNOUNCEMENT_VERSION: u32 = 1;

/// Serves until it is dropped.
pub struct Bridge {
    pub url: String,
    pub token_file: PathBuf,
    claim: Option<Claim>,
    _stop: DropGuard,
}

/// Keeps an announcement alive.
pub struct Claim {
    /// While this is locked, the announcement is of a living process.
    _lock: File,
    path: PathBuf,
    announcement: Announcement,
}

impl Claim {
    fn publish(self) -> Result<Self> {
        write_private(&self.path, &serde_json::to_vec(&self.announcement)?)?;
        Ok(self)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        drop(std::fs::remove_file(&self.path));
    }
}

/// Tells `abapdbg mcp` where to relay to.
#[derive(Serialize, Deserialize)]
pub(super) struct Announcement {
    version: u32,
    pub address: SocketAddr,
    pub token: String,
    /// Each bridge has its own, since each debugger counts its stops from 1.
    pub instance: String,
    /// The person has shut the AI out.
    pub is_off: bool,
}

impl Announcement {
    pub fn find(store: &Store) -> Option<Self> {
        let announcement: Self = serde_json::from_slice(&std::fs::read(store.path("bridge.json")).ok()?).ok()?;
        // After a kill the file remains, and its port may be a stranger's.
        let is_alive = store.lock_file("bridge").ok()?.try_lock_shared().is_err();
        (is_alive && announcement.version == ANNOUNCEMENT_VERSION && announcement.address.ip().is_loopback())
            .then_some(announcement)
    }
}

impl Bridge {
    /// With no address given, the usual port or else a free one.
    pub fn start(engine: &Engine, listen: Option<SocketAddr>, tools: ToolSet) -> Result<Self> {
        let listener = match listen {
            Some(address) => TcpListener::bind(address),
            None => TcpListener::bind(("127.0.0.1", USUAL_PORT)).or_else(|_| TcpListener::bind(("127.0.0.1", 0))),
        };
        let listener = listener.context("the MCP bridge cannot listen; choose another address with --mcp-listen")?;
        listener.set_nonblocking(true)?;
        let (address, (token, token_file)) = (listener.local_addr()?, token()?);
        let stop = CancellationToken::new();
        let router = router(Host::new(engine.clone()), tools, &token, &stop);
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        let runtime = tokio::runtime::Handle::current();
        std::thread::Builder::new().name("mcp-bridge".into()).spawn(move || runtime.block_on(serving.into_future()))?;

        let (lock, path) = (engine.store().lock_file("bridge")?, engine.store().path("bridge.json"));
        let instance = uuid::Uuid::new_v4().to_string();
        let announcement = Announcement { version: ANNOUNCEMENT_VERSION, address, token, instance, is_off: false };
        // Of two debuggers on one system, clients join the first.
        let claim = lock.try_lock().is_ok().then(|| Claim { _lock: lock, path, announcement }.publish()).transpose()?;
        Ok(Self { url: format!("http://{address}/mcp"), token_file, claim, _stop: stop.drop_guard() })
    }

    /// Stops serving. While the claim is kept, clients are refused and do not carry on by themselves.
    pub fn switch_off(self) -> Result<Option<Claim>> {
        let Some(mut claim) = self.claim else { return Ok(None) };
        claim.announcement.is_off = true;
        claim.publish().map(Some)
    }
}

/// It lasts, so that a client is set up once. Deleting the file makes a new one.
fn token() -> Result<(String, PathBuf)> {
    std::fs::create_dir_all(config::state_folder()?)?;
    let path = config::state_folder()?.join("mcp.token");
    let known = std::fs::read_to_string(&path)
        .ok()
        .map(|text| text.trim().to_owned())
        .filter(|token| token.len() >= MIN_TOKEN_LENGTH);
    let token = known.unwrap_or_else(|| [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat());
    write_private(&path, token.as_bytes())?;
    Ok((token, path))
}

fn router(host: Host, tools: ToolSet, token: &str, stop: &CancellationToken) -> Router {
    let server = Server { backend: Backend::Own(host.clone()), tools, allow: None };
    let mut sessions = LocalSessionManager::default();
    // A person may think for a long time between two questions to the AI.
    sessions.session_config.keep_alive = Some(std::time::Duration::from_secs(24 * 3600));
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_cancellation_token(stop.child_token())
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let stop = stop.clone();
    let relayed = move |body: axum::body::Bytes| async move {
        let invocation = serde_json::from_slice(&body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        let result = stop.run_until_cancelled(host.call(invocation)).await;
        let result = result.ok_or((StatusCode::SERVICE_UNAVAILABLE, "The bridge has stopped.".into()))?;
        serde_json::to_vec(&result).map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
    };
    Router::new()
        .route_service("/mcp", StreamableHttpService::new(move || Ok(server.clone()), sessions.into(), config))
        .route("/relay", routing::post(relayed).layer(DefaultBodyLimit::max(2 * MAX_REQUEST_BYTES)))
        .layer(middleware::from_fn_with_state(Arc::<str>::from(token), guard))
}

/// A web page can reach loopback too, by its own script or under a name that it has pointed here.
async fn guard(State(token): State<Arc<str>>, headers: HeaderMap, request: Request, next: Next) -> Response {
    let header = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_local = |url: &str| match url::Url::parse(url).ok().as_ref().and_then(url::Url::host) {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    let given = header(header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if !header(header::HOST).is_some_and(|host| is_local(&format!("http://{host}"))) {
        (StatusCode::FORBIDDEN, "The Host header is foreign. Use 127.0.0.1 or localhost.").into_response()
    } else if header(header::ORIGIN).is_some_and(|origin| !is_local(origin)) {
        (StatusCode::FORBIDDEN, "The Origin is foreign. Web pages may not use the bridge.").into_response()
    } else if !given.is_some_and(|(_, given)| given.trim().as_bytes().ct_eq(token.as_bytes()).into()) {
        let message = "The token is missing or wrong. Send `Authorization: Bearer` with the text of mcp.token in abapdbg's state folder.";
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response()
    } else {
        next.run(request).await
    }
}
