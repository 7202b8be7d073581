//! Asking the person on a protocol version that lets a server send no requests.
//!
//! The question is the call's result, of type `input_required`. The client then makes the call again, with the answer.
//! Meanwhile the first call waits here, so that nothing that it has done is done twice.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::model::{CallToolResponse, CallToolResult, InputRequest, InputRequiredResult, InputResponses, JsonObject};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::{elicitation, refusal};
use crate::config::ToolSet;
use crate::engine::{Error, Inquiry, Kind};

const QUESTION: &str = "approval";
/// A call has long given up its wait by then.
const KEPT_FOR: Duration = Duration::from_secs(120);
const UNKNOWN_STATE: &str = "This answer belongs to no open question of this call, or has come too late. \
                             Nothing was done. Make the call again without it, and the person is asked anew.";

/// A call that is under way, and may have questions.
pub struct Running {
    pub tools: ToolSet,
    /// The tool's name and arguments. An answer counts only for the very same call.
    pub request: (String, JsonObject),
    pub outcome: AbortOnDropHandle<CallToolResult>,
    pub inquiries: mpsc::Receiver<Inquiry>,
}

struct Waiting {
    call: Running,
    inquiry: Inquiry,
    since: Instant,
}

/// The calls that wait for an answer, by the random `requestState` that was given out for each. Each is used once.
#[derive(Default)]
pub struct Approvals(Mutex<HashMap<String, Waiting>>);

impl Approvals {
    /// Gives the call's result, or its next question.
    pub async fn follow(&self, mut call: Running) -> CallToolResponse {
        tokio::select! {
            outcome = &mut call.outcome => {
                outcome.unwrap_or_else(|_| refusal(call.tools, &Error::new(Kind::Refused, "The debugger is closing."))).into()
            }
            Some(inquiry) = call.inquiries.recv() => self.put_question(call, inquiry),
        }
    }

    /// Hands the answer to the call that waits for it.
    pub async fn resume(
        &self,
        tools: ToolSet,
        request: (String, JsonObject),
        state: &str,
        answers: Option<InputResponses>,
    ) -> CallToolResponse {
        let waiting = self.0.lock().remove(state);
        let Some(Waiting { call, inquiry, .. }) = waiting.filter(|waiting| waiting.call.request == request) else {
            return refusal(tools, &Error::new(Kind::NotAllowed, UNKNOWN_STATE)).into();
        };

        let Some(answer) = answers.and_then(|mut answers| answers.remove(QUESTION)) else {
            return self.put_question(call, inquiry);
        };
        // If the call has stopped waiting, its result says so.
        _ = inquiry.answer.send(serde_json::from_value(answer).is_ok_and(elicitation::is_yes));
        self.follow(call).await
    }

    fn put_question(&self, call: Running, inquiry: Inquiry) -> CallToolResponse {
        let state = uuid::Uuid::new_v4().to_string();
        let form = InputRequest::Elicitation(elicitation::form(inquiry.text.clone()));

        let mut all = self.0.lock();
        all.retain(|_, waiting| waiting.since.elapsed() < KEPT_FOR);
        all.insert(state.clone(), Waiting { call, inquiry, since: Instant::now() });
        InputRequiredResult::new(Some([(QUESTION.into(), form)].into()), Some(state)).into()
    }
}
