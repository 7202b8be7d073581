//! The focus, and the routing between the parts of the screen. Each part keeps its own state.

mod draw;
mod input;
mod mouse;
mod news;

use std::io;
use std::process::{Command, ExitStatus};
use std::rc::Rc;

use tokio::sync::mpsc::UnboundedReceiver;

use super::actions::{self, Inquiry, LastInputs, Sharing, Systems, TypeAhead};
use super::arrangement::Arrangement;
use super::context::Context;
use super::grid::Grids;
use super::jobs::{Callback, Jobs, Part};
use super::layout::Focus;
use super::overlays::{Approval, Overlays};
use super::panes::{
    ActivityPane, BreakpointsPane, DumpsPane, HistoryPane, MeasurePane, ObjectsPane, OriginPane, OutputPane, Pane,
    PaneId, PlacesPane, Selection, ServerPane, SourcePane, StackPane, VariablesPane,
};
use super::prompts::PromptHistory;
use super::theme::Theme;
use super::{Exit, Options};
use crate::engine::{Engine, Past, Result, Tone, Who};

pub struct App {
    cx: Context,
    jobs: Rc<Jobs>,
    parts: Parts,
    drawn: draw::Drawn,
    drag: Option<mouse::Drag>,
    /// A stop has come while the person was typing.
    has_unseen_stop: bool,
    /// The digits that have been typed before a key.
    count: Option<u32>,
    external_program: Option<ExternalProgram>,
    exit: Option<Exit>,
}

/// A program that is to have the terminal next, and what to do when it has ended.
type ExternalProgram = (Command, Box<dyn FnOnce(&mut App, io::Result<ExitStatus>) + Send>);

/// Declares the parts, so that each can be found by its type.
macro_rules! parts {
    ($($name:ident: $kind:ty,)*) => {
        #[derive(Default)]
        struct Parts {
            $($name: $kind,)*
        }

        $(impl Part for $kind {
            fn of(app: &App) -> &Self {
                &app.parts.$name
            }

            fn with_context(app: &mut App) -> (&mut Self, &Context) {
                (&mut app.parts.$name, &app.cx)
            }
        })*
    };
}

parts! {
    focus: Focus,
    arrangement: Arrangement,
    objects: ObjectsPane,
    source: SourcePane,
    variables: VariablesPane,
    stack: StackPane,
    server: ServerPane,
    breakpoints: BreakpointsPane,
    output: OutputPane,
    activity: ActivityPane,
    dumps: DumpsPane,
    history: HistoryPane,
    places: PlacesPane,
    origin: OriginPane,
    measure: MeasurePane,
    inquiry: Inquiry,
    last_inputs: LastInputs,
    grids: Grids,
    overlays: Overlays,
    prompt_history: PromptHistory,
    approval: Approval,
    type_ahead: TypeAhead,
    sharing: Sharing,
    systems: Systems,
}

impl App {
    /// The receiver gives the results of jobs, each to be passed to `call`.
    pub fn new(engine: Engine, options: Options) -> (Self, UnboundedReceiver<Callback>) {
        let Options { keymap, theme, first_object, packages, systems, bridge, bridge_address, tools } = options;
        let (jobs, callbacks) = Jobs::new();
        let jobs = Rc::new(jobs);

        let mut state = engine.snapshot();
        // With no activity known, what the engine has said at its start counts as news.
        state.activity = Default::default();

        let sharing = Sharing::new(bridge, bridge_address, tools);
        let mut app = Self {
            cx: Context::new(engine, state, keymap, Theme::new(theme), jobs.clone()),
            jobs,
            parts: Parts { sharing, systems: Systems::new(systems), ..Parts::default() },
            drawn: draw::Drawn::default(),
            drag: None,
            has_unseen_stop: false,
            count: None,
            external_program: None,
            exit: None,
        };

        app.parts.prompt_history.load(&app.cx);
        app.parts.sharing.announce(&app.cx);
        app.parts.arrangement.load(&app.cx);

        if app.cx.state.system.is_replay {
            app.parts.focus.show_tab(PaneId::History);
            actions::travel(&mut app, isize::MIN);
        }

        if let Some(object) = first_object {
            actions::open_named(&mut app, &object, None);
        } else if let Some((source, line)) = app.cx.state.sources.cursor().cloned() {
            app.parts.source.show(source, Some(line));
        }
        for package in &packages {
            app.parts.objects.add_package(&app.cx, package);
        }

        app.run_ready();
        (app, callbacks)
    }

    pub fn cx(&self) -> &Context {
        &self.cx
    }

    pub fn jobs(&self) -> &Jobs {
        &self.jobs
    }

    pub fn get<P: Part>(&self) -> &P {
        P::of(self)
    }

    pub fn get_mut<P: Part>(&mut self) -> &mut P {
        P::with_context(self).0
    }

    /// Hands a part its context, and then carries out what the part has asked for.
    pub fn update<P: Part, T>(&mut self, change: impl FnOnce(&mut P, &Context) -> T) -> T {
        let (part, cx) = P::with_context(self);
        let outcome = change(part, cx);
        self.run_ready();
        outcome
    }

    pub fn call(&mut self, callback: Callback) {
        callback(self);
        self.run_ready();
    }

    fn run_ready(&mut self) {
        while let Some(callback) = self.jobs.next_ready() {
            callback(self);
        }
    }

    /// Runs a job for an action. If the job need not wait, `done` has run when this returns.
    pub fn spawn<T: Send + 'static, Job: Future<Output = T> + Send + 'static>(
        &mut self,
        job: impl FnOnce(Engine) -> Job,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.jobs.spawn(job(self.cx.engine.clone()), done);
        self.run_ready();
    }

    /// Like `spawn`, but a failure is shown, and `done` is then not called.
    pub fn try_spawn<T: Send + 'static, Job: Future<Output = Result<T>> + Send + 'static>(
        &mut self,
        job: impl FnOnce(Engine) -> Job,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.spawn(job, |app, outcome| {
            if let Some(value) = app.cx.check(outcome) {
                done(app, value);
            }
        });
    }

    pub fn pane(&self, id: PaneId) -> &dyn Pane {
        let parts = &self.parts;
        match id {
            PaneId::Objects => &parts.objects,
            PaneId::Source => &parts.source,
            PaneId::Variables => &parts.variables,
            PaneId::Stack => &parts.stack,
            PaneId::Server => &parts.server,
            PaneId::Breakpoints => &parts.breakpoints,
            PaneId::Output => &parts.output,
            PaneId::Activity => &parts.activity,
            PaneId::Dumps => &parts.dumps,
            PaneId::History => &parts.history,
            PaneId::Places => &parts.places,
            PaneId::Origin => &parts.origin,
            PaneId::Measure => &parts.measure,
        }
    }

    /// Like `update`, for a pane that is known by its id.
    pub fn update_pane<T>(&mut self, id: PaneId, change: impl FnOnce(&mut dyn Pane, &Context) -> T) -> T {
        let parts = &mut self.parts;
        let pane: &mut dyn Pane = match id {
            PaneId::Objects => &mut parts.objects,
            PaneId::Source => &mut parts.source,
            PaneId::Variables => &mut parts.variables,
            PaneId::Stack => &mut parts.stack,
            PaneId::Server => &mut parts.server,
            PaneId::Breakpoints => &mut parts.breakpoints,
            PaneId::Output => &mut parts.output,
            PaneId::Activity => &mut parts.activity,
            PaneId::Dumps => &mut parts.dumps,
            PaneId::History => &mut parts.history,
            PaneId::Places => &mut parts.places,
            PaneId::Origin => &mut parts.origin,
            PaneId::Measure => &mut parts.measure,
        };
        let outcome = change(pane, &self.cx);
        self.run_ready();
        outcome
    }

    /// The tabs that are at the bottom now.
    pub fn tabs(&self) -> Vec<PaneId> {
        PaneId::TABS.into_iter().filter(|tab| self.has_tab(*tab)).collect()
    }

    /// A tab is there while it has something to show. The Server pane always is, as the proof of what is armed.
    fn has_tab(&self, tab: PaneId) -> bool {
        let state = &self.cx.state;
        let is_shown = tab == self.parts.focus.tab();
        match tab {
            PaneId::Places => self.parts.places.has_list(),
            PaneId::Origin => self.parts.origin.root().is_some(),
            PaneId::Measure => self.parts.measure.has_measurement(),
            PaneId::Breakpoints => is_shown || state.breakpoints.iter().next().is_some(),
            PaneId::Output => is_shown || OutputPane::has_content(&self.cx),
            PaneId::Activity => {
                is_shown || state.activity.iter().any(|entry| entry.who == Who::Ai || entry.tone == Tone::Warning)
            }
            PaneId::Dumps => is_shown || self.parts.dumps.has_list(),
            PaneId::History => {
                is_shown || self.cx.engine.recording(None, |recording| !recording.stops.is_empty()).unwrap_or(false)
            }
            _ => true,
        }
    }

    pub fn focused(&self) -> PaneId {
        self.parts.focus.pane()
    }

    /// Moves the focus because the person has asked for it, so a grid that is in the way of a tab closes.
    pub fn focus_on(&mut self, pane: PaneId) {
        self.parts.focus.move_to(pane);
        if pane.is_tab() {
            self.parts.grids.close_all();
        } else {
            self.parts.grids.set_focus(false);
        }
        if pane == PaneId::Dumps {
            self.update(DumpsPane::fetch_if_needed);
        }
    }

    /// What is under the cursor of the focused pane. While the grid has the focus, nothing is.
    pub fn selection(&self) -> Option<Selection> {
        if self.parts.grids.has_focus() { None } else { self.pane(self.focused()).selection(&self.cx) }
    }

    /// Shows an earlier stop, or with `None` the present. Gives what was shown before.
    pub fn set_past(&mut self, past: Option<Past>) -> Option<Past> {
        std::mem::replace(&mut self.cx.past, past)
    }

    pub fn set_frame(&mut self, index: usize) {
        self.cx.frame = index;
    }

    pub fn lend_terminal(
        &mut self,
        program: Command,
        returned: impl FnOnce(&mut App, io::Result<ExitStatus>) + Send + 'static,
    ) {
        self.external_program = Some((program, Box::new(returned)));
    }

    pub fn take_external_program(&mut self) -> Option<ExternalProgram> {
        self.external_program.take()
    }

    pub fn close(&mut self, exit: Exit) {
        self.exit = Some(exit);
    }

    pub fn is_closing(&self) -> bool {
        self.exit.is_some()
    }

    pub fn take_exit(&mut self) -> Option<Exit> {
        self.exit.take()
    }
}
