//! Which variables are open, and the rows that follow from that.

use std::collections::{HashMap, HashSet};

use crate::engine::{GLOBALS, KEPT, LOCALS, ME, NEARBY, NoValue, Node, PARAMETERS, SYSTEM_FIELDS, Shape, Values};
use crate::tui::panes::list::Branch;

const WATCHES: &str = "Watches";
const SYSTEM: &str = "SY";
const MAX_DEPTH: usize = 24;

#[derive(Default)]
pub struct Tree {
    /// The person's own choices, by path or by scope. Everything else is open or closed by default.
    is_open: HashMap<String, bool>,
}

pub struct Item {
    pub content: Content,
    pub branch: Branch,
    /// The expression, if this row is a watch.
    pub watch: Option<String>,
    /// For a row of a table, the components in which the listed rows differ.
    pub distinction: Option<String>,
    /// The column at which the longest name of the tree ends.
    pub names_end: usize,
}

pub enum Content {
    Scope(String),
    Variable(Node),
    /// This row stands for the rows of a table that the tree does not hold.
    MoreRows(Node),
    /// This row stands for the parts of an open variable that have not been read.
    UnreadParts,
    /// A watch that has no value, with the reason.
    NoValue(String),
}

impl Item {
    fn new(content: Content, branch: Branch) -> Self {
        Self { content, branch, watch: None, distinction: None, names_end: 0 }
    }

    pub fn node(&self) -> Option<&Node> {
        match &self.content {
            Content::Variable(node) | Content::MoreRows(node) => Some(node),
            _ => None,
        }
    }
}

impl Tree {
    pub fn toggle(&mut self, item: &Item) {
        let key = match &item.content {
            Content::Scope(name) => name.as_str(),
            Content::Variable(node) => node.path.as_str(),
            _ => return,
        };
        self.is_open.insert(key.into(), item.branch.is_open != Some(true));
    }

    pub fn items(&self, values: Option<&Values>, watches: &[String]) -> Vec<Item> {
        let mut items = Vec::new();
        if !watches.is_empty() && self.add_scope(WATCHES, true, &mut items) {
            for name in watches {
                self.add_watch(values, name, &mut items);
            }
        }

        let Some(values) = values else { return items };
        let scopes = values.scopes();
        let is_near = |scope: &str| [LOCALS, PARAMETERS, ME, NEARBY, KEPT].contains(&scope);
        let has_near_scope = scopes.iter().any(|scope| is_near(scope));
        for scope in &scopes {
            let members = values.members(scope).unwrap_or_default();
            let is_open_by_default = is_near(scope) || (&**scope == GLOBALS && !has_near_scope);
            // A scope that holds only a variable of its own name, such as ME, needs no heading.
            if matches!(&members[..], [only] if *only.path == **scope) {
                self.add_nodes(values, members, 0, &mut items);
            } else if self.add_scope(scope, is_open_by_default, &mut items) {
                self.add_nodes(values, members, 1, &mut items);
            }
        }

        let fields: Vec<_> = SYSTEM_FIELDS.into_iter().filter_map(|name| values.find(name)).collect();
        if !fields.is_empty() && self.add_scope(SYSTEM, true, &mut items) {
            self.add_nodes(values, fields, 1, &mut items);
        }
        items
    }

    /// Adds the scope's heading, and tells whether the scope is open.
    fn add_scope(&self, name: &str, is_open_by_default: bool, items: &mut Vec<Item>) -> bool {
        let is_open = self.is_open.get(name).copied().unwrap_or(is_open_by_default);
        items.push(Item::new(Content::Scope(name.into()), Branch { depth: 0, is_open: Some(is_open) }));
        is_open
    }

    fn add_watch(&self, values: Option<&Values>, name: &str, items: &mut Vec<Item>) {
        let first = items.len();
        match values.map(|values| (values, values.value_of(name))) {
            Some((values, Ok(node))) => self.add_nodes(values, vec![node], 1, items),
            Some((_, Err(reason))) => {
                items.push(Item::new(Content::NoValue(why_no_value(name, reason)), Branch::leaf(1)));
            }
            None => items.push(Item::new(Content::NoValue(String::new()), Branch::leaf(1))),
        }
        items[first].watch = Some(name.into());
    }

    fn add_nodes(&self, values: &Values, nodes: Vec<Node>, depth: usize, items: &mut Vec<Item>) {
        for node in nodes {
            let can_open = node.can_open() && depth < MAX_DEPTH;
            let is_open = can_open.then(|| self.is_open.get(node.path.as_str()).copied().unwrap_or(node.path == ME));
            items.push(Item::new(Content::Variable(node.clone()), Branch { depth, is_open }));
            if is_open == Some(true) {
                self.add_parts(values, node, depth + 1, items);
            }
        }
    }

    fn add_parts(&self, values: &Values, node: Node, depth: usize, items: &mut Vec<Item>) {
        let Some(parts) = values.parts(&node) else {
            return items.push(Item::new(Content::UnreadParts, Branch::leaf(depth)));
        };
        let has_more = node.variable.shape == Shape::Table && node.variable.rows > parts.len() as u64;
        let distinctions = if node.variable.shape == Shape::Table { distinctions(values, &parts) } else { Vec::new() };

        let first = items.len();
        self.add_nodes(values, parts, depth, items);

        let rows = items[first..].iter_mut().filter(|item| item.branch.depth == depth);
        for (row, distinction) in rows.zip(distinctions) {
            row.distinction = Some(distinction);
        }
        if has_more {
            items.push(Item::new(Content::MoreRows(node), Branch::leaf(depth)));
        }
    }
}

/// What stands in the place of a watch's value.
fn why_no_value(watch: &str, reason: NoValue) -> String {
    match reason {
        NoValue::Unknown(unknown) if unknown == watch => "(not known here)".into(),
        NoValue::Unknown(unknown) => format!("({unknown} is not known here)"),
        NoValue::Unread(_) => "(not read)".into(),
        reason => format!("({})", reason.to_string().trim_end_matches('.')),
    }
}

/// Rows often start alike, with the client and a document's number. Gives each without what all have in common, or
/// nothing if that would not help to tell them apart.
fn distinctions(values: &Values, rows: &[Node]) -> Vec<String> {
    let Some(rows) = rows.iter().map(|row| cells_of(values, row)).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let Some(first) = rows.first() else { return Vec::new() };

    let differing: Vec<usize> =
        (0..first.len()).filter(|column| rows.iter().any(|row| row.get(*column) != first.get(*column))).collect();
    let first_cells: HashSet<_> = rows.iter().map(|row| row.first()).collect();
    if differing.is_empty() || differing.len() == first.len() || first_cells.len() == rows.len() {
        return Vec::new();
    }

    let mut texts = Vec::new();
    for row in &rows {
        let cells: Vec<_> = differing.iter().filter_map(|column| row.get(*column)).map(String::as_str).collect();
        texts.push(format!("{{… {}}}", cells.join(", ")));
    }
    texts
}

/// The texts of a row's components, if it is a structure that has been read.
fn cells_of(values: &Values, row: &Node) -> Option<Vec<String>> {
    if row.variable.shape != Shape::Structure {
        return None;
    }
    let parts = values.parts(row)?;
    Some(parts.iter().map(|part| values.text(part)).collect())
}
