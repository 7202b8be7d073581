//! The variables of one frame, as far as they have been read.

mod answers;
mod branches;
mod diff;
mod kept;
mod operands;
mod preview;
mod sharing;
mod variable;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;

pub use answers::last_part;
pub use branches::{Branch, at_level};
pub use diff::Change;
pub use kept::{FieldNames, KEPT};
pub use operands::COMPUTED;
use operands::OPERAND;
pub use sharing::{Layout, bytes_of_text};
pub use variable::rows_text;

use crate::abap::path::{ME, Path, Row, Step};
use crate::adt::variables::{Shape, Variable};

pub const ROOT: &str = "@ROOT";
pub const GLOBALS: &str = "@GLOBALS";
/// A scope of our own: the globals that the code nearby names, in a program that has too many to read them all.
pub const NEARBY: &str = "@GLOBALS NEARBY";
pub const LOCALS: &str = "@LOCALS";
pub const PARAMETERS: &str = "@PARAMETERS";
pub const SYSTEM_FIELDS: [&str; 3] = ["SY-SUBRC", "SY-TABIX", "SY-INDEX"];
/// How many rows of a table the variable tree holds. The grid has the rest.
pub const TREE_ROWS: u64 = 10;

pub type Children = HashMap<Arc<str>, Arc<[Arc<str>]>>;
pub type Named = HashMap<Arc<str>, Option<Arc<str>>>;

#[derive(Debug, Clone, Default)]
pub struct Values {
    variables: HashMap<Arc<str>, Arc<Variable>>,
    /// By the id of a scope or a variable. What has not been asked for has no entry.
    children: Arc<Children>,
    /// The id that SAP gave for a name, or `None` if it does not know the name.
    named: Arc<Named>,
}

/// A variable with the name that ABAP code would call it by. SAP's ids are opaque, and differ from run to run.
#[derive(Debug, Clone)]
pub struct Node {
    pub path: Path,
    pub variable: Arc<Variable>,
}

impl Node {
    /// The last part of its path.
    pub fn label(&self) -> &str {
        self.path.label()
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
        let steps = Path::new(path).steps_from(&self.path).unwrap_or_default();
        match steps.first() {
            Some(Step::Row(_)) => self.variable.shape == Shape::Table,
            Some(Step::Component(_) | Step::Member(_) | Step::Target) => self.variable.shape != Shape::Table,
            Some(Step::Body | Step::Static(_)) | None => false,
        }
    }

    /// The step that leads to one of its parts. `index` is the place of that part among them all.
    fn step_to(&self, index: usize, part: &Variable) -> Step {
        let name = part.own_name();
        match self.variable.shape {
            Shape::Table => Step::Row(Row::Number(index as u64 + 1)),
            // SAP names a data reference's one child `dereferenced`.
            Shape::Reference if name == "dereferenced" || Path::new(&*part.id).is_target() => Step::Target,
            Shape::Object | Shape::Reference => Step::Member(name.into()),
            _ => Step::Component(name.into()),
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

        if scope == ME {
            self.nodes(scope, |_, attribute| Path::new(ME).then(&Step::Member(attribute.own_name().into())))
        } else {
            self.nodes(scope, |_, variable| Path::new(variable.name.trim_end_matches("[]")))
        }
    }

    /// The watches, then the nearest scopes first. An object's attributes stand for the object.
    pub fn in_view(&self, watches: &[String]) -> Vec<Node> {
        let mut nodes: Vec<Node> = watches.iter().filter_map(|name| self.value_of(name).ok()).collect();
        let mut scopes = self.scopes();
        scopes.sort_by_key(|scope| &**scope == GLOBALS);
        for node in scopes.iter().filter_map(|scope| self.members(scope)).flatten() {
            let attributes = if node.path == ME { self.parts(&node) } else { None };
            nodes.extend(
                attributes
                    .unwrap_or(vec![node])
                    .into_iter()
                    .filter(|node| !watches.iter().any(|watch| node.path == watch.as_str())),
            );
        }
        // The globals nearby are among all globals too.
        let mut listed = HashSet::new();
        nodes.retain(|node| listed.insert(node.path.clone()));
        nodes
    }

    /// The members of every scope that has been read.
    pub fn top_level(&self) -> Vec<Node> {
        self.scopes().iter().filter_map(|scope| self.members(scope)).flatten().collect()
    }

    /// `None` if they have not been read.
    pub fn parts(&self, parent: &Node) -> Option<Vec<Node>> {
        self.nodes(&parent.variable.id, |index, part| parent.path.clone().then(&parent.step_to(index, part)))
    }

    /// `path` is given each child, and its place among them all. One that SAP has left out still takes its place.
    fn nodes(&self, parent: &str, path: impl Fn(usize, &Variable) -> Path) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        for (index, id) in self.children.get(parent)?.iter().enumerate() {
            let Some(variable) = self.variables.get(id) else { continue };
            let mut path = path(index, variable);
            // Beside its header line, which has the plain name, ABAP calls a table's body `LT[]`.
            if id.strip_suffix("[]").is_some_and(|header| self.variables.contains_key(header)) {
                path = path.then(&Step::Body);
            }
            nodes.push(Node { path, variable: variable.clone() });
        }
        Some(nodes)
    }

    /// Everything that has been read, parents first. An object that is reached twice is listed where it is nearest.
    pub fn walk(&self) -> Vec<Node> {
        let mut nodes = self.top_level();
        // Rows and system fields that were asked for by name are no variables of the frame. A watch on one is.
        let names = self.named.keys().filter(|name| !name.starts_with(OPERAND));
        let named = names.filter_map(|name| self.by_name(name));
        nodes.extend(
            named.filter(|node| node.variable.is_computed() || !(node.path.is_system_field() || node.path.is_row())),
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
    pub fn answer_to(&self, name: &str) -> Option<&Arc<Variable>> {
        let id = self.named.get(name).map_or(Some(name), Option::as_deref)?;
        self.variables.get(id)
    }

    /// `None` if they have not been read.
    pub fn child_ids(&self, id: &str) -> Option<&[Arc<str>]> {
        self.children.get(id).map(|ids| &ids[..])
    }

    pub fn children_of(&self, id: &str) -> impl Iterator<Item = &Arc<Variable>> + use<'_> {
        self.child_ids(id).unwrap_or_default().iter().filter_map(|id| self.variables.get(id))
    }

    /// `name` is in upper case. An attribute is found with or without `ME->`.
    pub fn find(&self, name: &str) -> Option<Node> {
        let node = self.by_name(name).or_else(|| self.find_in_tree(name))?;
        Some(Node { path: name.into(), ..node })
    }

    fn find_in_tree(&self, name: &str) -> Option<Node> {
        let path = Path::new(name);
        let found = self.find_member(name).or_else(|| self.find_part(&path));
        if found.is_some() || !path.is_body() {
            return found;
        }
        // ABAP also takes `LT[]` for a table with no header line.
        self.find(&path.without_body()).filter(|node| node.variable.shape == Shape::Table)
    }

    /// A member of a scope, or an attribute of the own object.
    fn find_member(&self, name: &str) -> Option<Node> {
        let own = self.top_level().into_iter().find(|node| node.path == name || node.path.is_attribute_named(name));
        own.or_else(|| self.parts(&self.by_name(ME)?)?.into_iter().find(|node| node.path.is_attribute_named(name)))
    }

    /// Goes from the variable that the path's last step starts at.
    fn find_part(&self, path: &Path) -> Option<Node> {
        let steps = path.steps();
        let whole = path.up_to(steps.len().checked_sub(if path.is_body() { 2 } else { 1 })?);
        let is_row = steps.last().is_some_and(Step::is_row);
        let parent = if is_row { self.find_table(&whole) } else { self.find(&whole) }?;

        if let Some(Step::Row(Row::Number(number))) = steps.last()
            && let Some(row) = self.answer_to(&parent.variable.row_id(*number))
        {
            return Some(Node { path: path.clone(), variable: row.clone() });
        }

        // `LR->A` is a component of `LR->*`.
        let target = self.target(&parent).filter(|target| target.path.is_target() && !path.is_target());
        self.parts(&target.unwrap_or(parent))?.into_iter().find(|part| part.path == *path)
    }

    /// The first rows of a table, as far as they have been read.
    pub fn rows(&self, table: &Node) -> Vec<Node> {
        let mut rows = Vec::new();
        for number in 1..=table.variable.rows {
            let id = table.variable.row_id(number);
            match self.answer_to(&id) {
                Some(row) => {
                    let path = table.path.clone().then(&Step::Row(Row::Number(number)));
                    rows.push(Node { path, variable: row.clone() });
                }
                // SAP may leave a row out.
                None if self.was_asked_for(&id) => {}
                None => break,
            }
        }
        rows
    }

    /// The table of this name. Of one with a header line, that is the body.
    pub fn find_table(&self, name: &str) -> Option<Node> {
        self.find(&Path::new(name).then(&Step::Body)).filter(|node| node.variable.shape == Shape::Table)
    }

    /// Whether SAP has been asked for the name and has not known it.
    pub fn is_unknown(&self, name: &str) -> bool {
        self.named.get(name).is_some_and(Option::is_none)
    }

    /// Whether SAP has been asked for the name, whatever it has answered.
    pub fn was_asked_for(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    /// What a data reference points at, if that has been read.
    pub fn target(&self, node: &Node) -> Option<Node> {
        if node.variable.shape == Shape::Reference { self.parts(node)?.pop() } else { None }
    }

    /// Makes the scope `NEARBY` of those `globals` that were asked for by name, or that are `near` and have been read.
    pub fn list_nearby(&mut self, globals: &HashSet<Arc<str>>, near: &IndexSet<String>) {
        let mut ids: Vec<Arc<str>> = self.named.values().flatten().cloned().collect();
        ids.extend(near.iter().filter_map(|name| Some(self.variables.get_key_value(name.as_str())?.0.clone())));
        // A local of the same name hides a global.
        let is_hidden = |id: &Arc<str>| {
            [LOCALS, PARAMETERS].iter().any(|scope| self.child_ids(scope).is_some_and(|ids| ids.contains(id)))
        };
        ids.retain(|id| globals.contains(id) && !is_hidden(id));
        // In the order of the alphabet they keep their places from step to step.
        ids.sort();
        ids.dedup();
        Arc::make_mut(&mut self.children).insert(NEARBY.into(), ids.into());
    }
}
