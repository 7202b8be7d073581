//! Watchpoints, which live in the debug session of one run.

use reqwest::Method;
use serde::Deserialize;

use super::call::{Call, Request, encode};
use super::error::Error;
use super::xml::List;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Watchpoint {
    #[serde(rename = "@id")]
    pub id: String,
    #[serde(rename = "@variableName")]
    pub variable: String,
    #[serde(rename = "@expired")]
    pub is_expired: bool,
    /// As SAP formats them. A hit carries only the current one.
    pub old_value: String,
    pub current_value: String,
}

pub fn create(variable: &str, condition: Option<&str>) -> Call<Watchpoint> {
    let request =
        Request::post("/debugger/watchpoints").query("variableName", variable).optional("condition", condition).once();
    let call = request.reading(|response| {
        let mut watchpoints = response.xml::<List<Watchpoint>>("watchpoints")?.items;
        watchpoints.pop().ok_or_else(|| Error::unreadable("it holds no watchpoint"))
    });
    call.explained(|watchpoint| format!("watching {}", watchpoint.variable))
}

pub fn list() -> Call<Vec<Watchpoint>> {
    Request::get("/debugger/watchpoints").reading(|response| Ok(response.xml::<List<Watchpoint>>("watchpoints")?.items))
}

pub fn delete(id: &str) -> Call<()> {
    Request::new(Method::DELETE, &format!("/debugger/watchpoints/{}", encode(id))).meaning("watchpoint deleted")
}

/// SAP gives a watched table's value as `[300x5(124)]Standard Table`: rows, columns, and the width of a row.
pub fn rows_in(value: &str) -> Option<u64> {
    let (size, _) = value.trim_end().strip_suffix(" Table")?.strip_prefix('[')?.split_once(")]")?;
    size.split_once('x')?.0.parse().ok()
}
