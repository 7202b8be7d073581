//! The variable tree. It loads as it is opened, and what is open comes along with every step.

mod lines;
mod tree;

use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::text::Line;

use super::Selection;
use super::list::{List, Row, Viewport, row_to_fold};
use crate::engine::{At, Shape, Variable};
use crate::tui::chrome;
use crate::tui::context::{Context, Request};
use tree::{Content, Item, Tree};

const MAX_FOLLOWED: usize = 40;
/// A pane of up to so many rows has none to spare for headings.
const LOW: usize = 6;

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
                    self.followed.shift_remove(node.path.as_str());
                    self.followed.insert(node.path.into(), node.variable.clone());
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
            self.followed.shift_remove(node.path.as_str());
        }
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
        let mut items = self.items(cx);
        lines::align(&mut items);
        items.into_iter().map(Row::Item).chain(self.viewport.notes(cx, remark)).collect()
    }

    fn pinned_line(&self, cx: &Context) -> Option<Line<'static>> {
        let fields = chrome::system_fields(cx);
        (!fields.is_empty()).then(|| fields.into())
    }

    /// Watches and what has changed go first, and references to objects last.
    fn glance(&self, cx: &Context, rows: &[Row<Item>], height: usize) -> Option<Vec<usize>> {
        let stop = cx.stop().filter(|_| height <= LOW)?;
        let mut ranked = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let Row::Item(item) = row else { continue };
            let Some(node) = item.node().filter(|node| !node.path.is_system_field()) else { continue };
            let is_wanted = item.watch.is_some() || stop.change_of(&node.path).is_some();
            ranked.push((!is_wanted, node.variable.shape == Shape::Object, index));
        }

        ranked.sort_unstable();
        let mut shown: Vec<usize> = ranked.into_iter().take(height).map(|(.., index)| index).collect();
        shown.sort_unstable();
        (!shown.is_empty()).then_some(shown)
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        self.lines(cx, item, width).0
    }

    fn second_line(&self, cx: &Context, item: &Item, width: usize) -> Option<Line<'static>> {
        self.lines(cx, item, width).1
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        let node = item.node();
        if let Some(node) = node
            && node.variable.shape == Shape::Table
            && cx.at().is_ok()
        {
            cx.request(Request::OpenTable(node.path.to_string()));
        } else if item.branch.is_open.is_some() {
            self.toggle(&item);
        } else if let Some(node) = node {
            cx.request(Request::Inspect(node.path.to_string()));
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
