//! Putting the engine's questions to the person, through a client that offers to ask them.

use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, RequestId, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc;

use crate::engine::Inquiry;

pub fn is_offered(context: &RequestContext<RoleServer>) -> bool {
    let offer = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    offer.is_some_and(|offer| offer.supports_form())
}

pub fn form(text: String) -> ElicitRequest {
    let fields = ElicitationSchema::builder().required_bool_property("allow", |allow| allow.title("Allow this once"));
    let requested_schema = fields.build().expect("its one required field is defined");
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message: text, requested_schema })
}

/// Only a form that comes back with `allow` set is a yes, since some clients accept an empty form by themselves.
pub fn is_yes(result: ElicitResult) -> bool {
    result.action == ElicitationAction::Accept && result.content.is_some_and(|form| form["allow"] == true)
}

/// Sends each question to the client as a request. Never returns.
pub async fn serve(peer: &Peer<RoleServer>, mut inquiries: mpsc::Receiver<Inquiry>) {
    while let Some(Inquiry { text, mut answer }) = inquiries.recv().await {
        let reply = tokio::select! {
            reply = ask(peer, text) => reply,
            () = answer.closed() => None,
        };
        if let Some(is_allowed) = reply {
            // The engine may have stopped waiting.
            _ = answer.send(is_allowed);
        }
    }
    std::future::pending::<()>().await;
}

/// Takes a question off the client's screen when nobody waits for its answer any more.
struct OpenQuestion {
    peer: Peer<RoleServer>,
    /// `None` once it has been answered.
    request: Option<RequestId>,
}

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        let Some(id) = self.request.take() else { return };
        let notice = CancelledNotificationParam::new(Some(id), Some("It is too late.".into()));

        // A client that has gone shows no question.
        let peer = self.peer.clone();
        tokio::spawn(async move { drop(peer.notify_cancelled(notice).await) });
    }
}

async fn ask(peer: &Peer<RoleServer>, text: String) -> Option<bool> {
    let request = ServerRequest::ElicitRequest(form(text));
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await.ok()?;

    let mut open = OpenQuestion { peer: peer.clone(), request: Some(sent.id.clone()) };
    let response = sent.await_response().await;
    open.request = None;

    let Ok(ClientResult::ElicitResult(result)) = response else { return None };
    Some(is_yes(result))
}
