//! The protocol's side of a tool call: listing, progress and cancellation.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorCode, GetPromptRequestParams, GetPromptResponse, Implementation,
    ListPromptsResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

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
}

#[derive(Clone)]
pub(super) struct Server {
    pub backend: Backend,
    pub tools: ToolSet,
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
        let session =
            context.extensions.get::<Parts>().and_then(|http| http.headers.get("mcp-session-id")?.to_str().ok());
        let (asker, inquiries) = Asker::new();
        let can_ask = elicitation::is_offered(&context);
        let invocation = Invocation {
            tools: self.tools,
            limits: Limits::NONE,
            client: session.unwrap_or_default().into(),
            name: request.name.into(),
            arguments: request.arguments.unwrap_or_default(),
            // Without a working folder, relative paths start in the owner's.
            folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
            waited: Duration::ZERO,
            can_ask,
            asker: can_ask.then_some(asker),
        };
        if serde_json::to_vec(&invocation).is_ok_and(|bytes| bytes.len() > MAX_REQUEST_BYTES) {
            let message =
                format!("The request passes the limit of {} MiB. Send less at once.", MAX_REQUEST_BYTES >> 20);
            return Ok(refusal(self.tools, &Error::invalid(message)).into());
        }
        let call = async {
            match &self.backend {
                Backend::Own(host) => host.call_directly(invocation).await,
                Backend::Relay(relay) => relay.call(invocation).await,
            }
        };
        // Giving up the wait is safe: what the engine has begun, it finishes.
        tokio::select! {
            result = call => Ok(result.into()),
            () = tokio::time::sleep(MAX_CALL) => Ok(refusal(self.tools, &Error::new(Kind::Unreachable, NO_ANSWER)).into()),
            () = report_progress(&context) => unreachable!("progress is reported for ever"),
            () = elicitation::serve(&context.peer, inquiries) => unreachable!("questions are served for ever"),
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

/// Returns at the end of standard input.
pub async fn serve_stdio(relay: Arc<Relay>, tools: ToolSet) -> anyhow::Result<()> {
    let server = Server { backend: Backend::Relay(relay), tools };
    let closed = CancellationToken::new();
    let input = tokio::io::stdin().chain(EndSignal(closed.clone()));
    let service = match server.serve((input, tokio::io::stdout())).await {
        Err(_) if closed.is_cancelled() => return Ok(()),
        started => started.context("the MCP client did not begin with `initialize`")?,
    };
    // Calls that are quick may still answer; a long wait must not keep a run held for a client that has gone.
    let grace = async {
        closed.cancelled().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    tokio::select! {
        outcome = service.waiting() => Ok(outcome.map(drop)?),
        () = grace => Ok(()),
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
