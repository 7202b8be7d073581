//! Arming breakpoints.

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::call::{Call, Request, XML, encode};
use super::listener::Identity;
use super::xml::{self, CORE_NAMESPACE, DEBUGGER_NAMESPACE};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    // The user's set, which catches new runs.
    #[default]
    External,
    // The set of the run that the session is attached to.
    Debugger,
}

impl Scope {
    fn name(self) -> &'static str {
        if self == Self::External { "external" } else { "debugger" }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    pub scope: Scope,
    pub identity: Identity,
    pub system_debugging: bool,
    pub deactivated: bool,
    /// With an object's URI, only that object's line breakpoints are replaced.
    pub only_within: Option<String>,
}

/// One breakpoint, as sent and as answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    #[serde(rename = "@kind")]
    pub kind: String,
    #[serde(rename = "@clientId")]
    pub client_id: String,
    #[serde(rename = "@skipCount", skip_deserializing)]
    pub skip_count: u32,
    #[serde(rename(serialize = "@adtcore:uri", deserialize = "@uri"), skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    #[serde(rename = "@condition", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(rename = "@statement", skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(rename = "@exceptionClass", skip_serializing_if = "Option::is_none")]
    pub exception_class: Option<String>,
    #[serde(rename = "@msgId", skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    #[serde(rename = "@msgNo", skip_serializing_if = "Option::is_none")]
    pub message_number: Option<String>,
    #[serde(rename = "@msgTy", skip_serializing_if = "Option::is_none")]
    pub message_type: Option<String>,
    /// SAP's id. An accepted row may lack it.
    #[serde(rename = "@id", skip_serializing)]
    pub id: Option<String>,
    #[serde(rename = "@errorMessage", skip_serializing)]
    pub error_message: Option<String>,
    #[serde(rename = "@errorKind", skip_serializing)]
    pub error_kind: String,
    #[serde(rename = "@type", skip_serializing)]
    pub object_type: String,
    #[serde(rename = "@name", skip_serializing)]
    pub object_name: String,
    #[serde(rename = "@nonAbapFlavour", skip_serializing)]
    pub flavour: String,
}

impl Row {
    pub fn refusal(&self) -> Option<&str> {
        self.error_message.as_deref().filter(|message| !message.is_empty() && self.error_kind != "existing")
    }

    fn subject(&self) -> String {
        let parts = [&self.uri, &self.statement, &self.exception_class, &self.message_id, &self.message_number];
        parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "@xmlns:dbg")]
    debugger_namespace: &'a str,
    #[serde(rename = "@xmlns:adtcore")]
    core_namespace: &'a str,
    #[serde(rename = "@scope")]
    scope: &'a str,
    #[serde(rename = "@debuggingMode")]
    mode: &'a str,
    #[serde(rename = "@requestUser")]
    user: &'a str,
    #[serde(rename = "@terminalId")]
    terminal_id: &'a str,
    #[serde(rename = "@ideId")]
    ide_id: &'a str,
    #[serde(rename = "@systemDebugging")]
    system_debugging: bool,
    #[serde(rename = "@deactivated")]
    deactivated: bool,
    #[serde(rename = "syncScope")]
    sync_scope: SyncScope<'a>,
    breakpoint: &'a [Row],
}

#[derive(Serialize)]
struct SyncScope<'a> {
    #[serde(rename = "@mode")]
    mode: &'a str,
    #[serde(rename = "adtcore:objectReference", skip_serializing_if = "Option::is_none")]
    object: Option<ObjectReference<'a>>,
}

#[derive(Serialize)]
pub(super) struct ObjectReference<'a> {
    #[serde(rename = "@adtcore:uri")]
    pub uri: &'a str,
}

/// Replaces the set. Gives SAP's answer to each row, in the order of `rows`, whose client ids must differ.
/// The traffic log names the last row for which `is_new` holds.
pub fn set(options: &Options, rows: Vec<Row>, is_new: impl Fn(&Row) -> bool) -> Call<Vec<Row>> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(default)]
        breakpoint: Vec<Row>,
    }

    let Options { scope, identity, system_debugging, deactivated, only_within } = options;
    let document = Document {
        debugger_namespace: DEBUGGER_NAMESPACE,
        core_namespace: CORE_NAMESPACE,
        scope: scope.name(),
        mode: identity.mode_name(),
        user: &identity.user,
        terminal_id: &identity.terminal_id,
        ide_id: &identity.ide_id,
        system_debugging: *system_debugging,
        deactivated: *deactivated,
        sync_scope: SyncScope {
            mode: if only_within.is_some() { "partial" } else { "full" },
            object: only_within.as_deref().map(|uri| ObjectReference { uri }),
        },
        breakpoint: &rows,
    };

    let request = Request::post("/debugger/breakpoints").body(XML, xml::write("dbg:breakpoints", &document));
    let named = rows.iter().rposition(is_new);
    let call = request.reading(move |response| Ok(pair(&rows, response.xml::<Answer>("breakpoints")?.breakpoint)));
    call.explained(move |answers| explain_set(answers, named))
}

/// `named` is the place of the row that is worth naming.
fn explain_set(answers: &[Row], named: Option<usize>) -> String {
    if answers.is_empty() {
        return "no breakpoints armed".into();
    }
    let armed = answers.iter().filter(|row| row.refusal().is_none()).count();
    let named = if answers.len() == 1 { Some(0) } else { named };
    let Some(row) = named.map(|index| &answers[index]) else {
        return format!("{armed} of {} breakpoints armed", answers.len());
    };

    match row.refusal() {
        Some(reason) => format!("refused {}: {reason}", row.subject()),
        None if armed > 1 => format!("armed {} and {} more", row.subject(), armed - 1),
        None => format!("armed {}", row.subject()),
    }
}

/// SAP reorders its rows, and a refusal may name neither client id nor target.
fn pair(sent: &[Row], mut answers: Vec<Row>) -> Vec<Row> {
    // The surest test is tried on all rows before the next.
    let tests: [fn(&Row, &Row) -> bool; 3] = [
        |sent, answer| answer.client_id == sent.client_id,
        |sent, answer| answer.client_id.is_empty() && answer.subject().eq_ignore_ascii_case(&sent.subject()),
        |sent, answer| answer.client_id.is_empty() && answer.kind == sent.kind,
    ];

    let mut paired: Vec<Option<Row>> = vec![None; sent.len()];
    for fits in tests {
        for (row, slot) in sent.iter().zip(&mut paired).filter(|(_, slot)| slot.is_none()) {
            *slot = answers.iter().position(|answer| fits(row, answer)).map(|index| answers.remove(index));
        }
    }
    sent.iter().zip(paired).map(|(row, answer)| with_answer(row, answer)).collect()
}

/// The row as it was sent, with what SAP has said about it.
fn with_answer(sent: &Row, answer: Option<Row>) -> Row {
    let left_out = Row { error_message: Some("SAP's answer leaves this breakpoint out".into()), ..Row::default() };
    let Row { id, error_message, error_kind, object_type, object_name, flavour, uri, .. } = answer.unwrap_or(left_out);
    let uri = uri.or(sent.uri.clone());
    Row { id, error_message, error_kind, object_type, object_name, flavour, uri, ..sent.clone() }
}

pub fn delete(options: &Options, id: &str) -> Call<()> {
    let request = Request::new(Method::DELETE, &format!("/debugger/breakpoints/{}", encode(id)))
        .query("scope", options.scope.name());
    options.identity.named_in(request).meaning("breakpoint deleted").if_not_found(())
}

/// The statements that a breakpoint can be set on.
pub fn statements() -> Call<Vec<String>> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Node {
        name: String,
        #[serde(rename = "namedItem")]
        items: Vec<Node>,
    }
    let request = Request::get("/debugger/breakpoints/statements").accept("*/*");
    let call = request.reading(|response| {
        Ok(response.xml::<Node>("namedItemList")?.items.into_iter().map(|item| item.name).collect::<Vec<_>>())
    });
    call.explained(|names| format!("{} statements", names.len()))
}
