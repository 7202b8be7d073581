//! What to do about a failure. That follows from the request that has failed, and never from a status alone. Where the
//! cause is not known, there is no advice, and SAP's own words stand.

use super::call::{ROOT, Request};
use super::error::{Error, ErrorKind};

pub fn about(request: &Request, error: &Error) -> Option<&'static str> {
    let is_method = |name: &str| request.target.contains(&format!("method={name}"));
    let is_debugger = request.target.starts_with(&format!("{ROOT}/debugger"));
    // A 403 with no exception of ADT's in it may be a gateway's, and says nothing about the user's rights.
    let lacks_right = error.kind == ErrorKind::NotAuthorized && !error.answer.text().is_empty();
    if lacks_right && (is_method("setVariableValue") || is_method("stepJumpToLine")) {
        Some("This needs S_DEVELOP with object type DEBUG and activity 02.")
    } else if lacks_right && is_debugger {
        Some("Debugging needs S_DEVELOP with object type DEBUG.")
    } else if error.kind == ErrorKind::StepNotPossible && is_method("stepJumpToLine") {
        Some("A jump must stay in the running procedure.")
    } else {
        None
    }
}
