//! The actions that start, move and end runs.

use super::app::App;
use super::overlays::{Choice, Form, Overlay, Picker};
use super::panes::Pane;
use crate::engine::{Error, Kind, Launch, Result, Settings, SourceUri, Step};

type Switch = fn(&mut Settings) -> &mut bool;

const SETTINGS: [(&str, &str, Switch); 5] = [
    ("System debugging", "stop in and step into SAP's system programs", |settings| &mut settings.system_debugging),
    ("Update debugging", "follow the run into its update task", |settings| &mut settings.update_debugging),
    ("Exception objects", "create them even where the code does not ask", |settings| {
        &mut settings.create_exception_object
    }),
    ("Background RFC", "hold back tRFC and bgRFC calls for debugging", |settings| &mut settings.background_rfc),
    ("Shared objects", "debug the constructors of shared areas", |settings| &mut settings.shared_object_debugging),
];

impl App {
    pub fn launch(&mut self, launch: Launch) {
        self.return_to_present();
        let again = launch.clone();
        self.spawn(
            |engine| async move { engine.launch(launch).await },
            |app, outcome| match outcome {
                Err(error) if error.kind == Kind::Conflict => app.offer_take_over(&error, Some(again)),
                Err(error) => app.fail(error),
                Ok(()) => {}
            },
        );
    }

    fn launch_object(&mut self, name: &str, make: fn(&SourceUri) -> Result<Launch>) {
        let start = move |app: &mut App, uri: SourceUri| {
            make(&uri).map(|launch| app.launch(launch)).unwrap_or_else(|error| app.fail(error))
        };
        let name = name.to_owned();
        if name.is_empty() {
            self.when_open(start)
        } else {
            self.job(|engine| async move { engine.resolve(&name, None).await }, start)
        }
    }

    pub fn run_object(&mut self, name: &str) {
        self.launch_object(name, Launch::object);
    }

    pub fn run_tests(&mut self, name: &str) {
        self.launch_object(name, |uri| Ok(Launch::tests(uri)));
    }

    pub fn run_http(&mut self, path: &str) {
        match Launch::http(path) {
            _ if path.is_empty() => self.ask(Form::line("GET", App::run_http)),
            Ok(launch) => self.launch(launch),
            Err(error) => self.fail(error),
        }
    }

    pub fn rerun(&mut self) {
        match self.state.launch.last().cloned() {
            Some(launch) => self.launch(launch),
            None => {
                self.say(format!("Nothing has been run yet. Press {} to run this object.", self.keymap.label("run")))
            }
        }
    }

    pub fn toggle_listening(&mut self) {
        if self.state.listener.is_on() {
            return self.order(|engine| async move { engine.stop_listening().await });
        }
        self.job(
            |engine| async move { engine.listen(false).await },
            |app, ()| {
                let (who, client) = (app.state.listener.identity().subject(), &app.state.system.client);
                app.say(format!("Listening for {who} in client {client}: HTTP, OData, RFC and ADT runs stop here. Runs in desktop SAP GUI do not."));
            },
        );
    }

    pub fn offer_take_over(&mut self, conflict: &Error, then: Option<Launch>) {
        let question = format!(
            "{}\n\nTake over? The other debugger stops listening, and its breakpoints are replaced.",
            conflict.message
        );
        self.confirm("Another debugger", question, |app| {
            app.job(
                |engine| async move { engine.listen(true).await },
                |app, ()| then.into_iter().for_each(|launch| app.launch(launch)),
            );
        });
    }

    /// A key that is pressed while the run moves is dropped, never queued.
    pub fn step(&mut self, step: Step) {
        if self.state.system.is_replay && matches!(step, Step::Into | Step::Over) {
            return self.travel(1);
        }
        if self.state.run().is_some_and(|run| run.is_moving) {
            return;
        }
        let Some(at) = self.require_at() else { return };
        self.order(|engine| async move { engine.step(step, at.stop).await });
    }

    /// The line that was typed, or else the cursor's.
    fn line_uri(&mut self, typed: &str) -> Option<(SourceUri, u32)> {
        let line =
            if typed.is_empty() { Some(self.editor.line()) } else { typed.parse().ok().filter(|line| *line > 0) };
        if line.is_none() {
            self.complain(format!("`{typed}` is not a line number."));
        }
        Some((self.editor.uri.clone()?, line?))
    }

    pub fn run_to_line(&mut self, line: &str) {
        self.line_uri(line).into_iter().for_each(|(uri, line)| self.step(Step::RunTo(uri, line)));
    }

    pub fn jump(&mut self, line: &str) {
        let Some((at, (uri, line))) = self.require_at().zip(self.line_uri(line)) else { return };
        let question =
            format!("Jump to line {line}? Code in between is skipped or repeated, which can leave data inconsistent.");
        self.confirm("Jump", question, move |app| {
            app.order(|engine| async move { engine.step(Step::JumpTo(uri, line), at.stop).await })
        });
    }

    pub fn release(&mut self) {
        self.order(|engine| async move { engine.release().await });
    }

    pub fn terminate(&mut self) {
        let Some(at) = self.require_at() else { return };
        let question = "Terminate the run? Whatever it has not committed is rolled back.".into();
        self.confirm("Terminate", question, move |app| {
            app.order(|engine| async move { engine.terminate(at.stop).await })
        });
    }

    pub fn show_frame(&mut self, index: usize) {
        let Some(frame) = self.stop().and_then(|stop| stop.frames.get(index)).cloned() else { return };
        self.frame = index;
        match frame.source.clone() {
            Some(source) => self.spawn(
                |engine| async move { engine.located(&frame).await.line },
                |app, line| app.show(source, Some(line)),
            ),
            None => self.say(format!("{} of {} has no ABAP source to show.", frame.procedure, frame.object())),
        }
    }

    pub fn change_frame(&mut self, outward: bool) {
        let Some(stop) = self.stop() else { return self.say_why_no_stop() };
        let mut listed = (0..stop.frames.len()).filter(|index| self.is_frame_listed(stop, *index));
        match if outward { listed.find(|index| *index > self.frame) } else { listed.rfind(|index| *index < self.frame) }
        {
            Some(index) => self.show_frame(index),
            None if outward && self.frame + 1 < stop.frames.len() => {
                self.say("Only framework frames are left. Unfold them in the Stack pane.")
            }
            None => self.say(if outward { "This is the outermost frame." } else { "This is the innermost frame." }),
        }
    }

    pub fn next_run(&mut self) {
        match self.state.runs.get(1..).and_then(<[_]>::last) {
            Some(run) => self.engine.show_run(run.id).unwrap_or_else(|error| self.fail(error)),
            None => self.say("No other run is waiting."),
        }
    }

    pub fn keep_only(&mut self) {
        let Some(run) = self.state.run().map(|run| run.id) else { return self.say_why_no_stop() };
        self.order(|engine| async move { engine.keep_only(run).await });
    }

    pub fn list_dumps(&mut self) {
        self.dumps = None;
        self.focus_on(Pane::Dumps);
    }

    pub fn list_settings(&mut self) {
        let mut settings = self.state.listener.settings();
        let choices = SETTINGS.map(|(name, effect, switch)| {
            let label = format!("[{}] {name}", if *switch(&mut settings) { "x" } else { " " });
            Choice::new(label, effect.into(), move |app| {
                let mut settings = app.state.listener.settings();
                *switch(&mut settings) ^= true;
                app.job(
                    |engine| async move { engine.configure(settings).await },
                    move |app, mut in_force| {
                        app.say(format!("{name} is {}.", if *switch(&mut in_force) { "on" } else { "off" }))
                    },
                );
            })
        });
        self.overlay = Some(Overlay::Picker(Picker::new("Settings", choices.into())));
    }

    fn debug_as(&mut self, user: Option<String>, terminal: Option<String>) {
        self.job(
            |engine| async move { engine.debug_as(user.as_deref(), terminal.as_deref()).await },
            |app, ()| {
                app.say(format!(
                    "Breakpoints now stop the runs of {}.",
                    app.engine.read(|state| state.listener.identity().subject())
                ))
            },
        );
    }

    pub fn debug_user(&mut self, user: &str) {
        self.debug_as((!user.is_empty()).then(|| user.into()), None);
    }

    pub fn debug_terminal(&mut self, id: &str) {
        self.debug_as(None, Some(id.into()));
    }
}
