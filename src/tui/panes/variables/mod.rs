//! The variable tree. It loads as it is opened, and what is open comes along with every step.

mod tree;

use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Selection;
use super::list::{List, Row, Viewport, row_to_fold};
use crate::engine::{At, Node, Shape, Variable};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};
use tree::{Content, Item, Tree};

const MAX_FOLLOWED: usize = 40;

#[derive(Default)]
pub struct VariablesPane {
    viewport: Viewport,
    tree: Tree,
    /// The open variables that were in view last, by path, with the latest at the end.
    followed: IndexMap<String, Arc<Variable>>,
    /// The last read is kept so that, if it fails, it is not repeated with every frame.
    last_read: Option<Read>,
    shows_types: bool,
}

#[derive(PartialEq)]
struct Read {
    at: At,
    revision: u32,
    /// The ids of the variables and scopes, and the expressions of the watches.
    names: Vec<String>,
}

impl VariablesPane {
    pub fn toggle_types(&mut self) {
        self.shows_types = !self.shows_types;
    }

    /// Asks for what is open and has not been read.
    pub fn load(&mut self, cx: &Context) {
        let (Ok(at), Some(stop)) = (cx.at(), cx.stop()) else { return };
        let mut scopes = Vec::new();
        let mut variables = Vec::new();
        for item in self.items(cx).into_iter().filter(|item| item.branch.is_open == Some(true)) {
            match item.content {
                // Only SAP's own scopes start with `@`. The others are headings of this pane.
                Content::Scope(name) if name.starts_with('@') => scopes.push(name),
                Content::Variable(node) => {
                    self.followed.shift_remove(&node.path);
                    self.followed.insert(node.path, node.variable.clone());
                    variables.push(node.variable);
                }
                _ => {}
            }
        }
        self.followed.drain(..self.followed.len().saturating_sub(MAX_FOLLOWED));
        cx.engine.follow(&self.followed.values().cloned().collect::<Vec<_>>(), &scopes);

        let watches = cx.state.watches.to_vec();
        let names = variables.iter().map(|variable| &variable.id).chain(&scopes).chain(&watches).cloned().collect();
        let read = Some(Read { at, revision: stop.revision, names });
        if read != self.last_read {
            self.last_read = read;
            cx.order(|engine| async move {
                engine.compute(at, &watches).await?;
                engine.open(at, &variables, &scopes).await
            });
        }
    }

    fn items(&self, cx: &Context) -> Vec<Item> {
        self.tree.items(cx.values().map(Arc::as_ref), &cx.state.watches)
    }

    fn toggle(&mut self, item: &Item) {
        self.tree.toggle(item);
        if let Some(node) = item.node() {
            self.followed.shift_remove(&node.path);
        }
    }

    /// A variable's value, what it was before the last step, and its type, in `room` columns.
    fn value_spans(&self, cx: &Context, item: &Item, node: &Node, room: usize) -> Vec<Span<'static>> {
        let theme = &cx.theme;
        let is_elementary = node.variable.shape == Shape::Elementary;
        let mut value = cx.values().map(|values| values.text(node)).unwrap_or_default();
        if is_elementary && value.is_empty() {
            value = "''".into();
        } else if is_elementary && node.variable.is_cut {
            value.push('…');
        }
        let mut style = if is_elementary { theme.accent } else { theme.quiet };
        let mut tail = Vec::new();
        if let Some(change) = change_mark(cx, item, node) {
            style = theme.warning.bold();
            tail.push(span(change, theme.quiet));
        }
        if self.shows_types {
            tail.push(span(format!("  {}", node.variable.type_text()), theme.keyword));
        }
        let tail_width: usize = tail.iter().map(|span| text::width(&span.content)).sum();
        let mut spans = vec![span(text::cut(&value, room - tail_width.min(room / 3)), style)];
        spans.extend(tail);
        spans
    }
}

/// Marks a variable that the last step has changed, or a closed one that has a changed part.
fn change_mark(cx: &Context, item: &Item, node: &Node) -> Option<String> {
    // Changes are known for the innermost frame only.
    if cx.frame > 0 {
        return None;
    }
    let stop = cx.stop()?;
    if let Some(change) = stop.change_of(&node.path) {
        return Some(format!(" ← {}", change.old));
    }
    let hides_change =
        item.branch.is_open == Some(false) && stop.changed.iter().any(|change| node.has_part(&change.name));
    hides_change.then(|| " ←".into())
}

/// Turns SAP's `@LOCALS` into `Locals`.
fn scope_label(name: &str) -> String {
    match name.strip_prefix('@').and_then(|id| id.split_at_checked(1)) {
        Some((first, rest)) => first.to_owned() + &rest.to_lowercase(),
        None => name.into(),
    }
}

impl List for VariablesPane {
    type Item = Item;

    fn title(&self, cx: &Context) -> String {
        if cx.frame > 0 {
            format!("Variables of {}", cx.shown_frame().map_or("", |frame| &frame.procedure))
        } else if cx.past.is_some() {
            "Variables, as they were".into()
        } else {
            "Variables".into()
        }
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let remark = match (cx.stop(), cx.values()) {
            (None, _) => "Values appear here when a run stops.",
            (_, None) if cx.at().is_ok() => "Loading…",
            (_, None) => "The values of this frame were not read.",
            _ => "",
        };
        self.items(cx).into_iter().map(Row::Item).chain(self.viewport.notes(cx, remark)).collect()
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        let quiet = cx.theme.quiet;
        let name_column = (width * 2 / 5).clamp(12, 24).saturating_sub(item.branch.depth);
        let padded =
            |name: &str| format!("{} ", text::pad(name, text::width(name).max(name_column).min(width * 3 / 5), false));
        let mut line = Line::from(span(item.branch.mark(), quiet));
        match &item.content {
            Content::Scope(name) => line.push_span(span(scope_label(name), Style::new().bold())),
            Content::UnreadParts => line.push_span(span(if cx.at().is_ok() { "…" } else { "(not read)" }, quiet)),
            Content::NoValue(reason) => {
                line.push_span(span(padded(item.watch.as_deref().unwrap_or_default()) + reason, quiet));
            }
            Content::MoreRows(node) => {
                line.push_span(span(format!("… all {} rows in the grid", text::count(node.variable.rows)), quiet));
            }
            Content::Variable(node) => {
                line.push_span(padded(if item.watch.is_some() { &node.path } else { node.label() }));
                let room = width.saturating_sub(line.width());
                line.spans.extend(self.value_spans(cx, item, node, room));
            }
        }
        line
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        let node = item.node();
        if let Some(node) = node
            && node.variable.shape == Shape::Table
            && cx.at().is_ok()
        {
            cx.request(Request::OpenTable(node.path.clone()));
        } else if item.branch.is_open.is_some() {
            self.toggle(&item);
        } else if let Some(node) = node {
            cx.request(Request::Inspect(node.path.clone()));
        }
    }

    fn fold(&mut self, cx: &Context, open: bool) {
        if let Some(item) = row_to_fold(&self.items(cx), |item| item.branch, &mut self.viewport.cursor, open) {
            self.toggle(item);
        }
    }

    fn selection_of(&self, item: Item) -> Selection {
        Selection::Variable { node: item.node().cloned(), watch: item.watch }
    }

    /// A single value is copied whole, even if SAP has sent only its start so far.
    fn copy_item(&self, cx: &Context, item: Item) {
        let (Some(node), Some(values)) = (item.node(), cx.values()) else {
            return cx.request(Request::Copy(String::new()));
        };
        match cx.at() {
            Ok(at) if node.variable.shape == Shape::Elementary => {
                let variable = node.variable.clone();
                cx.spawn(
                    |engine| async move { engine.whole_value(at, &variable).await },
                    |_: &mut Self, cx, value| {
                        if let Some(value) = cx.check(value) {
                            cx.request(Request::Copy(value));
                        }
                    },
                );
            }
            // In the past nothing can be fetched, so the text that was kept must do.
            _ => cx.request(Request::Copy(values.text(node))),
        }
    }
}
