//! What to do about a failure. That follows from the request that has failed, and never from a status alone. Where the
//! cause is not known, there is no advice, and SAP's own words stand.

use super::call::{ROOT, Request};
use super::error::{Error, ErrorKind};
use super::preview;

/// What each resource is for, by the start of its path. Where one starts another, the longer is first.
const FEATURES: [(&str, &str); 19] = [
    ("/debugger/breakpoints", "breakpoints"),
    ("/debugger/listeners", "listening for runs"),
    ("/debugger/watchpoints", "watchpoints"),
    ("/debugger", "debugging"),
    ("/runtime/dumps", "the list of dumps"),
    ("/runtime/dump", "the details of a dump"),
    ("/checkruns", "the syntax check"),
    ("/cts/transportchecks", "the transport check"),
    ("/activation", "activation"),
    ("/abapunit", "unit test runs"),
    ("/oo/classrun", "class runs"),
    ("/programs/programrun", "program runs"),
    ("/repository/informationsystem/search", "the search for objects"),
    ("/repository/informationsystem/usage", "where-used lists"),
    ("/repository/nodestructure", "the contents of packages"),
    ("/navigation", "going to a definition"),
    ("/abapsource", "descriptions of names"),
    ("/ddic", "the dictionary"),
    ("/discovery", "the list of its resources"),
];
const LOCKED_ELSEWHERE: &str =
    "Old releases answer so when another session holds the object's lock, such as Eclipse's. SM12 shows who has it.";

pub fn added(request: &Request, error: Error) -> Error {
    if let Some(advice) = about(request, &error) {
        return error.with_advice(advice);
    }
    match missing_feature(request, &error) {
        Some(message) => Error { message, ..error },
        None => error,
    }
}

/// A 404 is about an object if SAP names that, and else about the resource itself.
fn missing_feature(request: &Request, error: &Error) -> Option<String> {
    let path = request.target.strip_prefix(ROOT)?.split('?').next()?;
    let (start, feature) = FEATURES.iter().find(|(start, _)| path.starts_with(start))?;
    let is_about_resource = error.answer.text().is_empty() || (path == *start && error.message.contains(start));
    (error.kind == ErrorKind::NotFound && is_about_resource).then(|| {
        format!(
            "This system does not offer {feature} through ADT ({start} gives 404). Its release may be too old for that."
        )
    })
}

fn about(request: &Request, error: &Error) -> Option<&'static str> {
    let is_debugger = request.target.starts_with(&format!("{ROOT}/debugger"));
    // A 403 with no exception of ADT's in it may be a gateway's, and says nothing about the user's rights.
    let lacks_right = error.kind == ErrorKind::NotAuthorized && !error.answer.text().is_empty();
    let needs_lock = request.target.contains("_action=LOCK") || has_method(request, "activate");
    let is_logon_page = matches!(error.status, Some(400 | 401 | 403)) && error.answer.text().is_empty();
    let is_jump = has_method(request, "stepJumpToLine");

    if request.target.starts_with(&format!("{ROOT}{}", preview::RESOURCE)) {
        about_sql(error, lacks_right)
    } else if needs_lock && is_logon_page {
        Some(LOCKED_ELSEWHERE)
    } else if lacks_right && (has_method(request, "setVariableValue") || is_jump) {
        Some("This needs S_DEVELOP with object type DEBUG and activity 02.")
    } else if lacks_right && is_debugger {
        Some("Debugging needs S_DEVELOP with object type DEBUG.")
    } else if error.kind == ErrorKind::StepNotPossible && is_jump {
        Some("A jump must stay in the running procedure.")
    } else {
        None
    }
}

fn has_method(request: &Request, name: &str) -> bool {
    request.target.contains(&format!("method={name}"))
}

/// Whether SAP's exception has this entry among its properties.
fn has_property(error: &Error, key: &str, value: &str) -> bool {
    let answer = error.answer.root();
    answer.at("properties/entry").iter().any(|entry| entry.attribute("key") == key && entry.text == value)
}

fn about_sql(error: &Error, lacks_right: bool) -> Option<&'static str> {
    let is_table_closed =
        has_property(error, "T100KEY-ID", "ADT_DATAPREVIEW_MSG") && has_property(error, "T100KEY-NO", "023");

    if error.kind == ErrorKind::NotFound {
        Some("This release has no SQL through ADT, as 7.50 has none. Use SE16 there.")
    } else if is_table_closed {
        Some("The system does not let this user read that table. On BTP, only your own and released ones can be read.")
    } else if lacks_right {
        Some("SQL needs S_ADT_RES for the data preview, and S_TABU_NAM or S_TABU_DIS for the table.")
    } else {
        None
    }
}
