//! The debugger's end inside a run: decides where to stop, and answers requests while the run stands still.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;

use super::breakpoints::{Breakpoint, BreakpointSet, Trigger, is_same_line, locate};
use super::browse::identified;
use super::http::{ADT, Answer, Request, Response, debugger_failure, fresh_id, invalid_data};
use super::listeners::WaitingRun;
use super::variables::Inspector;
use super::watchpoints::Watchpoints;
use super::xml::{Element, element};
use super::{SERVER_NAME, Server, stack};
use crate::sandbox::repository::SYSTEM_PACKAGE;
use crate::sandbox::runtime::{Abort, Dump, Event, Frame, Machine, Outcome};
use crate::sandbox::syntax::{Cursor, Op, Spot};

type Command = (Request, oneshot::Sender<Response>);
pub type Commands = mpsc::Sender<Command>;

const ATTACH_WITHIN: Duration = Duration::from_secs(30);
const SETTINGS: [&str; 6] = [
    "systemDebugging",
    "createExceptionObject",
    "backgroundRFC",
    "sharedObjectDebugging",
    "showDataAging",
    "updateDebugging",
];

/// Where a run that goes on is to stop next.
enum Goal {
    Breakpoint,
    /// The next statement with at most this many frames.
    Depth(usize),
    Line(Spot),
}

/// What a stopped run does once it has answered a request.
enum AfterAnswer {
    Stay,
    Go(Goal),
    Detach,
    Terminate,
}

struct Attachment {
    commands: mpsc::Receiver<Command>,
    /// The step that the next stop answers. Dropping it tells the client that the run has ended.
    step: Option<oneshot::Sender<Response>>,
}

pub struct Debuggee {
    server: Arc<Server>,
    /// The request that started the run.
    trigger: Request,
    breakpoints: BreakpointSet,
    watchpoints: Watchpoints,
    /// The debugger settings that are switched on. For system debugging, the breakpoint set's flag counts.
    settings: Vec<&'static str>,
    attachment: Option<Attachment>,
    goal: Goal,
}

/// One stop.
struct Halt<'a> {
    machine: &'a Machine,
    event: Event<'a>,
    /// An index into the machine's frames.
    selected: usize,
}

impl Debuggee {
    /// Breakpoints catch only the requests that start after them.
    pub fn new(server: Arc<Server>, trigger: Request) -> Self {
        let breakpoints =
            server.shared().breakpoints.iter().find(|(owner, _)| owner.covers(&trigger)).map(|(_, set)| set.clone());
        let (breakpoints, watchpoints) = (breakpoints.unwrap_or_default(), Watchpoints::default());
        Self {
            server,
            trigger,
            breakpoints,
            watchpoints,
            settings: Vec::new(),
            attachment: None,
            goal: Goal::Breakpoint,
        }
    }

    /// `on_dump` is called once listeners have been told of a dump.
    pub fn observe(&mut self, machine: &Machine, event: Event, on_dump: impl FnOnce(&Dump)) -> Outcome<()> {
        if self.attachment.is_none() && self.breakpoints.rows.is_empty() && !matches!(event, Event::Dumped(_)) {
            return Ok(());
        }
        let Some(frame) = machine.frames.borrow().last().cloned() else { return Ok(()) };
        let depth = machine.frames.borrow().len();

        if let Event::Dumped(dump) = event {
            let halt = Halt { machine, event, selected: depth - 1 };
            return self.hold_post_mortem(halt, &frame, dump, on_dump);
        }
        if frame.spot().file.package == SYSTEM_PACKAGE && !self.breakpoints.system_debugging {
            return Ok(());
        }

        let mut news = self.breakpoint_news(machine, &frame, &event);
        let mut arrived = false;
        if matches!(event, Event::Statement) {
            news.extend(self.watchpoints.reached(machine));
            arrived = self.has_arrived(&frame, depth);
        }
        if news.is_empty() && !arrived {
            return Ok(());
        }

        let offered = if self.attachment.is_none() { self.offer(&frame, None) } else { None };
        self.hold(Halt { machine, event, selected: depth - 1 }, news, offered)
    }

    /// Records a dump and, if a listener waits, keeps the run for it to look at.
    fn hold_post_mortem(&mut self, halt: Halt, frame: &Frame, dump: &Dump, on_dump: impl FnOnce(&Dump)) -> Outcome<()> {
        self.detach();
        let key = self.server.record_dump(halt.machine, dump, &self.trigger.user);
        let offered = self.offer(frame, Some(&key));
        on_dump(dump);

        if offered.is_none() {
            return Ok(());
        }
        self.hold(halt, Vec::new(), offered)
    }

    /// What the client is told of the breakpoints that this event reaches. Empty if it reaches none.
    fn breakpoint_news(&self, machine: &Machine, frame: &Frame, event: &Event) -> Vec<Element> {
        let hits = self.breakpoints.rows.iter().filter_map(|breakpoint| reached(breakpoint, machine, frame, event));
        let list = element("dbg:reachedBreakpoints").children(hits);
        if list.is_empty() {
            return Vec::new();
        }

        let mut news = vec![list];
        if let Event::Raised(exception) = event {
            news.push(exception_occurred(&exception.class.name, frame));
        }
        news
    }

    /// Whether the frame's next statement is a `BREAK-POINT`, or the one that the last step aims at.
    fn has_arrived(&self, frame: &Frame, depth: usize) -> bool {
        // In external debugging, `BREAK-POINT` stops only a run that is being debugged already.
        if self.attachment.is_some() && frame.instruction().is_some_and(|step| matches!(step.op, Op::BreakPoint)) {
            return true;
        }

        match &self.goal {
            Goal::Breakpoint => false,
            Goal::Depth(limit) => depth <= *limit,
            Goal::Line(spot) => is_same_line(spot, frame.spot()),
        }
    }

    /// Tells a listener of the stop, if there is one. Gives the id that the run waits under.
    fn offer(&mut self, frame: &Frame, dump_key: Option<&str>) -> Option<String> {
        let mut shared = self.server.shared();
        let owner = shared.listeners.keys().find(|owner| owner.covers(&self.trigger))?.clone();

        let (id, spot) = (fresh_id(), frame.spot());
        let (include, line) = spot.file.technical_position(&frame.procedure, spot.line);
        let news = element("STPDA_DEBUGGEE")
            .field("CLIENT", crate::sandbox::CLIENT)
            .field("DEBUGGEE_ID", &id)
            .field("DEBUGGEE_USER", &self.trigger.user)
            .field("PRG_CURR", spot.file.program())
            .field("INCL_CURR", include)
            .field("LINE_CURR", line)
            .field("DBGEE_KIND", if dump_key.is_some() { "PMORTEM" } else { "DEBUGGEE" })
            .fixed_fields("TERMINAL_ID IDE_ID IS_ATTACH_IMPOSSIBLE=false IS_SAME_SERVER=true CAN_ADT_CROSS_SERVER=true")
            .field("INSTANCE_NAME", SERVER_NAME)
            .field("DUMP_URI", dump_key.map(|key| format!("{ADT}/runtime/dump/{key}")).unwrap_or_default())
            .field("URI", spot.uri())
            .field("TYPE", spot.file.kind)
            .field("NAME", &spot.file.object);

        let (commands, receiver) = mpsc::channel();
        shared.waiting.push(WaitingRun { id: id.clone(), owner, news, is_reported: false, commands });
        self.server.changed.notify_waiters();
        self.attachment = Some(Attachment { commands: receiver, step: None });
        Some(id)
    }

    fn detach(&mut self) {
        (self.attachment, self.goal, self.watchpoints) = (None, Goal::Breakpoint, Watchpoints::default());
    }

    /// Keeps the run still and answers the client, until that lets it go. `waiting_as` is the id that a listener has
    /// been given, as long as no client has attached.
    fn hold(&mut self, mut halt: Halt, news: Vec<Element>, mut waiting_as: Option<String>) -> Outcome<()> {
        if let Some(step) = self.attachment.as_mut().and_then(|attachment| attachment.step.take()) {
            drop(step.send(self.report("dbg:step", &halt, &news)));
        }

        while let Some(attachment) = &self.attachment {
            let command = match waiting_as.take() {
                Some(id) => {
                    let first = attachment.commands.recv_timeout(ATTACH_WITHIN).ok();
                    if first.is_none() {
                        // No client has attached in time, so the run leaves the waiting list.
                        drop(self.server.claim(&id));
                    }
                    first
                }
                None => attachment.commands.recv().ok(),
            };
            let Some((request, reply)) = command else { break };

            let mut then = AfterAnswer::Stay;
            let answer = self.obey(&mut halt, &request, &news, &mut then).unwrap_or_else(|refusal| refusal);
            if let (AfterAnswer::Go(_), Some(attachment)) = (&then, &mut self.attachment) {
                // A step is answered at the next stop.
                attachment.step = Some(reply);
            } else {
                drop(reply.send(answer));
            }

            match then {
                AfterAnswer::Stay => {}
                AfterAnswer::Go(goal) => {
                    self.goal = goal;
                    return Ok(());
                }
                AfterAnswer::Detach => break,
                AfterAnswer::Terminate => {
                    self.detach();
                    return Err(Abort::Terminated);
                }
            }
        }

        self.detach();
        Ok(())
    }

    fn obey(&mut self, halt: &mut Halt, request: &Request, news: &[Element], then: &mut AfterAnswer) -> Answer {
        let (machine, is_old) = (halt.machine, self.server.is_old());
        let frame = machine.frames.borrow()[halt.selected].clone();
        let inspector = Inspector { machine, env: &frame.env };

        let mut segments = request.path.split('/').skip(5);
        match (segments.next(), request.optional("method")) {
            (Some("breakpoints"), _) => self.breakpoints.change(&machine.repository, request),
            (Some("watchpoints"), _) => self.watchpoints.answer(request, segments.next(), &inspector, &frame),
            (Some("stack"), _) if request.method == "PUT" => {
                halt.select(segments.last().unwrap_or_default())?;
                Ok(stack::describe(machine, halt.selected, is_old))
            }
            (None, "setStackPosition") => halt.select(request.required("position")?),
            (Some("stack"), _) if request.method != "GET" => Err(invalid_data("Method not allowed")),
            (Some("stack"), _) | (None, "getStack") => Ok(stack::describe(machine, halt.selected, is_old)),
            (None, "attach") => Ok(self.report("dbg:attach", halt, news)),
            (None, "getVariables") => inspector.variables(request),
            (None, "getChildVariables") => inspector.children(request),
            (None, "getVariableData") => inspector.table_page(request, is_old),
            (None, "getVariableValue") => inspector.whole_value(request),
            (None, "setVariableValue") => inspector.write(request),
            (None, "setDebuggerSettings") => self.change_settings(request),
            (None, "detachDebugger") => {
                *then = AfterAnswer::Detach;
                Ok(Response::empty())
            }
            (None, "terminateDebuggee") => {
                *then = if halt.is_post_mortem() { AfterAnswer::Detach } else { AfterAnswer::Terminate };
                Err(debugger_failure(
                    500,
                    "terminateDebuggee",
                    &[("previous2ExceptionClassName", "CX_TPDA_SYS_COMM_DBGSESSIONEND")],
                ))
            }
            (None, "stepJumpToLine") => {
                halt.jump(request.required("uri")?).map(|()| self.report("dbg:step", halt, &[]))
            }
            (None, method) => {
                *then = AfterAnswer::Go(halt.goal(method, request)?);
                Ok(Response::empty())
            }
            _ => Err(super::http::not_found(&request.path)),
        }
    }

    fn change_settings(&mut self, request: &Request) -> Answer {
        let document = request.document()?;
        self.settings =
            SETTINGS.into_iter().filter(|name| document.root_element().attribute(*name) == Some("true")).collect();
        self.breakpoints.system_debugging = self.settings.contains(&SETTINGS[0]);
        Ok(Response::xml(self.settings()))
    }

    fn settings(&self) -> Element {
        let mut tag = element("dbg:settings").with(SETTINGS[0], self.breakpoints.system_debugging);
        for name in &SETTINGS[1..] {
            tag = tag.with(name, self.settings.contains(name));
        }
        tag
    }

    /// The answer to an attach or a step. It holds no position.
    fn report(&self, root: &'static str, halt: &Halt, news: &[Element]) -> Response {
        let tag = element(root)
            .with_fixed(
                "isRfc=false isSameSystem=true debugSessionId=SANDBOX processId=1 isUserAuthorizedForChanges=true",
            )
            .with_fixed(
                "abapTraceState= canAdvancedTableFeatures=true isNonExclusive=false isNonExclusiveToggled=false",
            )
            .with("serverName", SERVER_NAME)
            .with("sessionTitle", format!("HTTP session: {SERVER_NAME}"))
            .with("isSteppingPossible", !halt.is_post_mortem())
            .with("isTerminationPossible", true);

        let tag = match root {
            "dbg:attach" => {
                tag.with("isPostMortem", halt.is_post_mortem()).with_fixed("debuggeeSessionId=SANDBOX guiEditorGuid=")
            }
            _ => tag.with("isDebuggeeChanged", false).child(self.settings()),
        };
        Response::xml(tag.children(news.iter().cloned()).child(element("dbg:actions")))
    }
}

impl Halt<'_> {
    fn is_post_mortem(&self) -> bool {
        matches!(self.event, Event::Dumped(_))
    }

    fn select(&mut self, position: &str) -> Answer {
        let position =
            position.parse().ok().filter(|position| (1..=self.machine.frames.borrow().len()).contains(position));
        self.selected = position.ok_or_else(|| invalid_data("Invalid stack position"))? - 1;
        Ok(Response::empty())
    }

    fn goal(&self, method: &str, request: &Request) -> Result<Goal, Response> {
        let depth = self.machine.frames.borrow().len();
        let goal = match method {
            "stepInto" => Goal::Depth(usize::MAX),
            "stepOver" => Goal::Depth(depth),
            "stepReturn" => Goal::Depth(depth - 1),
            "stepContinue" => Goal::Breakpoint,
            "stepRunToLine" => {
                let (procedure, index) =
                    locate(&self.machine.repository, request.required("uri")?).ok_or_else(not_possible)?;
                Goal::Line(procedure.code[index].spot.clone())
            }
            _ => return Err(invalid_data("Unknown method ''")),
        };
        if self.is_post_mortem() { Err(not_possible()) } else { Ok(goal) }
    }

    fn jump(&mut self, uri: &str) -> Result<(), Response> {
        let frames = self.machine.frames.borrow();
        self.selected = frames.len() - 1;
        let frame = &frames[self.selected];

        let target =
            locate(&self.machine.repository, uri).filter(|(procedure, _)| Arc::ptr_eq(procedure, &frame.procedure));
        let (Some((_, position)), Event::Statement) = (target, &self.event) else { return Err(not_possible()) };
        frame.position.set(position);
        Ok(())
    }
}

fn not_possible() -> Response {
    debugger_failure(500, "stepNotPossible", &[])
}

fn exception_occurred(class: &str, frame: &Frame) -> Element {
    let (include, line) = frame.spot().file.technical_position(&frame.procedure, frame.spot().line);
    let tag = element("dbg:ExceptionOccurred")
        .with("name", class)
        .with_fixed("index=1 reference= text=")
        .with("program", frame.spot().file.program())
        .with("include", include)
        .with("line", line)
        .with("emphasize", true);
    identified(tag, &frame.spot().uri(), &frame.spot().file)
}

/// A condition that cannot be worked out stops the run, and is flagged.
fn reached(breakpoint: &Breakpoint, machine: &Machine, frame: &Frame, event: &Event) -> Option<Element> {
    let starts_with = |words: &str| format!("{} ", frame.spot().text.to_uppercase()).starts_with(&format!("{words} "));
    let kind = match (&breakpoint.trigger, event) {
        (Trigger::Line(spot), Event::Statement) if is_same_line(spot, frame.spot()) => "line",
        (Trigger::Statement(words), Event::Statement) if starts_with(words) => "statement",
        (Trigger::Exception(class), Event::Raised(exception)) if exception.class.is_a(class) => "exception",
        (Trigger::Message(key), Event::Message(sent)) if key == *sent => "",
        _ => return None,
    };

    let (mut broken, mut offset) = ("", "");
    if let Some(text) = &breakpoint.condition {
        match Cursor::parse(text).and_then(|condition| machine.holds(&frame.env, &condition).ok()) {
            Some(true) => {}
            Some(false) => return None,
            None => (broken, offset) = (text.as_str(), "0"),
        }
    }

    let tag = element("dbg:breakpoint").with("id", &breakpoint.id).with("kind", kind);
    Some(tag.with("unresolvableCondition", broken).with("unresolvableConditionErrorOffset", offset))
}
