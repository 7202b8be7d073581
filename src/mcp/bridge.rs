//! MCP over HTTP on loopback, inside an open debugger.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::connect_info::Connected;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::IncomingStream;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::callers::Connection;
use super::host::Host;
use super::server::{Backend, MAX_REQUEST_BYTES, Server};
use crate::config::{self, ToolSet, write_private};
use crate::engine::{BridgeStatus, Engine};

const USUAL_PORT: u16 = 7707;
const MIN_TOKEN_LENGTH: usize = 32;
const ANNOUNCEMENT_VERSION: u32 = 1;

/// Serves until it is dropped.
pub struct Bridge {
    pub url: String,
    pub token_file: PathBuf,
    engine: Engine,
    announcement: PathBuf,
    _stop: DropGuard,
}

impl Drop for Bridge {
    fn drop(&mut self) {
        // A file that stays names a port on which nothing answers.
        drop(std::fs::remove_file(&self.announcement));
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
        let address = listener.local_addr()?;

        let (token, token_file) = token()?;
        let stop = CancellationToken::new();
        let router = router(Host::new(engine.clone()), tools, &token, &stop);

        let listener = tokio::net::TcpListener::from_std(listener)?;
        let service = router.into_make_service_with_connect_info::<Connection>();
        let serving = axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
        let runtime = tokio::runtime::Handle::current();
        std::thread::Builder::new().name("mcp-bridge".into()).spawn(move || runtime.block_on(serving.into_future()))?;

        let announcement = engine.session_store().path("bridge.json");
        let content = json!({"version": ANNOUNCEMENT_VERSION, "address": address, "token": token});
        write_private(&announcement, content.to_string().as_bytes())?;
        engine.set_bridge(BridgeStatus::On);

        let url = format!("http://{address}/mcp");
        Ok(Self { url, token_file, engine: engine.clone(), announcement, _stop: stop.drop_guard() })
    }

    /// Stops serving. Clients on stdio are refused from now on, and do not carry on by themselves.
    pub fn switch_off(self) {
        self.engine.set_bridge(BridgeStatus::SwitchedOff);
    }
}

impl Connected<IncomingStream<'_, tokio::net::TcpListener>> for Connection {
    fn connect_info(stream: IncomingStream<'_, tokio::net::TcpListener>) -> Self {
        // A connection without the option is only slower.
        drop(stream.io().set_nodelay(true));
        Self::default()
    }
}

/// The token lasts, so that a client is set up once. Deleting the file makes a new one.
fn token() -> Result<(String, PathBuf)> {
    std::fs::create_dir_all(config::state_folder()?)?;
    let path = config::state_folder()?.join("mcp.token");
    let known = std::fs::read_to_string(&path)
        .ok()
        .map(|text| text.trim().to_owned())
        .filter(|token| token.len() >= MIN_TOKEN_LENGTH);
    let token = known.unwrap_or_else(|| format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple()));
    write_private(&path, token.as_bytes())?;
    Ok((token, path))
}

fn router(host: Host, tools: ToolSet, token: &str, stop: &CancellationToken) -> Router {
    let server = Server::new(Backend::Own(host), tools);
    let mut sessions = LocalSessionManager::default();
    // A person may think for a long time between two questions to the AI.
    sessions.session_config.keep_alive = Some(std::time::Duration::from_secs(24 * 3600));

    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_cancellation_token(stop.child_token())
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);

    Router::new()
        .route_service("/mcp", StreamableHttpService::new(move || Ok(server.clone()), sessions.into(), config))
        .layer(middleware::from_fn_with_state(Arc::<str>::from(token), guard))
}

/// A web page can reach loopback too, by its own script or under a name that it has pointed here.
async fn guard(State(token): State<Arc<str>>, headers: HeaderMap, request: Request, next: Next) -> Response {
    if !text_of(&headers, header::HOST).is_some_and(|host| is_local(&format!("http://{host}"))) {
        return (StatusCode::FORBIDDEN, "The Host header is foreign. Use 127.0.0.1 or localhost.").into_response();
    }
    if text_of(&headers, header::ORIGIN).is_some_and(|origin| !is_local(origin)) {
        return (StatusCode::FORBIDDEN, "The Origin is foreign. Web pages may not use the bridge.").into_response();
    }

    if !has_token(&headers, &token) {
        let message = "The token is missing or wrong. Send `Authorization: Bearer` with the text of mcp.token in abapdbg's state folder.";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response();
    }
    next.run(request).await
}

/// A header that is no text counts as empty, and not as missing.
fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_local(url: &str) -> bool {
    match url::Url::parse(url).ok().as_ref().and_then(url::Url::host) {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let authorization = text_of(headers, header::AUTHORIZATION).unwrap_or_default();
    let Some((scheme, given)) = authorization.split_once(' ') else { return false };
    scheme.eq_ignore_ascii_case("bearer") && bool::from(given.trim().as_bytes().ct_eq(token.as_bytes()))
}
