//! The variable tree. It loads as it is opened, and what is open comes along with every step.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{Item, Pane, twig};
use crate::engine::{At, GLOBALS, LOCALS, ME, NEARBY, Node, PARAMETERS, SYSTEM_FIELDS, Shape, Values, Variable};
use crate::tui::app::App;
use crate::tui::text::{self, span};

const WATCHES: &str = "Watches";
const SYSTEM: &str = "SY";
const MAX_FOLLOWED: usize = 40;
const MAX_DEPTH: usize = 24;

#[derive(Default)]
pub struct Tree {
    /// By path or scope, where the person has decided.
    is_open: HashMap<String, bool>,
    /// The open variables that were in view last, the latest at the end.
    followed: IndexMap<String, Arc<Variable>>,
    /// What was last asked for, so that a failing read is not repeated with every frame.
    asked: Option<(At, u32, Vec<String>)>,
    pub shows_types: bool,
}

#[derive(Clone)]
pub struct Row {
    key: String,
    content: Content,
    pub depth: usize,
    /// `None` for a leaf.
    pub is_open: Option<bool>,
    is_watch: bool,
}

#[derive(Clone)]
enum Content {
    Scope,
    Variable(Node),
    /// The rows of a table that the tree does not hold.
    More(Node),
    /// A watch with no value, and why.
    Missing(&'static str),
}

impl Row {
    pub fn node(&self) -> Option<&Node> {
        if let Content::Variable(node) | Content::More(node) = &self.content { Some(node) } else { None }
    }

    pub fn watch(&self) -> Option<&str> {
        self.is_watch.then_some(&self.key)
    }
}

impl Tree {
    pub fn toggle(&mut self, row: &Row) {
        self.is_open.insert(row.key.clone(), row.is_open != Some(true));
        self.followed.shift_remove(&row.key);
    }

    /// Tells whether the scope is open.
    fn add_scope(&self, key: &str, by_default: bool, rows: &mut Vec<Row>) -> bool {
        let is_open = self.is_open.get(key).copied().unwrap_or(by_default);
        rows.push(Row { key: key.into(), content: Content::Scope, depth: 0, is_open: Some(is_open), is_watch: false });
        is_open
    }

    fn add_node(&self, values: &Values, node: Node, depth: usize, rows: &mut Vec<Row>) {
        let is_open = (node.can_open() && depth < MAX_DEPTH)
            .then(|| self.is_open.get(&node.path).copied().unwrap_or(node.path == ME));
        let row =
            Row { key: node.path.clone(), content: Content::Variable(node.clone()), depth, is_open, is_watch: false };
        rows.push(row.clone());
        if is_open != Some(true) {
            return;
        }
        let Some(parts) = values.parts(&node) else {
            return rows.push(Row {
                key: String::new(),
                content: Content::Missing("(not read)"),
                depth: depth + 1,
                is_open: None,
                ..row
            });
        };
        let has_more = node.variable.shape == Shape::Table && node.variable.rows > parts.len() as u64;
        parts.into_iter().for_each(|part| self.add_node(values, part, depth + 1, rows));
        rows.extend(has_more.then(|| Row { content: Content::More(node), depth: depth + 1, is_open: None, ..row }));
    }

    fn rows(&self, values: Option<&Values>, watches: &[String]) -> Vec<Row> {
        let mut rows = Vec::new();
        let shows_watches = !watches.is_empty() && self.add_scope(WATCHES, true, &mut rows);
        for name in watches.iter().filter(|_| shows_watches) {
            let first = rows.len();
            match values.and_then(|values| Some((values, values.find(name)?))) {
                Some((values, node)) => self.add_node(values, node, 1, &mut rows),
                None => {
                    let why = values
                        .map_or("", |values| if values.is_unknown(name) { "(not known here)" } else { "(not read)" });
                    rows.push(Row {
                        key: name.clone(),
                        content: Content::Missing(why),
                        depth: 1,
                        is_open: None,
                        is_watch: true,
                    });
                }
            }
            rows[first].is_watch = true;
        }
        let Some(values) = values else { return rows };
        let scopes = values.scopes();
        let is_near = |scope: &str| [LOCALS, PARAMETERS, ME, NEARBY].contains(&scope);
        let has_near_scope = scopes.iter().any(|scope| is_near(scope));
        for scope in &scopes {
            let members = values.members(scope).unwrap_or_default();
            let by_default = is_near(scope) || (&**scope == GLOBALS && !has_near_scope);
            match &members[..] {
                [only] if only.path == **scope => self.add_node(values, only.clone(), 0, &mut rows),
                _ if self.add_scope(scope, by_default, &mut rows) => {
                    members.into_iter().for_each(|node| self.add_node(values, node, 1, &mut rows))
                }
                _ => {}
            }
        }
        let fields: Vec<_> = SYSTEM_FIELDS.into_iter().filter_map(|name| values.find(name)).collect();
        if !fields.is_empty() && self.add_scope(SYSTEM, true, &mut rows) {
            fields.into_iter().for_each(|node| self.add_node(values, node, 1, &mut rows));
        }
        rows
    }
}

impl App {
    fn tree_rows(&self) -> Vec<Row> {
        self.variables.rows(self.values().map(Arc::as_ref), &self.state.watches)
    }

    pub(super) fn variable_rows(&self) -> Vec<Item> {
        let note = match (self.stop(), self.values()) {
            (None, _) => "Values appear here when a run stops.",
            (_, None) if self.at().is_ok() => "Loading…",
            (_, None) => "The values of this frame were not read.",
            _ => "",
        };
        self.tree_rows().into_iter().map(Item::Variable).chain(self.notes(Pane::Variables, note)).collect()
    }

    /// Asks for what is open and has not been read.
    pub fn load_variables(&mut self) {
        let (Ok(at), Some(revision)) = (self.at(), self.stop().map(|stop| stop.revision)) else { return };
        let rows = self.tree_rows();
        let open = rows.iter().filter(|row| row.is_open == Some(true));
        let scopes: Vec<String> =
            open.clone().filter(|row| row.key.starts_with('@')).map(|row| row.key.clone()).collect();
        let nodes: Vec<&Node> = open.filter_map(Row::node).collect();
        let followed = &mut self.variables.followed;
        for node in &nodes {
            followed.shift_remove(&node.path);
            followed.insert(node.path.clone(), node.variable.clone());
        }
        followed.drain(..followed.len().saturating_sub(MAX_FOLLOWED));
        self.engine.follow(&followed.values().cloned().collect::<Vec<_>>(), &scopes);

        let (variables, watches): (Vec<_>, _) =
            (nodes.iter().map(|node| node.variable.clone()).collect(), self.state.watches.to_vec());
        let wanted = (
            at,
            revision,
            variables.iter().map(|variable| &variable.id).chain(&scopes).chain(&watches).cloned().collect(),
        );
        if self.variables.asked.replace(wanted.clone()) != Some(wanted) {
            self.order(|engine| async move {
                engine.evaluate(at, &watches).await?;
                engine.open(at, &variables, &scopes).await
            });
        }
    }

    pub(super) fn enter_variable(&mut self, row: &Row) {
        match row.node() {
            Some(node) if node.variable.shape == Shape::Table && self.at().is_ok() => self.open_table(&node.path),
            _ if row.is_open.is_some() => self.variables.toggle(row),
            Some(node) => self.inspect(&node.path),
            None => {}
        }
    }

    pub(super) fn variable_line(&self, row: &Row, width: usize) -> Line<'static> {
        let theme = &self.theme;
        let mut spans = vec![span(twig(row.depth, row.is_open), theme.quiet)];
        let name_column = (width * 2 / 5).clamp(12, 24).saturating_sub(row.depth);
        let name =
            |name: &str| format!("{} ", text::pad(name, text::width(name).max(name_column).min(width * 3 / 5), false));
        match &row.content {
            Content::Scope => {
                let label = row
                    .key
                    .strip_prefix('@')
                    .and_then(|id| id.split_at_checked(1))
                    .map(|(first, rest)| first.to_owned() + &rest.to_lowercase());
                spans.push(span(label.unwrap_or(row.key.clone()), Style::new().bold()));
            }
            Content::Missing(_) if row.key.is_empty() && self.at().is_ok() => spans.push(span("…", theme.quiet)),
            Content::Missing(why) if row.key.is_empty() => spans.push(span(*why, theme.quiet)),
            Content::Missing(why) => spans.extend([span(name(&row.key), theme.quiet), span(*why, theme.quiet)]),
            Content::More(node) => {
                spans.push(span(format!("… all {} rows in the grid", text::count(node.variable.rows)), theme.quiet))
            }
            Content::Variable(node) => {
                let change = self.stop().filter(|_| self.frame == 0).and_then(|stop| {
                    let has_changed_part =
                        row.is_open == Some(false) && stop.changed.iter().any(|change| node.has_part(&change.name));
                    stop.change_of(&node.path)
                        .map(|change| format!(" ← {}", change.old))
                        .or(has_changed_part.then(|| " ←".into()))
                });
                let mut value = self.values().map(|values| values.text(node)).unwrap_or_default();
                match node.variable.shape {
                    Shape::Elementary if value.is_empty() => value = "''".into(),
                    Shape::Elementary if node.variable.is_cut => value.push('…'),
                    _ => {}
                }
                let style = match node.variable.shape {
                    _ if change.is_some() => theme.warning.bold(),
                    Shape::Elementary => theme.accent,
                    _ => theme.quiet,
                };
                spans.push(name(if row.is_watch { &node.path } else { node.label() }).into());
                let kind = self.variables.shows_types.then(|| format!("  {}", node.variable.type_text()));
                let tail = change.iter().chain(&kind).map(|text| text::width(text)).sum::<usize>();
                let room = width.saturating_sub(spans.iter().map(|span| span.width()).sum());
                spans.push(span(text::cut(&value, room - tail.min(room / 3)), style));
                spans.extend(
                    change
                        .map(|change| span(change, theme.quiet))
                        .into_iter()
                        .chain(kind.map(|kind| span(kind, theme.keyword))),
                );
            }
        }
        spans.into()
    }
}
