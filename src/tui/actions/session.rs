//! The actions on the session itself: its system, its user and its settings.

use super::origin;
use crate::engine::{Finding, Hint, Settings};
use crate::tui::Exit;
use crate::tui::app::App;
use crate::tui::overlays::{self, Choice, Picker};

/// The names of the systems that can be switched to.
#[derive(Default)]
pub struct Systems(Vec<String>);

impl Systems {
    pub fn new(names: Vec<String>) -> Self {
        Self(names)
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }
}

struct Setting {
    name: &'static str,
    effect: &'static str,
    flag: fn(&mut Settings) -> &mut bool,
}

static SETTINGS: [Setting; 5] = [
    Setting {
        name: "System debugging",
        effect: "stop in and step into SAP's system programs",
        flag: |settings| &mut settings.system_debugging,
    },
    Setting {
        name: "Update debugging",
        effect: "follow the run into its update task",
        flag: |settings| &mut settings.update_debugging,
    },
    Setting {
        name: "Exception objects",
        effect: "create them even where the code does not ask",
        flag: |settings| &mut settings.create_exception_object,
    },
    Setting {
        name: "Background RFC",
        effect: "hold back tRFC and bgRFC calls for debugging",
        flag: |settings| &mut settings.background_rfc,
    },
    Setting {
        name: "Shared objects",
        effect: "debug the constructors of shared areas",
        flag: |settings| &mut settings.shared_object_debugging,
    },
];

impl Setting {
    fn is_on(&self, mut settings: Settings) -> bool {
        *(self.flag)(&mut settings)
    }

    fn toggle(&'static self, app: &mut App) {
        let mut settings = app.cx().state.listener.settings();
        *(self.flag)(&mut settings) = !self.is_on(settings);
        app.try_spawn(
            |engine| async move { engine.configure(settings).await },
            move |app, in_force| {
                app.cx().say(format!("{} is {}.", self.name, if self.is_on(in_force) { "on" } else { "off" }));
            },
        );
    }
}

pub fn list_settings(app: &mut App) {
    let mut choices = Vec::new();
    for setting in &SETTINGS {
        let label =
            format!("[{}] {}", if setting.is_on(app.cx().state.listener.settings()) { "x" } else { " " }, setting.name);
        choices.push(Choice::new(label, setting.effect.into(), |app| setting.toggle(app)));
    }
    overlays::pick(app, Picker::new("Settings", choices));
}

/// Shows why a run may not have stopped.
pub fn explain(app: &mut App) {
    app.cx().say("Checking…");
    app.spawn(
        |engine| async move { engine.hints().await },
        |app, hints| {
            app.cx().clear_toast();
            let has_problem = hints.iter().any(|hint| hint.finding == Finding::Problem);
            let unreached = hints.iter().find_map(|hint| hint.unreached.clone()).filter(|_| !has_problem);
            show_hints(app, &hints);
            if let Some((source, line)) = unreached {
                origin::offer_why_not_reached(app, source, line);
            }
        },
    );
}

fn show_hints(app: &mut App, hints: &[Hint]) {
    let mut sections = Vec::new();
    for group in hints.chunk_by(|a, b| a.finding == b.finding) {
        let (heading, mark) = match group[0].finding {
            Finding::Problem => ("Problems", '✗'),
            Finding::Possible => ("Possible causes", '?'),
            Finding::Fine => ("Checked", '✓'),
        };
        let command = |hint: &Hint| hint.command.as_ref().map(|typed| format!("      {typed}\n")).unwrap_or_default();
        sections
            .push((heading, group.iter().map(|hint| format!("  {mark} {}\n{}", hint.text, command(hint))).collect()));
    }

    let title = "Why did it not stop?";
    match hints.iter().find_map(|hint| hint.command.clone()) {
        Some(command) => overlays::view_until_stop(app, title.into(), sections, command),
        None => overlays::view(app, title, sections),
    }
}

/// A run that is released goes on and may commit, so a slip of the finger must not do that.
pub fn quit(app: &mut App) {
    let question = match app.cx().engine.read(|state| state.runs.len()) {
        0 => return app.close(Exit::Quit),
        1 => "A run is held. Release it and quit?".into(),
        count => format!("{count} runs are held. Release them and quit?"),
    };
    overlays::confirm(app, "Quit", question, |app| app.close(Exit::Quit));
}

/// Closes the screen for another session, after asking if runs are held.
pub fn leave(app: &mut App, exit: Exit) {
    if app.cx().state.system.is_replay {
        app.cx().complain("This is a recording. Restart abapdbg to work on a system.");
    } else if app.cx().state.run().is_none() {
        app.close(exit);
    } else {
        let question = "The runs that are held will be released. Go on?".into();
        overlays::confirm(app, "Leave this session", question, |app| app.close(exit));
    }
}

pub fn switch_system(app: &mut App, name: &str) {
    let Systems(names) = app.get();
    if let Some(known) = names.iter().find(|known| known.eq_ignore_ascii_case(name)) {
        leave(app, Exit::Switch(known.clone()));
    } else if name.is_empty() {
        let choice = |name: String| Choice::new(name.clone(), String::new(), move |app| switch_system(app, &name));
        overlays::pick(app, Picker::new("Switch to", names.iter().cloned().map(choice).collect()));
    } else {
        let names = names.join(", ");
        app.cx().complain(format!("There is no system `{name}`. Choose from {names}, or add it with `abapdbg login`."));
    }
}

pub fn debug_user(app: &mut App, user: &str) {
    debug_as(app, (!user.is_empty()).then(|| user.into()), None);
}

pub fn debug_terminal(app: &mut App, id: &str) {
    debug_as(app, None, Some(id.into()));
}

fn debug_as(app: &mut App, user: Option<String>, terminal: Option<String>) {
    app.try_spawn(
        |engine| async move { engine.debug_as(user.as_deref(), terminal.as_deref()).await },
        |app, ()| {
            let subject = app.cx().engine.read(|state| state.listener.identity().subject());
            app.cx().say(format!("Breakpoints now stop the runs of {subject}."));
        },
    );
}
