//! The actions on values: watch, change, inspect and copy.

use std::io::stdout;

use crossterm::clipboard::CopyToClipboard;

use super::app::App;
use super::overlays::{Form, Overlay, Section};
use super::panes::{Item, Pane};
use crate::abap::usage;
use crate::engine::{At, Branch, Engine, Node, Result, Shape, Values, clean_name};

const INSPECTED_DEPTH: u32 = 3;
/// Terminals drop longer texts without a word.
const MAX_CLIPBOARD_BYTES: usize = 70_000;

impl App {
    /// The cell or the variable that is selected.
    pub fn selected_name(&self) -> Option<String> {
        match (self.grids.last(), self.selected()) {
            (Some(grid), _) => grid.selected_cell(),
            (_, Some(Item::Variable(row))) => row.node().map(|node| node.path.clone()),
            _ => None,
        }
    }

    /// The first variable on the cursor's line that is `wanted`.
    pub fn name_on_line(&self, wanted: impl Fn(&Node) -> bool) -> Option<String> {
        let names = usage::names(self.editor.source()?.line(self.editor.line()));
        names
            .into_iter()
            .find(|name| self.values().and_then(|values| values.find(name)).is_some_and(|node| wanted(&node)))
    }

    /// Asks for a name, and offers the one under the cursor.
    pub fn ask_name(&mut self, prompt: &'static str, then: fn(&mut App, &str)) {
        let offered = self.selected_name().or_else(|| self.name_on_line(|_| true));
        self.ask(Form::line(prompt, then).offering(offered));
    }

    pub fn watch(&mut self, name: &str) {
        let Some(name) = (!name.is_empty()).then(|| name.to_owned()).or_else(|| self.selected_name()) else {
            return self.ask_name("Watch", App::watch);
        };
        match clean_name(&name).and_then(|name| Ok((self.engine.toggle_watch(&name)?, name))) {
            Ok((true, name)) => self.say(format!("{name} is now read with every step.")),
            Ok((false, name)) => self.say(format!("{name} is no longer watched.")),
            Err(error) => self.fail(error),
        }
    }

    pub fn change_value(&mut self, text: &str) {
        let Some(at) = self.require_at() else { return };
        // The first `=` that is not part of `=>`, or else the blank after the name.
        let sign = text.match_indices('=').map(|(at, _)| at).find(|at| !text[at + 1..].starts_with('>'));
        let sign = sign
            .or_else(|| text.rfind(']').map_or(text.find(' '), |end| text[end..].find(' ').map(|blank| end + blank)));
        let name = (!text.is_empty()).then(|| text.to_uppercase()).or_else(|| self.selected_name());
        match (sign, name) {
            (Some(sign), _) => self.write(at, &text[..sign], text[sign + 1..].trim()),
            (None, Some(name)) => {
                let old = self
                    .values()
                    .and_then(|values| values.find(&name))
                    .map(|node| format!(" (now {})", node.variable.text()));
                self.ask(Form::line(format!("{name}{} =", old.unwrap_or_default()), move |app, value| {
                    app.write(at, &name, value)
                }));
            }
            (None, None) => self.ask_name("Change NAME = VALUE", App::change_value),
        }
    }

    fn write(&mut self, at: At, name: &str, value: &str) {
        let (name, value) = (name.to_owned(), value.to_owned());
        self.spawn(
            |engine| async move { engine.write(at, &name, &value).await },
            |app, written| match written {
                Ok(written) => match written.warning {
                    Some(warning) => app.complain(warning),
                    None if written.change.value.is_empty() => {
                        app.say(format!("{} is now empty.", written.change.name))
                    }
                    None => app.say(format!("{} is now {}.", written.change.name, written.change.value)),
                },
                Err(error) => app.complain(error.message),
            },
        );
    }

    pub fn inspect(&mut self, name: &str) {
        match (self.selected(), name) {
            (Some(Item::Dump(dump)), "") => return self.view_dump(dump.id),
            (Some(Item::Exchange(..)), "") => return self.enter(),
            _ => {}
        }
        let past = self.past.as_ref().map(|past| At { stop: past.stop.id, frame: self.frame });
        let Some(at) = past.or_else(|| self.require_at()) else { return };
        let Some(name) = (!name.is_empty()).then(|| name.to_owned()).or_else(|| self.selected_name()) else {
            return self.ask_name("Inspect", App::inspect);
        };
        self.job(|engine| describe(engine, at, name), |app, (name, sections)| app.view_sections(name, sections));
    }

    pub fn copy(&mut self, format: &str) {
        let text = match (&self.overlay, self.selected()) {
            (Some(Overlay::Viewer(viewer)), _) => viewer.text(),
            _ if !self.grids.is_empty() => return self.copy_grid(format),
            _ if !format.is_empty() => {
                return self.complain("A format is for the rows of a table. Open one in the grid first.");
            }
            (_, Some(Item::Variable(row))) => match (row.node().cloned(), self.at()) {
                (Some(node), Ok(at)) if node.variable.shape == Shape::Elementary => {
                    return self.job(
                        |engine| async move { engine.whole_value(at, &node.variable).await },
                        |app, value| app.put_on_clipboard(&value),
                    );
                }
                (node, _) => node.zip(self.values()).map(|(node, values)| values.text(&node)).unwrap_or_default(),
            },
            (_, Some(Item::Exchange(exchange, _))) => {
                format!("{}\n\n{}", exchange.request_text(), exchange.response_text())
            }
            (_, Some(Item::Output(..))) => {
                self.state.launch.output().map(|shared| &**shared).unwrap_or_default().into()
            }
            (_, Some(item)) if self.focus != Pane::Source => self.line(&item, 500).to_string().trim().into(),
            _ => self.editor.source().map(|source| source.line(self.editor.line()).to_owned()).unwrap_or_default(),
        };
        self.put_on_clipboard(&text);
    }

    pub fn put_on_clipboard(&mut self, text: &str) {
        if text.len() > MAX_CLIPBOARD_BYTES {
            return self.complain(format!(
                "That is {} KB, and terminals take about 70. Export to a file instead.",
                text.len() / 1000
            ));
        }
        match crossterm::execute!(stdout(), CopyToClipboard::to_clipboard_from(text)) {
            Ok(()) => self.say(format!("Copied {} characters.", text.chars().count())),
            Err(error) => self.complain(format!("Cannot copy: {error}.")),
        }
    }
}

async fn describe(engine: Engine, at: At, name: String) -> Result<(String, Vec<Section>)> {
    let name = clean_name(&name)?;
    let node = engine.evaluate(at, std::slice::from_ref(&name)).await?.require(&name)?;
    let values = engine.open_deeply(at, vec![node.clone()], INSPECTED_DEPTH).await?;
    let variable = &node.variable;
    let mut text = String::new();
    match variable.shape {
        Shape::Elementary => text = engine.whole_value(at, variable).await?,
        _ => outline(&values, &values.branches(vec![node.clone()], INSPECTED_DEPTH)[0], 0, &mut text),
    }
    let access = if variable.is_read_only { ", read-only" } else { "" };
    let kind = format!("{} ({}, length {}{access})", variable.type_text(), variable.technical_type, variable.length);
    let groups: Vec<_> = variable.hex.as_bytes().chunks(8).map(String::from_utf8_lossy).collect();
    let hex = (!groups.is_empty()).then(|| ("Hex", groups.join(" ")));
    Ok((name, [("Value", text), ("Type", kind)].into_iter().chain(hex).collect()))
}

fn outline(values: &Values, Branch { node, parts, cycle_to }: &Branch, depth: usize, text: &mut String) {
    let is_open_structure = !parts.is_empty() && node.variable.shape == Shape::Structure;
    let value = if is_open_structure { String::new() } else { values.text(node) };
    let cycle = cycle_to.as_ref().map(|path| format!("  (a cycle: this is {path})")).unwrap_or_default();
    *text +=
        &format!("{:1$}{2:<20} {value}{cycle}\n", "", 2 * depth, if depth == 0 { &node.path } else { node.label() });
    for part in parts {
        outline(values, part, depth + 1, text);
    }
}
