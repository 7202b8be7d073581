//! The text of the variable tree's rows.

use ratatui::style::Style;
use ratatui::text::Line;

use super::VariablesPane;
use super::tree::{Content, Item};
use crate::engine::{Node, Shape};
use crate::tui::context::Context;
use crate::tui::text::{self, span};

/// So many characters stay before the first one in which a long value differs from its old one.
const LEAD_IN: usize = 3;

/// Lets the values start in one column.
pub fn align(items: &mut [Item]) {
    let end = |item: &Item| Some(text::width(&item.branch.mark()) + text::width(name(item)?));
    let names_end = items.iter().filter_map(end).max().unwrap_or(0);
    for item in items {
        item.names_end = names_end;
    }
}

/// The name that stands before a value.
fn name(item: &Item) -> Option<&str> {
    match &item.content {
        Content::Variable(node) if item.watch.is_some() => Some(&node.path),
        Content::Variable(node) => Some(node.label()),
        Content::NoValue(_) => item.watch.as_deref(),
        _ => None,
    }
}

impl VariablesPane {
    /// Gives the item's line, and a second one if its old value has no room in the first.
    pub(super) fn lines(&self, cx: &Context, item: &Item, width: usize) -> (Line<'static>, Option<Line<'static>>) {
        let quiet = cx.theme.quiet;
        let mut line = Line::from(span(item.branch.mark(), quiet));

        if let Some(name) = name(item) {
            // Deep in the tree, a name is worth more than the column.
            let room = item.names_end.min(width * 11 / 20).saturating_sub(line.width()).max(text::width(name).min(8));
            let style = if matches!(item.content, Content::NoValue(_)) { quiet } else { Style::new() };
            line.push_span(span(text::pad(&text::cut_middle(name, room), room + 1, false), style));
        }

        let mut second = None;
        match &item.content {
            Content::Scope(name) => line.push_span(span(scope_label(name), Style::new().bold())),
            Content::UnreadParts => line.push_span(span(if cx.at().is_ok() { "…" } else { "(not read)" }, quiet)),
            Content::NoValue(reason) => line.push_span(span(reason, quiet)),
            Content::MoreRows(node) => {
                line.push_span(span(format!("… all {} rows in the grid", text::count(node.variable.rows)), quiet));
            }
            Content::Variable(node) => second = self.add_value(cx, item, node, &mut line, width),
        }
        (line, second)
    }

    /// Adds a variable's value, what it was before the last step, and its type. Gives the second line, if it takes one.
    fn add_value(
        &self,
        cx: &Context,
        item: &Item,
        node: &Node,
        line: &mut Line<'static>,
        width: usize,
    ) -> Option<Line<'static>> {
        let theme = &cx.theme;
        let column = line.width();
        let kind = if self.shows_types { format!("  {}", node.variable.type_text()) } else { String::new() };
        let room = width.saturating_sub(column);
        let room = room - text::width(&kind).min(room / 3);
        let value = value_text(cx, item, node, room);

        let changed = theme.warning.bold();
        let mut second = None;
        match old_value(cx, node) {
            Some(old) if text::width(&value) + text::width(old) + 3 <= room => {
                line.extend([span(value, changed), span(" ← ", theme.quiet), span(old, Style::new())]);
            }
            Some(old) => {
                let (value, old) = from_difference(&value, old, room);
                line.push_span(span(text::cut(&value, room), changed));
                // The old value stands under the new one, or further left if it is too long for that.
                let indent = column.min(width.saturating_sub(text::width(&old))).max(item.branch.depth + 5);
                second = Some(vec![span(format!("{:>indent$}", "← "), theme.quiet), old.into()].into());
            }
            None if hides_change(cx, item, node) => {
                line.extend([span(text::cut(&value, room.saturating_sub(2)), changed), span(" ←", theme.quiet)]);
            }
            None if node.variable.shape == Shape::Elementary => {
                line.push_span(span(text::cut(&value, room), theme.accent));
            }
            None => line.push_span(span(text::cut(&value, room), theme.quiet)),
        }

        line.push_span(span(kind, theme.keyword));
        second
    }
}

fn value_text(cx: &Context, item: &Item, node: &Node, room: usize) -> String {
    let value = cx.values().map(|values| values.text(node)).unwrap_or_default();
    if let Some(distinction) = &item.distinction
        && (text::width(&value) > room || value.ends_with("…}"))
    {
        return distinction.clone();
    }

    let is_elementary = node.variable.shape == Shape::Elementary;
    if is_elementary && value.is_empty() {
        "''".into()
    } else if is_elementary && node.variable.is_cut {
        value + "…"
    } else {
        value
    }
}

/// What the last step has changed it from. Changes are known for the innermost frame only.
fn old_value<'a>(cx: &'a Context, node: &Node) -> Option<&'a str> {
    if cx.frame != 0 {
        return None;
    }
    let change = cx.stop()?.change_of(&node.path)?;
    Some(if change.old.is_empty() { "''" } else { &change.old })
}

/// Whether the variable is closed, and the last step has changed a part of it.
fn hides_change(cx: &Context, item: &Item, node: &Node) -> bool {
    let is_closed = cx.frame == 0 && item.branch.is_open == Some(false);
    is_closed && cx.stop().is_some_and(|stop| stop.changed.iter().any(|change| node.has_part(&change.name)))
}

/// Drops the start that two values share, if they would look the same in `room` columns.
fn from_difference(value: &str, old: &str, room: usize) -> (String, String) {
    let shared = value.chars().zip(old.chars()).take_while(|(new, old)| new == old).count();
    if text::width(value) <= room || shared + LEAD_IN < room || shared <= LEAD_IN {
        return (value.into(), old.into());
    }
    let rest = |text: &str| format!("…{}", text.chars().skip(shared - LEAD_IN).collect::<String>());
    (rest(value), rest(old))
}

/// Turns SAP's `@LOCALS` into `Locals`.
fn scope_label(name: &str) -> String {
    match name.strip_prefix('@').and_then(|id| id.split_at_checked(1)) {
        Some((first, rest)) => first.to_owned() + &rest.to_lowercase(),
        None => name.into(),
    }
}
