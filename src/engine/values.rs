//! The variables of one frame, as far as they have been read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Shape, Variable};

pub const ROOT: &str = "@ROOT";
pub const GLOBALS: &str = "@GLOBALS";
/// A scope of our own: the globals that the code nearby names, in a program that has too many to read them all.
pub const NEARBY: &str = "@GLOBALS NEARBY";
pub const LOCALS: &str = "@LOCALS";
pub const PARAMETERS: &str = "@PARAMETERS";
pub const ME: &str = "ME";
/// How many rows of a table the variable tree holds. The grid has the rest.
pub const TREE_ROWS: u64 = 10;
const PREVIEW_CHARACTERS: usize = 60;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub old: String,
    pub value: String,
}

pub type Children = HashMap<Arc<str>, Arc<[Arc<str>]>>;
pub type Named = HashMap<Arc<str>, Option<Arc<str>>>;

#[derive(Debug, Clone, Default)]
pub struct Values {
    pub(super) variables: HashMap<Arc<str>, Arc<Variable>>,
    /// By the id of a scope or a variable. What has not been asked for has no entry.
    pub(super) children: Arc<Children>,
    /// The id that SAP gave for a name, or `None` if it does not know the name.
    pub(super) named: Arc<Named>,
}

/// A variable with the name that ABAP code would call it by. SAP's ids are opaque, and differ from run to run.
#[derive(Debug, Clone)]
pub struct Node {
    pub path: String,
    pub variable: Arc<Variable>,
}

impl Node {
    /// The last part of its path.
    pub fn label(&self) -> &str {
        let path = self.path.trim_end_matches("[]");
        let start = match path.strip_suffix("->*") {
            Some(reference) => Some(reference.len()),
            None if path.ends_with(']') => path.rfind('['),
            None => path.rfind('-').map(|at| at + if path[at..].starts_with("->") { 2 } else { 1 }),
        };
        &self.path[start.unwrap_or(0)..]
    }

    pub fn can_open(&self) -> bool {
        match self.variable.shape {
            Shape::Structure => true,
            Shape::Table => self.variable.rows > 0,
            Shape::Object | Shape::Reference => !self.variable.is_initial_reference(),
            Shape::Elementary | Shape::Unknown => false,
        }
    }

    /// Whether `path` names a component, an attribute or a row of it, at any depth.
    pub fn has_part(&self, path: &str) -> bool {
        let Some(rest) = path.strip_prefix(self.path.trim_end_matches("[]")) else { return false };
        if self.variable.shape == Shape::Table { rest.starts_with('[') && rest != "[]" } else { rest.starts_with('-') }
    }
}

impl Variable {
    pub fn row_id(&self, index: u64) -> String {
        format!("{}[{index}]", self.id.trim_end_matches("[]"))
    }

    /// The name of a component or an attribute, without the path that SAP sometimes puts before it.
    pub fn own_name(&self) -> &str {
        self.name.rsplit(['-', '>']).next().unwrap_or_default().trim_end_matches("[]")
    }

    fn is_initial_reference(&self) -> bool {
        let is_initial = ["{O:INITIAL}", "{A:INITIAL}"].iter().any(|text| text.eq_ignore_ascii_case(&self.value));
        is_initial && matches!(self.shape, Shape::Object | Shape::Reference)
    }

    pub fn type_text(&self) -> String {
        match self.shape {
            _ if !self.type_name.is_empty() && self.type_name != self.technical_type => self.type_name.clone(),
            Shape::Elementary if matches!(&*self.technical_type, "C" | "N" | "X" | "P") => {
                format!("{}({})", self.technical_type, self.length)
            }
            Shape::Structure => "structure".into(),
            Shape::Table if self.technical_type.starts_with("Sorted") => "sorted table".into(),
            Shape::Table if self.technical_type.starts_with("Hashed") => "hashed table".into(),
            Shape::Table => "table".into(),
            // This is SAP's word for a data reference that points at nothing.
            Shape::Reference if self.technical_type == "Fref" => "data reference".into(),
            _ => self.technical_type.replace("\\TYPE=", ""),
        }
    }

    /// The value as far as SAP has listed it.
    pub fn listed_value(&self) -> String {
        format!("{}{}", self.value, if self.is_cut { "…" } else { "" })
    }

    /// The value in short, where it has parts.
    pub fn text(&self) -> String {
        match self.shape {
            Shape::Table => format!("[{} row{}]", self.rows, if self.rows == 1 { "" } else { "s" }),
            Shape::Structure => "{…}".into(),
            Shape::Unknown if self.value.is_empty() => "(not assigned)".into(),
            _ if self.is_initial_reference() => "(initial)".into(),
            // For a target with parts, SAP gives the name of its kind.
            Shape::Reference if self.value.starts_with("Structure: ") => "→ {…}".into(),
            Shape::Object => match (self.value.split_once(['*', '!']), self.value.rsplit_once('=')) {
                (Some((number, _)), Some((_, class))) => format!("{number} {class}"),
                _ => self.value.clone(),
            },
            _ => self.value.clone(),
        }
    }
}

impl Values {
    /// Whether its scopes have been read.
    pub fn is_read(&self) -> bool {
        self.children.contains_key(ROOT)
    }

    /// The ids below the root, the nearest scope first.
    pub fn scopes(&self) -> Vec<Arc<str>> {
        let mut scopes = self.children.get(ROOT).map(|ids| ids.to_vec()).unwrap_or_default();
        scopes.extend(self.children.get_key_value(NEARBY).map(|(id, _)| id.clone()));
        let order = [PARAMETERS, LOCALS, ME, NEARBY, GLOBALS];
        scopes.sort_by_key(|id| order.iter().position(|known| *known == &**id).unwrap_or(order.len()));
        scopes
    }

    /// `None` if the scope has not been read.
    pub fn members(&self, scope: &str) -> Option<Vec<Node>> {
        if let Some(variable) = self.variables.get(scope) {
            return Some(vec![Node { path: scope.into(), variable: variable.clone() }]);
        }
        let prefix = if scope == ME { "ME->" } else { "" };
        self.nodes(scope, |_, variable| {
            let name = if scope == ME { variable.own_name() } else { variable.name.trim_end_matches("[]") };
            format!("{prefix}{name}")
        })
    }

    /// The members of every scope that has been read.
    pub fn top_level(&self) -> Vec<Node> {
        self.scopes().iter().filter_map(|scope| self.members(scope)).flatten().collect()
    }

    /// `None` if they have not been read.
    pub fn parts(&self, parent: &Node) -> Option<Vec<Node>> {
        let path = parent.path.trim_end_matches("[]");
        self.nodes(&parent.variable.id, |index, part| {
            let name = part.own_name();
            match (parent.variable.shape, path.strip_suffix("->*")) {
                (Shape::Table, _) => format!("{path}[{}]", index + 1),
                // SAP names a data reference's one child `dereferenced`.
                (Shape::Reference, _) if part.id.ends_with("->*") || name == "dereferenced" => format!("{path}->*"),
                (Shape::Object | Shape::Reference, _) => format!("{path}->{name}"),
                (_, Some(reference)) => format!("{reference}->{name}"),
                (_, None) => format!("{path}-{name}"),
            }
        })
    }

    /// `path` is given each child, and its place among them all. One that SAP has left out still takes its place.
    fn nodes(&self, parent: &str, path: impl Fn(usize, &Variable) -> String) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        for (index, id) in self.children.get(parent)?.iter().enumerate() {
            let Some(variable) = self.variables.get(id) else { continue };
            let mut path = path(index, variable);
            // Beside its header line, which has the plain name, ABAP calls a table's body `LT[]`.
            if id.strip_suffix("[]").is_some_and(|header| self.variables.contains_key(header)) {
                path += "[]";
            }
            nodes.push(Node { path, variable: variable.clone() });
        }
        Some(nodes)
    }

    /// Everything that has been read, parents first. An object that is reached twice is listed where it is nearest.
    pub fn walk(&self) -> Vec<Node> {
        let mut nodes = self.top_level();
        nodes.extend(
            self.named
                .keys()
                .filter_map(|name| self.by_name(name))
                .filter(|node| !node.path.starts_with("SY-") && !node.path.trim_end_matches("[]").ends_with(']')),
        );
        let mut seen = HashSet::new();
        nodes.retain(|node| seen.insert(node.variable.id.clone()));
        let mut next = 0;
        while let Some(parts) = nodes.get(next).map(|node| self.parts(node).unwrap_or_default()) {
            nodes.extend(parts.into_iter().filter(|part| seen.insert(part.variable.id.clone())));
            next += 1;
        }
        nodes
    }

    fn by_name(&self, name: &str) -> Option<Node> {
        Some(Node { path: name.into(), variable: self.answer_to(name)?.clone() })
    }

    /// What SAP has given for this name or id.
    pub(super) fn answer_to(&self, name: &str) -> Option<&Arc<Variable>> {
        let id = self.named.get(name).map_or(Some(name), Option::as_deref)?;
        self.variables.get(id)
    }

    pub(super) fn children_of(&self, id: &str) -> impl Iterator<Item = &Arc<Variable>> + use<'_> {
        let ids = self.children.get(id).map_or(&[][..], |ids| &ids[..]);
        ids.iter().filter_map(|id| self.variables.get(id))
    }

    /// `name` is in upper case. An attribute is found with or without `ME->`.
    pub fn find(&self, name: &str) -> Option<Node> {
        let in_tree =
            || self.walk().into_iter().find(|node| node.path == name || node.path.strip_prefix("ME->") == Some(name));
        // ABAP also takes `LT[]` for a table with no header line.
        let plain_table = || self.find(name.strip_suffix("[]")?).filter(|node| node.variable.shape == Shape::Table);
        let node = self.by_name(name).or_else(in_tree).or_else(plain_table)?;
        Some(Node { path: name.into(), ..node })
    }

    /// The table of this name. Of one with a header line, that is the body.
    pub fn find_table(&self, name: &str) -> Option<Node> {
        self.find(&format!("{}[]", name.trim_end_matches("[]"))).filter(|node| node.variable.shape == Shape::Table)
    }

    /// Whether SAP has been asked for the name and has not known it.
    pub fn is_unknown(&self, name: &str) -> bool {
        self.named.get(name).is_some_and(Option::is_none)
    }

    /// Like `Variable::text`, with a structure's first components if they have been read.
    pub fn text(&self, node: &Node) -> String {
        let target =
            self.parts(node).filter(|_| node.variable.shape == Shape::Reference).and_then(|mut parts| parts.pop());
        if let Some(target) = target.filter(|target| matches!(target.variable.shape, Shape::Structure | Shape::Table)) {
            return format!("→ {}", self.preview(&target));
        }
        self.preview(node)
    }

    /// Follows no reference, since those can form a ring.
    fn preview(&self, node: &Node) -> String {
        let Some(parts) = self.parts(node).filter(|_| node.variable.shape == Shape::Structure) else {
            return node.variable.text();
        };
        let all = parts.iter().map(|part| self.preview(part)).collect::<Vec<_>>().join(", ");
        let shown: String = all.chars().take(PREVIEW_CHARACTERS).collect();
        format!("{{{shown}{}}}", if shown.len() < all.len() { "…" } else { "" })
    }

    /// Only what was read both times can be compared.
    pub fn changes_since(&self, earlier: &Values) -> Vec<Change> {
        let before: HashMap<_, _> = earlier.walk().into_iter().map(|node| (node.path.clone(), node)).collect();
        let changes = self.walk().into_iter().filter_map(|node| {
            let old = before.get(&node.path)?;
            let is_structure = |node: &Node| node.variable.shape == Shape::Structure;
            let is_unread = |text: &str| text == "→ {…}";
            let (was, value) = (earlier.text(old), self.text(&node));
            (was != value
                && !(is_structure(old) && is_structure(&node))
                && !(is_unread(&was) && value.starts_with('→'))
                && !(is_unread(&value) && was.starts_with('→')))
            .then_some(Change { name: node.path, old: was, value })
        });
        let changes: Vec<_> = changes.collect();
        // A reference that has moved says it all.
        let moved: Vec<_> = changes
            .iter()
            .filter(|change| change.value.starts_with('→'))
            .map(|change| format!("{}->", change.name))
            .collect();
        changes.into_iter().filter(|change| !moved.iter().any(|start| change.name.starts_with(start))).collect()
    }

    /// Lets go of the copies of what `earlier` holds too, so that a history of stops stays small.
    pub(super) fn share_with(&mut self, earlier: &Values) {
        fn share<T: Clone + PartialEq>(own: &mut HashMap<Arc<str>, T>, earlier: &HashMap<Arc<str>, T>) {
            let shared = own.drain().map(|(id, value)| match earlier.get_key_value(&id) {
                Some((id, same)) if *same == value => (id.clone(), same.clone()),
                Some((id, _)) => (id.clone(), value),
                None => (id, value),
            });
            *own = shared.collect();
        }
        share(&mut self.variables, &earlier.variables);
        fn share_whole<T: Clone + PartialEq>(own: &mut Arc<HashMap<Arc<str>, T>>, earlier: &Arc<HashMap<Arc<str>, T>>) {
            if own == earlier { *own = earlier.clone() } else { share(Arc::make_mut(own), earlier) }
        }
        share_whole(&mut self.children, &earlier.children);
        share_whole(&mut self.named, &earlier.named);
    }

    pub(super) fn own_bytes(&self) -> usize {
        let own = self.variables.values().filter(|variable| Arc::strong_count(variable) == 1);
        let variables: usize =
            own.map(|variable| 350 + 2 * variable.id.len() + variable.value.len() + variable.hex.len()).sum();
        let links = if Arc::strong_count(&self.children) == 1 {
            self.children.values().map(|ids| 80 + 40 * ids.len()).sum()
        } else {
            0
        };
        variables + links + 30 * self.variables.capacity()
    }
}
