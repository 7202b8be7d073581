//! The protocol's side of a tool call: listing, progress and cancellation.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::approvals::{Approvals, Running};
use super::callers::{Callers, Connection};
use super::host::{Host, Limits};
use super::{Invocation, MAX_CALL, Relay, adt_api, core, elicitation, prompts, refusal, tools_of};
use crate::config::ToolSet;
use crate::engine::{Asker, Error, Kind};

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
const NO_ANSWER: &str = "The system has not answered within 50 s. What was sent may still take effect, so do not send \
a step or a write again before you have looked at the state.";
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) enum Backend {
    Own(Host),
    Relay(Arc<Relay>),
    /// No system could be chosen. Each call says why, since a client seldom shows standard error.
    Failed(Error),
}

#[derive(Clone)]
pub(super) struct Server {
    backend: Backend,
    tools: ToolSet,
    approvals: Arc<Approvals>,
    callers: Arc<Callers>,
}

impl Server {
    pub fn new(backend: Backend, tools: ToolSet) -> Self {
        Self { backend, tools, approvals: Arc::default(), callers: Arc::default() }
    }

    /// Who is calling over HTTP. On stdio there is one client, which the relay names.
    fn client(&self, context: &RequestContext<RoleServer>) -> String {
        let Some(http) = context.extensions.get::<Parts>() else { return String::new() };
        if let Some(session) = http.headers.get("mcp-session-id").and_then(|id| id.to_str().ok())
            && has_sessions(context)
        {
            return session.into();
        }

        let info = context.meta.client_info().map(|info| (info.name, info.version));
        let connection = http.extensions.get::<ConnectInfo<Connection>>().map(|info| info.0.clone());
        self.callers.id_of(&format!("{info:?} {}", http.uri), &connection.unwrap_or_default())
    }

    /// Giving up the wait is safe: what the engine has begun, it finishes.
    async fn invoke(self, invocation: Invocation) -> CallToolResult {
        if serde_json::to_vec(&invocation).is_ok_and(|bytes| bytes.len() > MAX_REQUEST_BYTES) {
            let message =
                format!("The request passes the limit of {} MiB. Send less at once.", MAX_REQUEST_BYTES >> 20);
            return refusal(self.tools, &Error::invalid(message));
        }

        let call = async {
            match &self.backend {
                Backend::Own(host) => host.call_directly(invocation).await,
                Backend::Relay(relay) => Box::pin(relay.call(invocation)).await,
                Backend::Failed(error) => refusal(self.tools, error),
            }
        };
        let outcome = tokio::time::timeout(MAX_CALL, call).await;
        outcome.unwrap_or_else(|_| refusal(self.tools, &Error::new(Kind::Unreachable, NO_ANSWER)))
    }

    /// Makes the call, and puts its questions to the person in the way that the client's protocol version has for that.
    async fn answer(&self, request: CallToolRequestParams, context: &RequestContext<RoleServer>) -> CallToolResponse {
        let tools = self.tools;
        let (name, arguments) = (request.name.into_owned(), request.arguments.unwrap_or_default());
        if let Some(state) = request.request_state {
            return self.approvals.resume(tools, (name, arguments), &state, request.input_responses).await;
        }

        let (asker, inquiries) = Asker::new();
        let can_ask = elicitation::is_offered(context);
        let call = self.clone().invoke(Invocation {
            tools,
            limits: Limits::NONE,
            client: self.client(context),
            name: name.clone(),
            arguments: arguments.clone(),
            // Without a working folder, relative paths start in the owner's.
            folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
            waited: Duration::ZERO,
            can_ask,
            asker: can_ask.then_some(asker),
        });

        if has_sessions(context) {
            return tokio::select! {
                result = call => result.into(),
                () = elicitation::serve(&context.peer, inquiries) => unreachable!("questions are served for ever"),
            };
        }
        let outcome = AbortOnDropHandle::new(tokio::spawn(call));
        self.approvals.follow(Running { tools, request: (name, arguments), outcome, inquiries }).await
    }
}

/// From version 2026-07-28 on, the protocol has no `initialize`, no sessions, and no requests from the server.
fn has_sessions(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_none_or(|version| version.has_initialize())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = match self.tools {
            ToolSet::Core => ServerCapabilities::builder().enable_tools().enable_prompts().build(),
            ToolSet::AdtApi => ServerCapabilities::builder().enable_tools().build(),
        };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("abapdbg", env!("CARGO_PKG_VERSION")))
            .with_instructions(if self.tools == ToolSet::Core { core::INSTRUCTIONS } else { adt_api::INSTRUCTIONS })
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools_of(self.tools).iter().map(|tool| tool.listing.clone()).collect()))
    }

    /// The prompts name the `core` tools.
    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(if self.tools == ToolSet::Core { prompts::list() } else { Vec::new() }))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if self.tools != ToolSet::Core {
            return Err(ErrorData::invalid_params("Only the core tools have prompts.", None));
        }
        Ok(prompts::get(&request.name, &request.arguments.unwrap_or_default())?.into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        tokio::select! {
            response = self.answer(request, &context) => Ok(response),
            () = report_progress(&context) => unreachable!("progress is reported for ever"),
            () = context.ct.cancelled() => Err(ErrorData::new(ErrorCode(-32800), "The call was cancelled.", None)),
        }
    }
}

async fn report_progress(context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    for seconds in 1u32.. {
        tokio::time::sleep(PROGRESS_EVERY).await;
        let progress =
            ProgressNotificationParam::new(token.clone(), seconds.into()).with_message("waiting for the system");
        // A client that has gone needs no progress.
        drop(context.peer.notify_progress(progress).await);
    }
}

/// Returns at the end of standard input, and tells whether a client was there. In place of a relay it takes the reason why there is none.
pub async fn serve_stdio(relay: Result<Arc<Relay>, Error>, tools: ToolSet) -> anyhow::Result<bool> {
    let server = Server::new(relay.map_or_else(Backend::Failed, Backend::Relay), tools);
    let closed = CancellationToken::new();
    let input = tokio::io::stdin().chain(EndSignal(closed.clone()));
    let service = match server.serve((input, tokio::io::stdout())).await {
        Err(_) if closed.is_cancelled() => return Ok(false),
        started => started.context("the MCP client did not begin with `initialize`")?,
    };

    // Calls that are quick may still answer; a long wait must not keep a run held for a client that has gone.
    let grace = async {
        closed.cancelled().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    tokio::select! {
        outcome = service.waiting() => Ok(outcome.map(|_| true)?),
        () = grace => Ok(true),
    }
}

/// An empty input that says when it is read.
struct EndSignal(CancellationToken);

impl tokio::io::AsyncRead for EndSignal {
    fn poll_read(
        self: std::pin::Pin<&mut Self>,
        _: &mut std::task::Context,
        _: &mut tokio::io::ReadBuf,
    ) -> std::task::Poll<std::io::Result<()>> {
        self.0.cancel();
        Ok(()).into()
    }
}
