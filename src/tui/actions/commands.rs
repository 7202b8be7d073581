//! The command line.

use super::{ACTIONS, Action, moving};
use crate::tui::app::App;
use crate::tui::overlays::{self, Form};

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

/// The actions that a name on the command line may stand for. It is run only if there is just one.
pub fn commands_for(name: &str) -> Vec<&'static Action> {
    Action::named(name).map_or_else(|| suggestions(name), |action| vec![action])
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

    let candidates = commands_for(name);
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
