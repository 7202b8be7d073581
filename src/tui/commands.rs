//! The command line, and help.

use super::action::{ACTIONS, Action};
use super::app::App;
use super::overlays::Form;

/// The actions whose name starts with what has been typed.
pub fn suggestions(typed: &str) -> Vec<&'static Action> {
    let typed = typed.trim_start().to_lowercase();
    match typed.split_once(' ') {
        Some((name, _)) => Action::named(name).into_iter().collect(),
        // With nothing typed, the ones that no key offers.
        None if typed.is_empty() => ACTIONS.iter().filter(|action| action.keys.is_empty()).collect(),
        None => ACTIONS.iter().filter(|action| action.name.starts_with(&typed)).collect(),
    }
}

impl App {
    pub fn open_command_line(&mut self) {
        self.ask(Form::command_line(|app, text| app.run_command(text)));
    }

    fn run_command(&mut self, text: &str) {
        let text = text.trim().trim_start_matches(':');
        let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
        if let Ok(number) = text.replace(',', "").parse::<u64>() {
            return self.go_to_number(number);
        }
        match (Action::named(name), &suggestions(name)[..]) {
            _ if name.is_empty() => {}
            (Some(action), _) | (None, &[action]) if action.argument.is_empty() && !argument.is_empty() => {
                self.complain(format!(":{} takes no argument, so nothing was done.", action.name));
            }
            (Some(action), _) | (None, &[action]) => (action.run)(self, argument.trim()),
            (None, []) => self
                .complain(format!("There is no command `{name}`. Press {} for the list.", self.keymap.label("help"))),
            (None, several) => {
                let names: Vec<_> = several.iter().map(|action| action.name).collect();
                self.complain(format!("`{name}` could be {}. Type more of it.", names.join(" or ")));
            }
        }
    }

    pub fn show_help(&mut self) {
        let row = |action: &Action| {
            format!("  {:<13} :{:<16}  {}\n", self.keymap.labels(action.name).join(" "), action.name, action.help)
        };
        let groups =
            ACTIONS.chunk_by(|a, b| a.group == b.group).map(|group| (group[0].group, group.iter().map(row).collect()));
        let gutter = "  ● armed   ◆ armed, with a condition or hit count   ○ pending\n  ✗ refused   ◌ disabled   ▶ the run stands here   ▷ a calling frame   ◀ it stood here";
        self.view_sections("Help", groups.chain([("The gutter", gutter.into())]).collect());
    }
}
