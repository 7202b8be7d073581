//! The actions on values: watch, change and copy.

use std::io::stdout;

use crossterm::clipboard::CopyToClipboard;

use super::grid;
use crate::engine::{At, clean_expression};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::grid::{Grid, Grids};
use crate::tui::overlays::{self, Form, Overlay, Overlays};
use crate::tui::panes::{PaneId, Selection, SourcePane};
use crate::tui::prompts::Input;

/// Terminals drop longer texts without a word.
const MAX_CLIPBOARD_BYTES: usize = 70_000;

/// Names the cell or the variable that is selected.
fn selected_name(app: &App) -> Option<String> {
    if let Some(grid) = app.get::<Grids>().focused() {
        return grid.selected_cell();
    }
    match app.selection() {
        Some(Selection::Variable { node, .. }) => node.map(|node| node.path.into()),
        _ => placed_variable(app),
    }
}

/// The variable that the person has put the source's cursor on.
pub fn placed_variable(app: &App) -> Option<String> {
    if app.focused() != PaneId::Source || app.get::<Grids>().has_focus() {
        return None;
    }
    app.get::<SourcePane>().placed_variable()
}

pub fn typed_or_selected(app: &App, typed: &str) -> Option<String> {
    if typed.is_empty() { selected_name(app) } else { Some(typed.into()) }
}

/// Asks for a name, and offers the one under the cursor.
pub fn ask_name(app: &mut App, prompt: &'static str, then: fn(&mut App, &str)) {
    ask_for(app, prompt, Input::Expression, then);
}

fn ask_for(app: &mut App, prompt: &'static str, input: Input, then: fn(&mut App, &str)) {
    let offer = selected_name(app).or_else(|| app.get::<SourcePane>().variable_on_line(app.cx()));
    overlays::ask(app, Form::prompt(prompt, then).taking(input).offering(offer));
}

pub fn watch(app: &mut App, name: &str) {
    let Some(name) = typed_or_selected(app, name) else { return ask_name(app, "Watch", watch) };
    let cx = app.cx();
    let Some(name) = cx.check(clean_expression(&name)) else { return };
    match cx.engine.toggle_watch(&name) {
        Ok(true) => cx.say(format!("{name} is now read with every step.")),
        Ok(false) => cx.say(format!("{name} is no longer watched.")),
        Err(error) => cx.fail(error),
    }
}

/// Takes `[NAME [= VALUE]]`, and asks for what is missing.
pub fn change(app: &mut App, text: &str) {
    if text.is_empty() && app.get::<Grids>().focused().is_some_and(Grid::is_query) {
        return app.cx().say("Rows of the database can only be read.");
    }

    let Some(at) = app.cx().require_at() else { return };
    if let Some((name, value)) = split_assignment(text) {
        return write(app, at, name, value);
    }

    let Some(name) = typed_or_selected(app, &text.to_uppercase()) else {
        return ask_for(app, "Change NAME = VALUE", Input::Assignment, change);
    };

    let label = match app.cx().values().and_then(|values| values.find(&name)) {
        Some(node) => format!("{name} (now {}) =", node.variable.text()),
        None => format!("{name} ="),
    };
    overlays::ask(app, Form::prompt(label, move |app, value| write(app, at, &name, value)).taking(Input::Value));
}

/// Takes `NAME = VALUE` and `NAME VALUE`. The name ends at the first blank or `=` outside its brackets.
fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '[' => depth += 1,
            ']' => depth -= 1,
            ' ' | '=' if depth == 0 && !text[at..].starts_with("=>") => {
                let rest = text[at..].trim_start();
                return Some((&text[..at], rest.strip_prefix('=').unwrap_or(rest).trim()));
            }
            _ => {}
        }
    }
    None
}

fn write(app: &mut App, at: At, name: &str, value: &str) {
    let name = name.to_owned();
    let value = value.to_owned();
    app.spawn(
        |engine| async move { engine.write(at, &name, &value).await },
        |app, outcome| {
            let cx = app.cx();
            let written = match outcome {
                Ok(written) => written,
                // Even a stale stop is reported, since the user must know that nothing was written.
                Err(error) => return cx.complain(error.message),
            };
            let change = written.change;
            match written.warning {
                Some(warning) => cx.complain(warning),
                None if change.value.is_empty() => cx.say(format!("{} is now empty.", change.name)),
                None => cx.say(format!("{} is now {}.", change.name, change.value)),
            }
        },
    );
}

pub fn copy(app: &mut App, format: &str) {
    if let Some(Overlay::Viewer(viewer)) = app.get::<Overlays>().shown() {
        put_on_clipboard(app.cx(), &viewer.text());
    } else if app.get::<Grids>().has_focus() || (app.get::<Grids>().is_open() && !format.is_empty()) {
        grid::copy(app, format);
    } else if format.is_empty() {
        app.pane(app.focused()).copy(app.cx());
    } else {
        app.cx().complain("A format is for the rows of a table. Open one in the grid first.");
    }
}

pub fn put_on_clipboard(cx: &Context, text: &str) {
    match to_clipboard(text) {
        Ok(()) => cx.say(format!("Copied {} characters.", text.chars().count())),
        Err(problem) => cx.complain(problem),
    }
}

pub fn to_clipboard(text: &str) -> Result<(), String> {
    if text.len() > MAX_CLIPBOARD_BYTES {
        let size = text.len() / 1000;
        return Err(format!("That is {size} KB, and terminals take about 70. Export to a file instead."));
    }
    crossterm::execute!(stdout(), CopyToClipboard::to_clipboard_from(text))
        .map_err(|error| format!("Cannot copy: {error}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sign_after_the_name_assigns() {
        assert_eq!(split_assignment("lv_x 'a=b'"), Some(("lv_x", "'a=b'")));
        assert_eq!(split_assignment("lv_x a]b"), Some(("lv_x", "a]b")));
        assert_eq!(split_assignment("lt[ k = 1 ]-f = 2"), Some(("lt[ k = 1 ]-f", "2")));
        assert_eq!(split_assignment("zcl_a=>gv_b=3"), Some(("zcl_a=>gv_b", "3")));
        assert_eq!(split_assignment("lv_x ="), Some(("lv_x", "")));
        assert_eq!(split_assignment("lt[ 1 ]"), None);
    }
}
