//! The page that shows a variable in full. What the dictionary knows of it is added when that arrives.

use std::collections::HashMap;
use std::sync::Arc;

use super::moving;
use super::values::{ask_name, typed_or_selected};
use crate::abap::types::Type;
use crate::engine::{At, Branch, Engine, FieldInfo, Result, Shape, Values, Variable, clean_expression};
use crate::tui::app::App;
use crate::tui::grid::{Grid, Grids};
use crate::tui::overlays::{self, Overlays, Section, Viewer};
use crate::tui::panes::{Selection, view_dump};
use crate::tui::{indent, text};

const INSPECTED_DEPTH: u32 = 3;

/// What the dictionary says, by the name of a type.
type Dictionary = HashMap<String, FieldInfo>;

struct Page {
    name: String,
    values: Arc<Values>,
    branch: Branch,
    /// The uncut value, if the variable has no parts.
    whole_value: Option<String>,
    /// The value as indented JSON or XML.
    document: Option<String>,
    /// The text that an xstring holds.
    decoded: Option<String>,
}

pub fn inspect(app: &mut App, name: &str) {
    if name.is_empty() && app.get::<Grids>().focused().is_some_and(Grid::is_query) {
        return super::grid::with_grid(app, |grid, cx| grid.view_cell(cx));
    }

    match app.selection() {
        Some(Selection::Dump(dump)) if name.is_empty() => return view_dump(app.cx(), dump.id),
        Some(Selection::Exchange) if name.is_empty() => return moving::enter(app),
        _ => {}
    }
    read_and_show(app, name, false);
}

/// Switches the open page to hex and back. With no page open, it opens one.
pub fn hex(app: &mut App, name: &str) {
    match app.get_mut::<Overlays>().viewer().map(Viewer::toggle_hex) {
        Some(true) => {}
        Some(false) => app.cx().say("There are no bytes to show on this page."),
        None => read_and_show(app, name, true),
    }
}

fn read_and_show(app: &mut App, name: &str, with_hex: bool) {
    let cx = app.cx();
    let in_past = cx.past.as_ref().map(|past| At { stop: past.stop.id, frame: cx.frame });
    let Some(at) = in_past.or_else(|| cx.require_at()) else { return };
    let Some(name) = typed_or_selected(app, name) else {
        return ask_name(app, "Inspect", if with_hex { hex } else { inspect });
    };
    app.try_spawn(|engine| Page::read(engine, at, name), move |app, page| show(app, page, with_hex));
}

fn show(app: &mut App, page: Page, with_hex: bool) {
    if app.get::<Overlays>().is_typing() {
        return;
    }

    overlays::view(app, page.name.clone(), Vec::new());
    let Some(viewer) = app.get_mut::<Overlays>().viewer() else { return };
    page.fill(viewer, &Dictionary::new());
    let closed = viewer.closed();
    if with_hex {
        hex(app, "");
    }

    let mut types = Vec::new();
    collect_types(&page.branch, &mut types);
    let unwanted = closed.clone();
    app.spawn(
        |engine| unwanted.run_until_cancelled_owned(async move { engine.repository().field_infos(types).await }),
        move |app, dictionary| {
            if let (Some(dictionary), Some(viewer)) = (dictionary, app.get_mut::<Overlays>().viewer())
                && !closed.is_cancelled()
            {
                page.fill(viewer, &dictionary);
            }
        },
    );
}

fn collect_types(branch: &Branch, types: &mut Vec<String>) {
    if branch.node.variable.shape == Shape::Elementary {
        types.push(branch.node.variable.type_name.clone());
    }
    for part in &branch.parts {
        collect_types(part, types);
    }
}

impl Page {
    async fn read(engine: Engine, at: At, name: String) -> Result<Self> {
        let name = clean_expression(&name)?;
        let node = engine.value_of(at, &name).await?;
        let values = engine.open_deeply(at, vec![node.clone()], INSPECTED_DEPTH).await?;
        let whole_value = match node.variable.shape {
            Shape::Elementary => Some(engine.whole_value(at, &node.variable).await?),
            _ => None,
        };

        let branch = values.branches(vec![node], INSPECTED_DEPTH).remove(0);
        let is_xstring = branch.node.variable.technical_type == Type::ByteString;
        let decoded = if is_xstring { whole_value.as_deref().and_then(utf8_text) } else { None };
        let document = decoded.as_deref().or(whole_value.as_deref()).and_then(indent::document);
        Ok(Self { name, values, branch, whole_value, document, decoded })
    }

    fn fill(&self, viewer: &mut Viewer, dictionary: &Dictionary) {
        let variable = &self.branch.node.variable;
        let value = match &self.whole_value {
            Some(value) => format!("{value}{}", fixed_text(variable, dictionary)),
            None => self.outline(&self.branch, 0, dictionary),
        };

        let readable = match (&self.decoded, &self.document) {
            (Some(decoded), document) => ("Value, as UTF-8 text", document.as_ref().unwrap_or(decoded).clone()),
            (None, Some(document)) => ("Value, indented", document.clone()),
            (None, None) => ("Value", value.clone()),
        };

        let mut with_hex = vec![("Value", value)];
        if !variable.hex.is_empty() {
            let groups: Vec<_> = variable.hex.as_bytes().chunks(8).map(String::from_utf8_lossy).collect();
            with_hex.push((if variable.is_cut { "Hex, as far as SAP lists it" } else { "Hex" }, groups.join(" ")));
        }

        let differs = with_hex != [readable.clone()];
        let about_type = self.about_type(dictionary);
        with_hex.extend(about_type.clone());
        viewer.revise([vec![readable], about_type].concat(), differs.then_some(with_hex));
    }

    fn about_type(&self, dictionary: &Dictionary) -> Vec<Section> {
        let variable = &self.branch.node.variable;
        let access = if variable.is_read_only { ", read-only" } else { "" };
        let kind =
            format!("{} ({}, length {}{access})", variable.type_text(), variable.technical_type, variable.length);
        let mut sections = vec![("Type", kind)];
        if let Some(info) = dictionary.get(&variable.type_name) {
            let values: Vec<_> = info.values.iter().map(|fixed| vec![fixed.range_text(), fixed.text.clone()]).collect();
            let known = [("Label", info.label.clone()), ("Fixed values", text::columns(&values))];
            sections.extend(known.into_iter().filter(|(_, text)| !text.is_empty()));
        }
        sections
    }

    /// A line for the variable, and indented lines for its parts.
    fn outline(&self, Branch { node, parts, cycle_to, .. }: &Branch, depth: usize, dictionary: &Dictionary) -> String {
        let cycle = cycle_to.as_ref().map(|path| format!("  (a cycle: this is {path})")).unwrap_or_default();
        let is_told_by_parts = !parts.is_empty() && node.variable.shape == Shape::Structure;
        let value = if is_told_by_parts { String::new() } else { self.values.text(node) };
        let value = format!("{value}{}{cycle}", fixed_text(&node.variable, dictionary));

        let name = if depth == 0 { node.path.as_str() } else { node.label() };
        let label = dictionary.get(&node.variable.type_name).map_or("", |info| &info.label);
        let line = format!("{}{name:<20} {value:<24}  {label}", "  ".repeat(depth));

        let mut text = format!("{}\n", line.trim_end());
        for part in parts {
            text += &self.outline(part, depth + 1, dictionary);
        }
        text
    }
}

/// Gives `None` for bytes that are no text.
fn utf8_text(hex: &str) -> Option<String> {
    let byte = |digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let text = String::from_utf8(hex.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?).ok()?;
    let is_binary = text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    (!text.is_empty() && !is_binary).then_some(text)
}

/// Such as ` (Debit)`. It is empty for a value that is not a fixed one.
fn fixed_text(variable: &Variable, dictionary: &Dictionary) -> String {
    let text = dictionary.get(&variable.type_name).and_then(|info| info.text_of(&variable.value));
    text.map(|text| format!(" ({text})")).unwrap_or_default()
}
