//! The actions on values: watch, change, inspect and copy.

use std::io::stdout;

use crossterm::clipboard::CopyToClipboard;

use super::{grid, moving};
use crate::engine::{At, Branch, Engine, Result, Shape, Values, clean_name};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::grid::Grids;
use crate::tui::overlays::{self, Form, Overlay, Overlays, Section};
use crate::tui::panes::{Selection, SourcePane, view_dump};

const INSPECTED_DEPTH: u32 = 3;
/// Terminals drop longer texts without a word.
const MAX_CLIPBOARD_BYTES: usize = 70_000;

/// Names the cell or the variable that is selected.
fn selected_name(app: &App) -> Option<String> {
    if let Some(grid) = app.get::<Grids>().shown() {
        return grid.selected_cell();
    }
    match app.selection()? {
        Selection::Variable { node, .. } => node.map(|node| node.path),
        _ => None,
    }
}

pub fn typed_or_selected(app: &App, typed: &str) -> Option<String> {
    if typed.is_empty() { selected_name(app) } else { Some(typed.into()) }
}

/// Asks for a name, and offers the one under the cursor.
pub fn ask_name(app: &mut App, prompt: &'static str, then: fn(&mut App, &str)) {
    let offer = selected_name(app).or_else(|| app.get::<SourcePane>().variable_on_line(app.cx()));
    overlays::ask(app, Form::prompt(prompt, then).offering(offer));
}

pub fn watch(app: &mut App, name: &str) {
    let Some(name) = typed_or_selected(app, name) else { return ask_name(app, "Watch", watch) };
    let cx = app.cx();
    let Some(name) = cx.check(clean_name(&name)) else { return };
    match cx.engine.toggle_watch(&name) {
        Ok(true) => cx.say(format!("{name} is now read with every step.")),
        Ok(false) => cx.say(format!("{name} is no longer watched.")),
        Err(error) => cx.fail(error),
    }
}

/// Takes `[NAME [= VALUE]]`, and asks for what is missing.
pub fn change(app: &mut App, text: &str) {
    let Some(at) = app.cx().require_at() else { return };
    if let Some((name, value)) = split_assignment(text) {
        return write(app, at, name, value);
    }
    let Some(name) = typed_or_selected(app, &text.to_uppercase()) else {
        return ask_name(app, "Change NAME = VALUE", change);
    };
    let label = match app.cx().values().and_then(|values| values.find(&name)) {
        Some(node) => format!("{name} (now {}) =", node.variable.text()),
        None => format!("{name} ="),
    };
    overlays::ask(app, Form::prompt(label, move |app, value| write(app, at, &name, value)));
}

/// Splits at the first `=` that is not part of `=>`, or else at the blank after the name.
fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let sign = text.match_indices('=').map(|(at, _)| at).find(|at| !text[at + 1..].starts_with('>'));
    let last_bracket = text.rfind(']').unwrap_or(0);
    let split = sign.or_else(|| Some(last_bracket + text[last_bracket..].find(' ')?))?;
    Some((&text[..split], text[split + 1..].trim()))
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

pub fn inspect(app: &mut App, name: &str) {
    match app.selection() {
        Some(Selection::Dump(dump)) if name.is_empty() => return view_dump(app.cx(), dump.id),
        Some(Selection::Exchange) if name.is_empty() => return moving::enter(app),
        _ => {}
    }
    let cx = app.cx();
    let in_past = cx.past.as_ref().map(|past| At { stop: past.stop.id, frame: cx.frame });
    let Some(at) = in_past.or_else(|| cx.require_at()) else { return };
    let Some(name) = typed_or_selected(app, name) else { return ask_name(app, "Inspect", inspect) };
    app.try_spawn(|engine| describe(engine, at, name), |app, (name, sections)| overlays::view(app, name, sections));
}

/// Gives the title and the sections of the page that shows a variable in full.
async fn describe(engine: Engine, at: At, name: String) -> Result<(String, Vec<Section>)> {
    let name = clean_name(&name)?;
    let node = engine.evaluate(at, std::slice::from_ref(&name)).await?.require(&name)?;
    let values = engine.open_deeply(at, vec![node.clone()], INSPECTED_DEPTH).await?;
    let variable = &node.variable;
    let value = if variable.shape == Shape::Elementary {
        engine.whole_value(at, variable).await?
    } else {
        outline(&values, &values.branches(vec![node.clone()], INSPECTED_DEPTH)[0], 0)
    };
    let access = if variable.is_read_only { ", read-only" } else { "" };
    let kind = format!("{} ({}, length {}{access})", variable.type_text(), variable.technical_type, variable.length);
    let mut sections = vec![("Value", value), ("Type", kind)];
    if !variable.hex.is_empty() {
        let groups: Vec<_> = variable.hex.as_bytes().chunks(8).map(String::from_utf8_lossy).collect();
        sections.push(("Hex", groups.join(" ")));
    }
    Ok((name, sections))
}

/// A line for the variable, and indented lines for its parts.
fn outline(values: &Values, Branch { node, parts, cycle_to }: &Branch, depth: usize) -> String {
    let cycle = cycle_to.as_ref().map(|path| format!("  (a cycle: this is {path})")).unwrap_or_default();
    let is_told_by_parts = !parts.is_empty() && node.variable.shape == Shape::Structure;
    let value = if is_told_by_parts { String::new() } else { values.text(node) };
    let name = if depth == 0 { &node.path } else { node.label() };
    let mut text = format!("{}{name:<20} {value}{cycle}\n", "  ".repeat(depth));
    for part in parts {
        text += &outline(values, part, depth + 1);
    }
    text
}

pub fn copy(app: &mut App, format: &str) {
    if let Some(Overlay::Viewer(viewer)) = app.get::<Overlays>().shown() {
        put_on_clipboard(app.cx(), &viewer.text());
    } else if app.get::<Grids>().is_open() {
        grid::copy(app, format);
    } else if format.is_empty() {
        app.pane(app.focused()).copy(app.cx());
    } else {
        app.cx().complain("A format is for the rows of a table. Open one in the grid first.");
    }
}

pub fn put_on_clipboard(cx: &Context, text: &str) {
    if text.len() > MAX_CLIPBOARD_BYTES {
        let size = text.len() / 1000;
        return cx.complain(format!("That is {size} KB, and terminals take about 70. Export to a file instead."));
    }
    match crossterm::execute!(stdout(), CopyToClipboard::to_clipboard_from(text)) {
        Ok(()) => cx.say(format!("Copied {} characters.", text.chars().count())),
        Err(error) => cx.complain(format!("Cannot copy: {error}.")),
    }
}
