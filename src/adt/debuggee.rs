//! Attaching to a stopped run, moving it, and reading its stack.

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::call::{Call, Query, ROOT, Request, Response, XML};
use super::listener::Identity;
use super::uri::Place;
use super::verbatim::{Element, Verbatim};
use super::watchpoints::Watchpoint;
use super::xml::{self, DEBUGGER_NAMESPACE, List};

/// The answer to an attach or a step. It holds no position.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct StopAnswer {
    #[serde(rename = "@isPostMortem")]
    pub is_post_mortem: bool,
    /// Every step then commits the database.
    #[serde(rename = "@isNonExclusive")]
    pub is_non_exclusive: bool,
    #[serde(rename = "@isUserAuthorizedForChanges")]
    pub may_change: Option<bool>,
    #[serde(rename = "reachedBreakpoints", deserialize_with = "items")]
    pub breakpoints: Vec<Reached>,
    #[serde(rename = "reachedWatchpoints", deserialize_with = "items")]
    pub watchpoints: Vec<Watchpoint>,
    /// At an exception stop.
    #[serde(skip)]
    pub exception: Option<Exception>,
    #[serde(skip)]
    pub verbatim: Verbatim,
}

#[derive(Debug, Clone)]
pub struct Exception {
    pub class: String,
    pub raised_at: Option<Place>,
}

impl StopAnswer {
    fn read(response: &Response, root: &str) -> super::Result<Self> {
        let answer = Verbatim::from(response.body.as_str());
        // The element has both `name` and `adtcore:name`, which serde cannot tell apart.
        let document = if response.body.contains("ExceptionOccurred") { answer.root() } else { Element::default() };
        let exception = document.at("ExceptionOccurred").first().and_then(|element| {
            let (_, class) = element.attributes.iter().find(|(name, value)| name == "name" && !value.is_empty())?;
            Some(Exception { class: class.clone(), raised_at: Place::parse(element.attribute("uri")) })
        });
        Ok(Self { verbatim: answer, exception, ..response.xml(root)? })
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Reached {
    #[serde(rename = "@id")]
    pub id: String,
    #[serde(rename = "@unresolvableCondition")]
    unresolvable_condition: String,
}

impl Reached {
    pub fn is_line(&self) -> bool {
        self.id.starts_with("KIND=0.")
    }

    pub fn has_broken_condition(&self) -> bool {
        !matches!(self.unresolvable_condition.trim(), "" | "false")
    }
}

fn items<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    List::deserialize(deserializer).map(|list| list.items)
}

pub fn attach(identity: &Identity, debuggee_id: &str) -> Call<StopAnswer> {
    let request =
        Request::debugger("attach").query("debuggeeId", debuggee_id).query("debuggingMode", identity.mode_name());
    let request = request.query("requestUser", &identity.user).query("dynproDebugging", true).once();
    request.reading(|response| StopAnswer::read(response, "attach")).explained(|_| "attached".into())
}

#[derive(Debug, Clone, PartialEq)]
pub enum Move {
    Into,
    Over,
    Out,
    Continue,
    /// These two hold a source URI with its `#start`.
    RunTo(String),
    JumpTo(String),
}

impl Move {
    /// The name of SAP's method, and ours for the traffic log.
    fn names(&self) -> (&'static str, &'static str) {
        match self {
            Self::Into => ("stepInto", "step into"),
            Self::Over => ("stepOver", "step over"),
            Self::Out => ("stepReturn", "step out"),
            Self::Continue => ("stepContinue", "continue"),
            Self::RunTo(_) => ("stepRunToLine", "run to line"),
            Self::JumpTo(_) => ("stepJumpToLine", "jump to line"),
        }
    }
}

pub fn step(step: &Move) -> Call<StopAnswer> {
    let (method, name) = step.names();
    let mut request = Request::debugger(method).once().deadline(None);
    if let Move::RunTo(uri) | Move::JumpTo(uri) = step {
        request = request.query("uri", uri);
    }
    request.reading(|response| StopAnswer::read(response, "step")).explained(move |_| name.into())
}

/// The run goes on without the debugger.
pub fn detach() -> Call<()> {
    Request::debugger("detachDebugger").once().meaning("released")
}

/// Lets a run go on that nobody has attached to.
pub fn dismiss(debuggee_id: &str) -> Call<()> {
    Request::debugger("detachDebugger").query("debuggeeId", debuggee_id).meaning("released")
}

/// On premise, success is a failure of the kind `Ended`.
pub fn terminate() -> Call<()> {
    Request::debugger("terminateDebuggee").once().meaning("terminated")
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct StackEntry {
    #[serde(rename = "@stackPosition")]
    pub position: u32,
    #[serde(rename = "@stackUri")]
    pub stack_uri: String,
    #[serde(rename = "@programName")]
    pub program: String,
    #[serde(rename = "@eventName")]
    pub procedure: String,
    #[serde(rename = "@systemProgram")]
    pub is_system: bool,
    #[serde(rename = "@includeName")]
    pub include: String,
    #[serde(rename = "@line")]
    line: String,
    #[serde(rename = "@uri")]
    uri: String,
}

impl StackEntry {
    /// `None` for a frame with no text source, such as a screen's.
    pub fn place(&self) -> Option<Place> {
        Place::parse(&self.uri)
    }

    /// In some frames it counts inside the technical `include`, so a line in the URI goes before it.
    pub fn line(&self) -> Option<u32> {
        self.line.trim().parse().ok().filter(|line| *line > 0)
    }
}

/// Innermost first. In the dispatcher's form, which every release has.
pub fn stack() -> Query<Vec<StackEntry>> {
    stack_with(true)
}

pub fn stack_with(semantic_uris: bool) -> Query<Vec<StackEntry>> {
    #[derive(Deserialize)]
    struct Stack {
        #[serde(rename = "stackEntry")]
        entries: Vec<StackEntry>,
    }
    let request = Request::debugger("getStack").query("emode", "_").query("semanticURIs", semantic_uris);
    request
        .reading(|response| Ok(response.xml::<Stack>("stack")?.entries))
        .explained(|entries| {
            let top = entries.first().and_then(|top| top.place());
            top.map(|place| format!("at {}:{}", place.source.title(), place.line().unwrap_or_default()))
                .unwrap_or_default()
        })
        .read_only()
}

/// Changes what variable reads see. `None` on a release whose frames are no resources.
pub fn select_frame(entry: &StackEntry) -> Option<Call<()>> {
    let path = entry.stack_uri.strip_prefix(ROOT)?;
    let is_frame = path.starts_with("/debugger/stack/") && path.chars().all(|c| c.is_ascii_alphanumeric() || c == '/');
    is_frame.then(|| Request::new(Method::PUT, path).meaning(format!("frame {}", entry.procedure)))
}

/// The older way to select a frame. Some systems answer it with a success and do nothing.
pub fn set_stack_position(entry: &StackEntry) -> Call<()> {
    Request::debugger("setStackPosition")
        .query("position", entry.position)
        .meaning(format!("frame {}", entry.procedure))
}

/// The index of the frame that variable reads see, if the system tells.
pub fn selected_frame() -> Query<Option<usize>> {
    #[derive(Deserialize)]
    struct Stack {
        #[serde(rename = "@debugCursorStackIndex", default)]
        cursor: String,
    }
    let call = stack().request.reading(|response| Ok(response.xml::<Stack>("stack")?.cursor.parse().ok()));
    call.explained(|frame| frame.map(|frame| format!("frame {frame} is selected")).unwrap_or_default()).read_only()
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(rename = "@systemDebugging")]
    pub system_debugging: bool,
    #[serde(rename = "@createExceptionObject")]
    pub create_exception_object: bool,
    #[serde(rename = "@backgroundRFC")]
    pub background_rfc: bool,
    #[serde(rename = "@sharedObjectDebugging")]
    pub shared_object_debugging: bool,
    #[serde(rename = "@showDataAging")]
    pub show_data_aging: bool,
    #[serde(rename = "@updateDebugging")]
    pub update_debugging: bool,
}

/// Gives the settings that are then in force.
pub fn set_settings(settings: Settings) -> Call<Settings> {
    #[derive(Serialize)]
    struct Document {
        #[serde(rename = "@xmlns:dbg")]
        namespace: &'static str,
        #[serde(flatten)]
        settings: Settings,
    }
    let body = xml::write("dbg:settings", &Document { namespace: DEBUGGER_NAMESPACE, settings });
    let call = Request::debugger("setDebuggerSettings").body(XML, body).reading(|response| response.xml("settings"));
    call.explained(|_| "settings saved".into())
}
