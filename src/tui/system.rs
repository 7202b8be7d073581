//! The actions on the connection itself.

use super::Exit;
use super::app::App;
use super::overlays::{Choice, Form, Overlay, Picker};
use crate::adt::har;
use crate::config::{typed_path, write_private};
use crate::engine::{Finding, Kind};

impl App {
    pub fn is_logged_out(&self) -> bool {
        self.engine.rejection().is_some_and(|rejection| rejection.kind == Kind::Logon)
    }

    pub fn explain(&mut self) {
        self.say("Checking…");
        self.spawn(
            |engine| async move { engine.hints().await },
            |app, hints| {
                let sections = hints.chunk_by(|a, b| a.finding == b.finding).map(|group| {
                    let (heading, mark) = match group[0].finding {
                        Finding::Problem => ("Problems", '✗'),
                        Finding::Possible => ("Possible causes", '?'),
                        Finding::Fine => ("Checked", '✓'),
                    };
                    (heading, group.iter().map(|hint| format!("  {mark} {}\n", hint.text)).collect())
                });
                app.toast = None;
                app.view_sections("Why did it not stop?", sections.collect());
            },
        );
    }

    fn leave(&mut self, exit: Exit) {
        if self.state.system.is_replay {
            self.complain("This is a recording. Start abapdbg anew to work on a system.");
        } else if self.state.runs.is_empty() {
            self.exit = Some(exit);
        } else {
            self.confirm("Leave this session", "The runs that are held will be released. Go on?".into(), |app| {
                app.exit = Some(exit)
            });
        }
    }

    pub fn log_on_anew(&mut self) {
        self.leave(Exit::LogOnAnew);
    }

    pub fn switch_system(&mut self, name: &str) {
        match self.systems.iter().find(|known| known.eq_ignore_ascii_case(name)).cloned() {
            Some(name) => self.leave(Exit::Switch(name)),
            None if name.is_empty() => {
                let choice =
                    |name: String| Choice::new(name.clone(), String::new(), move |app| app.switch_system(&name));
                self.overlay =
                    Some(Overlay::Picker(Picker::new("Switch to", self.systems.iter().cloned().map(choice).collect())));
            }
            None => self.complain(format!(
                "There is no system `{name}`. Choose from {}, or add it with `abapdbg login`.",
                self.systems.join(", ")
            )),
        }
    }

    pub fn save_traffic(&mut self, text: &str) {
        if matches!(text, "" | "values") {
            return self.ask(
                Form::line("Save the traffic to", App::save_traffic)
                    .offering(Some(format!("abapdbg.har {text}").trim().into())),
            );
        }
        let (file, with_values) = text.strip_suffix(" values").map_or((text, false), |file| (file, true));
        self.save_as(typed_path(file), move |app, path| {
            match write_private(
                &path,
                &har::archive(&app.engine.traffic().exchanges(), &app.state.system.url, with_values),
            ) {
                Ok(()) if with_values => {
                    app.complain(format!("Saved {}. It holds business data and source.", path.display()))
                }
                Ok(()) => app.say(format!(
                    "Saved {}, without secrets, values and source. It names the host, the user and objects.",
                    path.display()
                )),
                Err(error) => app.complain(format!("{error:#}")),
            }
        });
    }
}
