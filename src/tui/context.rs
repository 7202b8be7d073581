//! What a pane is handed: the engine's snapshot, jobs, the theme, and a way to send messages.
//!
//! Only the app holds a `Context` mutably. A pane changes its own state, and sends a `Request` for anything else.

use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::jobs::{Jobs, Mailbox, Part};
use super::overlays::Section;
use super::theme::Theme;
use super::{Keymap, actions};
use crate::engine::{
    At, Engine, Error, Frame, Kind, Location, Past, Place, Result, RunId, Snapshot, SourceUri, Stop, StopId, Tone,
    Values,
};

pub struct Context {
    pub engine: Engine,
    pub state: Snapshot,
    pub keymap: Keymap,
    pub theme: Theme,
    /// An earlier stop that is shown in place of the present.
    pub past: Option<Past>,
    /// The index of the frame that is shown.
    pub frame: usize,
    toast: RefCell<Option<Toast>>,
    jobs: Rc<Jobs>,
}

/// A message that stays until the next key.
pub struct Toast {
    pub text: String,
    pub tone: Tone,
}

/// What a pane can ask of the rest of the screen.
pub enum Request {
    Visit(SourceUri, u32),
    VisitPlace(Place),
    /// Runs this test alone, and stops at its start.
    DebugTest(Box<crate::engine::Test>),
    /// Shows what a look-up has found, and keeps the way back.
    JumpTo(Box<Location>),
    /// Goes to the definition of the name under the cursor.
    Definition,
    /// Shows the place, and sets a breakpoint there.
    BreakAt(Place),
    /// Shows what SAP kept of an earlier error.
    OpenDump(Box<crate::engine::Dump>),
    ShowFrame(usize),
    ShowStop(StopId),
    /// Shows the stop, with the cursor on another line than its own.
    ShowStopAt(StopId, SourceUri, u32),
    AddPackage(String),
    OpenTable(String),
    /// Opens rows that belong to no run in the grid, under a caption.
    ShowRows(Box<crate::engine::Table>, String),
    Inspect(String),
    /// Shows a page of text under a title.
    View(String, Vec<Section>),
    ToggleBreakpoint,
    EditBreakpoint,
    Copy(String),
    OfferTakeOver(Error),
}

impl Request {
    pub fn view(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self::View(title.into(), vec![("", text.into())])
    }
}

impl Context {
    pub fn new(engine: Engine, state: Snapshot, keymap: Keymap, theme: Theme, jobs: Rc<Jobs>) -> Self {
        Self { engine, state, keymap, theme, past: None, frame: 0, toast: RefCell::new(None), jobs }
    }

    /// The stop on the screen. While a run moves, the one it has left stays, so that nothing flickers.
    pub fn stop(&self) -> Option<&Arc<Stop>> {
        match &self.past {
            Some(past) => Some(&past.stop),
            None => self.state.run().map(|run| &run.stop),
        }
    }

    pub fn shown_frame(&self) -> Option<&Arc<Frame>> {
        self.stop()?.frames.get(self.frame)
    }

    pub fn values(&self) -> Option<&Arc<Values>> {
        self.stop()?.values.get(&self.frame)
    }

    /// The run whose past is on the screen. With none, the engine takes the latest.
    pub fn past_run(&self) -> Option<RunId> {
        self.past.as_ref().map(|past| past.run)
    }

    /// The stop and the frame on the screen, be they past or present.
    pub fn shown_at(&self) -> Option<At> {
        Some(At { stop: self.stop()?.id, frame: self.frame })
    }

    /// The stop and the frame at which SAP can be asked for more.
    pub fn at(&self) -> Result<At> {
        if self.past.is_none() {
            return Ok(At { stop: self.state.require_stop()?.id, frame: self.frame });
        }

        let way_back = if self.state.system.is_replay {
            "a recording".into()
        } else {
            format!("the past. {} returns to the present", self.keymap.label("back"))
        };
        Err(Error::new(Kind::NotStopped, format!("Nothing can be moved, changed or fetched here: this is {way_back}.")))
    }

    /// Like `at`, but tells the user why there is no such stop.
    pub fn require_at(&self) -> Option<At> {
        self.at().map_err(|error| self.complain(error.message)).ok()
    }

    pub fn is_logged_out(&self) -> bool {
        self.engine.rejection().is_some_and(|rejection| rejection.kind == Kind::Logon)
    }

    pub fn toast(&self) -> Ref<'_, Option<Toast>> {
        self.toast.borrow()
    }

    pub fn take_toast(&self) -> Option<Toast> {
        self.toast.take()
    }

    pub fn clear_toast(&self) {
        self.toast.replace(None);
    }

    pub fn say(&self, text: impl Into<String>) {
        self.toast.replace(Some(Toast { text: text.into(), tone: Tone::Plain }));
    }

    pub fn complain(&self, text: impl Into<String>) {
        self.toast.replace(Some(Toast { text: text.into(), tone: Tone::Warning }));
    }

    pub fn fail(&self, error: Error) {
        match error.kind {
            Kind::Conflict => self.request(Request::OfferTakeOver(error)),
            // The run has moved on, and the screen shows that by itself.
            Kind::StaleStop => {}
            _ => self.complain(error.message),
        }
    }

    /// Gives the value, or else shows the failure.
    pub fn check<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.fail(error)).ok()
    }

    /// The request is carried out as soon as the pane has returned.
    pub fn request(&self, request: Request) {
        self.jobs.defer(|app| actions::carry_out(app, request));
    }

    /// Runs a job, and hands its outcome to the part that `done` takes.
    pub fn spawn<P: Part, T: Send + 'static, Job: Future<Output = T> + Send + 'static>(
        &self,
        job: impl FnOnce(Engine) -> Job,
        done: impl FnOnce(&mut P, &Context, T) + Send + 'static,
    ) {
        self.jobs.spawn(job(self.engine.clone()), |app, outcome| app.update(|part, cx| done(part, cx, outcome)));
    }

    /// Like `spawn`, for work that blocks. See `Jobs::spawn_local`.
    pub fn spawn_local<P: Part, T: Send + 'static>(
        &self,
        work: impl FnOnce(Engine) -> T + Send + 'static,
        done: impl FnOnce(&mut P, &Context, T) + Send + 'static,
    ) {
        let engine = self.engine.clone();
        self.jobs.spawn_local(|| work(engine), |app, outcome| app.update(|part, cx| done(part, cx, outcome)));
    }

    /// Runs a job whose effect shows in the engine's state. Only a failure is reported.
    pub fn order<T: Send + 'static, Job: Future<Output = Result<T>> + Send + 'static>(
        &self,
        job: impl FnOnce(Engine) -> Job,
    ) {
        self.jobs.spawn(job(self.engine.clone()), |app, outcome| {
            app.cx().check(outcome);
        });
    }

    pub fn mailbox(&self) -> Mailbox {
        self.jobs.mailbox()
    }
}
