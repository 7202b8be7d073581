//! The screen's state, and how it keeps up with the engine.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ratatui::layout::Rect;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::cursor::Cursor;
use super::grid::Grid;
use super::overlays::Overlay;
use super::panes::{Pane, history, objects, source, variables};
use super::theme::Theme;
use super::{Keymap, Options};
use crate::config::ToolSet;
use crate::engine::{self, At, Dump, Engine, Kind, Snapshot, Stop, Tone, Values, Who};
use crate::mcp::{Bridge, Claim};

/// Something to do on the screen's thread.
pub type Deed = Box<dyn FnOnce(&mut App) + Send>;

pub struct Toast {
    pub text: String,
    pub tone: Tone,
}

pub struct App {
    pub engine: Engine,
    pub state: Snapshot,
    pub keymap: Keymap,
    pub theme: Theme,
    pub focus: Pane,
    /// The tab that is shown at the bottom.
    pub tab: Pane,
    pub is_zoomed: bool,
    pub cursors: HashMap<Pane, Cursor>,
    /// Where the panes' contents and the titles of tabs were last drawn.
    pub areas: HashMap<Pane, Rect>,
    pub titles: Vec<(Rect, super::layout::Title)>,
    pub editor: source::Editor,
    pub objects: objects::Tree,
    pub variables: variables::Tree,
    pub frame: usize,
    /// An earlier stop that is shown in place of the present.
    pub past: Option<engine::Past>,
    pub outline: history::Outline,
    pub shows_framework: bool,
    /// `None` until they have been fetched.
    pub dumps: Option<Vec<Dump>>,
    /// The last is shown; the ones before it hold the cells that it was opened from.
    pub grids: Vec<Grid>,
    pub overlay: Option<Overlay>,
    pub toast: Option<Toast>,
    pub bridge: Option<Bridge>,
    /// What is left of a bridge that has been switched off.
    pub closed_bridge: Option<Claim>,
    pub bridge_address: Option<SocketAddr>,
    pub tools: ToolSet,
    /// A stop has come while the person was typing.
    pub has_unseen_stop: bool,
    /// Only a question that has been on the screen can be allowed.
    pub drawn_question: Option<engine::Question>,
    pub answered_question: Option<engine::Question>,
    /// The names of the configured ones.
    pub systems: Vec<String>,
    pub exit: Option<super::Exit>,
    pub deeds: mpsc::UnboundedSender<Deed>,
}

impl App {
    pub fn new(engine: Engine, options: Options) -> (Self, mpsc::UnboundedReceiver<Deed>) {
        let Options { keymap, theme, first_object, packages, systems, bridge, bridge_address, tools } = options;
        let (deeds, results) = mpsc::unbounded_channel();
        let mut state = engine.snapshot();
        // So that what was said at the start counts as news.
        state.activity = Default::default();
        let mut app = Self {
            engine,
            state,
            keymap,
            theme: Theme::new(theme),
            focus: Pane::Source,
            tab: Pane::Server,
            is_zoomed: false,
            cursors: [Pane::Server, Pane::Activity, Pane::History].map(|log| (log, Cursor::following())).into(),
            areas: HashMap::new(),
            titles: Vec::new(),
            editor: source::Editor::default(),
            objects: objects::Tree::default(),
            variables: variables::Tree::default(),
            frame: 0,
            past: None,
            outline: history::Outline::default(),
            shows_framework: false,
            dumps: None,
            grids: Vec::new(),
            overlay: None,
            toast: None,
            bridge,
            closed_bridge: None,
            bridge_address,
            tools,
            has_unseen_stop: false,
            drawn_question: None,
            answered_question: None,
            systems,
            exit: None,
            deeds,
        };
        app.announce_bridge();
        if app.state.system.is_replay {
            app.tab = Pane::History;
            app.cursors.remove(&Pane::History);
            app.travel(isize::MIN);
        }
        match first_object {
            Some(object) => app.open_named(&object, None),
            None => {
                app.state.sources.cursor().cloned().into_iter().for_each(|(source, line)| app.show(source, Some(line)))
            }
        }
        packages.iter().for_each(|package| app.add_package(package));
        (app, results)
    }

    /// Runs the job up to its first wait at once, so that keys take effect in the order in which they were pressed.
    pub fn spawn<T: Send + 'static, Job: Future<Output = T> + Send + 'static>(
        &mut self,
        job: impl FnOnce(Engine) -> Job,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let (mut job, deeds) = (Box::pin(job(self.engine.clone())), self.deeds.clone());
        match job.as_mut().now_or_never() {
            Some(outcome) => done(self, outcome),
            None => drop(tokio::spawn(job.map(move |outcome| drop(deeds.send(Box::new(|app| done(app, outcome))))))),
        }
    }

    /// A failure is shown, and `done` is then not called.
    pub fn job<T: Send + 'static, Job: Future<Output = engine::Result<T>> + Send + 'static>(
        &mut self,
        job: impl FnOnce(Engine) -> Job,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.spawn(job, |app, outcome| match outcome {
            Ok(value) => done(app, value),
            Err(error) => app.fail(error),
        });
    }

    /// For a job whose effect shows in the engine's state.
    pub fn order<T: Send + 'static, Job: Future<Output = engine::Result<T>> + Send + 'static>(
        &mut self,
        job: impl FnOnce(Engine) -> Job,
    ) {
        self.job(job, |_, _| {});
    }

    pub fn fail(&mut self, error: engine::Error) {
        match error.kind {
            Kind::Conflict => self.offer_take_over(&error, None),
            Kind::StaleStop => {}
            _ => self.complain(error.message),
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.toast = Some(Toast { text: text.into(), tone: Tone::Plain });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.toast = Some(Toast { text: text.into(), tone: Tone::Warning });
    }

    /// The stop on the screen. While a run moves, the one it has left stays, so that nothing flickers.
    pub fn stop(&self) -> Option<&Arc<Stop>> {
        self.past.as_ref().map(|past| &past.stop).or(self.state.run().map(|run| &run.stop))
    }

    pub fn values(&self) -> Option<&Arc<Values>> {
        self.stop()?.values.get(&self.frame)
    }

    /// Where SAP can be asked for more.
    pub fn at(&self) -> engine::Result<At> {
        if self.past.is_some() {
            let way_back = if self.state.system.is_replay {
                "a recording".into()
            } else {
                format!("the past. {} returns to the present", self.keymap.label("back"))
            };
            return Err(engine::Error::new(
                Kind::NotStopped,
                format!("Nothing can be moved, changed or fetched here: this is {way_back}."),
            ));
        }
        Ok(At { stop: self.state.require_stop()?.id, frame: self.frame })
    }

    /// Like `at`, and says why if there is none.
    pub fn require_at(&mut self) -> Option<At> {
        self.at().map_err(|error| self.complain(error.message)).ok()
    }

    pub fn say_why_no_stop(&mut self) {
        self.require_at();
    }

    /// When the time in the header next changes.
    pub fn next_tick(&self) -> Option<Instant> {
        let since = self.state.run()?.since;
        Some((since + Duration::from_secs(since.elapsed().as_secs() + 1)).into())
    }

    pub fn catch_up(&mut self) {
        let old = std::mem::replace(&mut self.state, self.engine.snapshot());
        self.report_news(&old);
        let stop_id = |state: &Snapshot| state.run().map(|run| run.stop.id);
        if stop_id(&old) != stop_id(&self.state) && self.past.is_none() {
            self.meet_stop(old.run().is_none());
        }
        self.show_results(&old);
        self.reveal_ai_breakpoint(&old);
        self.refresh_source();
        self.load_variables();
        self.load_grid();
        self.refresh_outline();
        if let Some(uri) = &self.editor.uri {
            self.engine.set_cursor(uri, self.editor.line());
        }
    }

    /// Warnings, and what the AI does. What the person does shows by itself.
    fn report_news(&mut self, old: &Snapshot) {
        let seen = old.activity.back().map_or(0, |last| last.id);
        let news = self.state.activity.iter().rev().take_while(|entry| entry.id > seen);
        let news = news.filter(|entry| entry.tone == Tone::Warning || entry.who == Who::Ai);
        let Some(entry) = news.min_by_key(|entry| entry.tone != Tone::Warning).cloned() else { return };
        match (&entry.reason, entry.who) {
            (Some(reason), _) => self.say(format!("AI: {} ({reason})", entry.text)),
            (None, Who::Ai) => self.say(format!("AI: {}", entry.text)),
            (None, _) => self.complain(entry.text.clone()),
        }
    }

    fn meet_stop(&mut self, is_first: bool) {
        self.frame = 0;
        self.cursors.remove(&Pane::Stack);
        if self.stop().is_none() {
            self.grids.clear();
            if matches!(self.focus, Pane::Variables | Pane::Stack) {
                self.focus = Pane::Source;
            }
        } else if self.is_typing() {
            self.has_unseen_stop = true;
        } else {
            self.show_frame(0);
            // The header has no room for it on a small screen.
            self.stop()
                .and_then(|stop| stop.reason.detail())
                .filter(|_| self.toast.is_none())
                .into_iter()
                .for_each(|detail| self.say(detail));
            if is_first {
                self.focus = Pane::Source;
            }
        }
    }

    fn show_results(&mut self, old: &Snapshot) {
        if old.dump().is_none() && self.state.dump().is_some() {
            self.dumps = None;
        }
        let has_new_tests = self.state.launch.tests().is_some() && old.launch.tests().is_none();
        let has_new_output = (self.state.launch.output().is_some() && old.launch.output().is_none())
            || (old.log.is_empty() && !self.state.log.is_empty());
        if !(has_new_tests || has_new_output) || self.is_typing() {
            return;
        }
        let failure = self.first_failed_test();
        let cursor = self.cursors.entry(Pane::Output).or_default();
        (cursor.at, cursor.follows) = (failure.unwrap_or(0), failure.is_none() && !self.state.log.is_empty());
        if failure.is_some() || self.focus.is_tab() {
            self.focus = Pane::Output;
        }
        self.tab = Pane::Output;
    }
}
