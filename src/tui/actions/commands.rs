//! The command line, and help.

use super::{ACTIONS, Action, moving};
use crate::tui::app::App;
use crate::tui::overlays::{self, Form};

const GUTTER_HELP: &str = "  ● armed   ◆ armed, with a condition or hit count   ○ pending
  ✗ refused   ◌ disabled   ▶ the run stands here   ▷ a calling frame   ◀ it stood here";

/// The actions whose name starts with what has been typed.
pub fn suggestions(typed: &str) -> Vec<&'static Action> {
    let typed = typed.trim_start().to_lowercase();
    match typed.split_once(' ') {
        Some((name, _)) => Action::named(name).into_iter().collect(),
        // With nothing typed, the actions that have no key are suggested.
        None if typed.is_empty() => ACTIONS.iter().filter(|action| action.keys.is_empty()).collect(),
        None => ACTIONS.iter().filter(|action| action.name.starts_with(&typed)).collect(),
    }
}

pub fn open_command_line(app: &mut App) {
    overlays::ask(app, Form::command_line(run_command));
}

fn run_command(app: &mut App, text: &str) {
    let text = text.trim().trim_start_matches(':');
    if let Ok(number) = text.replace(',', "").parse::<u64>() {
        return moving::go_to_number(app, number);
    }
    let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
    if name.is_empty() {
        return;
    }
    let candidates = Action::named(name).map_or_else(|| suggestions(name), |action| vec![action]);
    let cx = app.cx();
    match candidates[..] {
        [] => cx.complain(format!("There is no command `{name}`. Press {} for the list.", cx.keymap.label("help"))),
        [action] if action.argument.is_empty() && !argument.is_empty() => {
            cx.complain(format!(":{} takes no argument, so nothing was done.", action.name));
        }
        [action] => (action.run)(app, argument.trim()),
        _ => {
            let names: Vec<_> = candidates.iter().map(|action| action.name).collect();
            cx.complain(format!("`{name}` could be {}. Type more of it.", names.join(" or ")));
        }
    }
}

pub fn show_help(app: &mut App) {
    let mut sections = Vec::new();
    for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
        let mut rows = String::new();
        for action in group {
            let keys = app.cx().keymap.labels(action.name).join(" ");
            rows += &format!("  {keys:<13} :{:<16}  {}\n", action.name, action.help);
        }
        sections.push((group[0].group, rows));
    }
    sections.push(("The gutter", GUTTER_HELP.into()));
    overlays::view(app, "Help", sections);
}
