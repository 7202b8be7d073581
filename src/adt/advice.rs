//! What to do about a failure. That follows from the request that has failed, and never from a status alone. Where the
//! cause is not known, there is no advice, and SAP's own words stand.

use super::call::{ROOT, Request};
use super::error::{Error, ErrorKind};
use super::preview;

pub fn about(request: &Request, error: &Error) -> Option<&'static str> {
    let is_method = |name: &str| request.target.contains(&format!("method={name}"));
    let is_debugger = request.target.starts_with(&format!("{ROOT}/debugger"));
    // A 403 with no exception of ADT's in it may be a gateway's, and says nothing about the user's rights.
    let lacks_right = error.kind == ErrorKind::NotAuthorized && !error.answer.text().is_empty();
    if request.target.starts_with(&format!("{ROOT}{}", preview::RESOURCE)) {
        about_sql(error, lacks_right)
    } else if lacks_right && (is_method("setVariableValue") || is_method("stepJumpToLine")) {
        Some("This needs S_DEVELOP with object type DEBUG and activity 02.")
    } else if lacks_right && is_debugger {
        Some("Debugging needs S_DEVELOP with object type DEBUG.")
    } else if error.kind == ErrorKind::StepNotPossible && is_method("stepJumpToLine") {
        Some("A jump must stay in the running procedure.")
    } else {
        None
    }
}

fn about_sql(error: &Error, lacks_right: bool) -> Option<&'static str> {
    let answer = error.answer.root();
    let entries = answer.at("properties/entry");
    let has = |key: &str, value: &str| entries.iter().any(|entry| entry.attribute("key") == key && entry.text == value);
    if error.kind == ErrorKind::NotFound {
        Some("This release has no SQL through ADT, as 7.50 has none. Use SE16 there.")
    } else if has("T100KEY-ID", "ADT_DATAPREVIEW_MSG") && has("T100KEY-NO", "023") {
        Some("The system does not let this user read that table. On BTP, only your own and released ones can be read.")
    } else if lacks_right {
        Some("SQL needs S_ADT_RES for the data preview, and S_TABU_NAM or S_TABU_DIS for the table.")
    } else {
        None
    }
}
