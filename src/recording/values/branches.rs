//! A variable with its parts to some depth, bounded in size whatever points at what.

use std::collections::VecDeque;

use super::{Node, Values};
use crate::adt::variables::Shape;

/// More than this is beyond what a result or a viewer shows.
const MAX_BRANCHES: usize = 2_000;

pub struct Branch {
    pub node: Node,
    /// Empty for a leaf, and where they have not been read or do not fit.
    pub parts: Vec<Branch>,
    /// For an object that contains itself, the path under which it stands further up.
    pub cycle_to: Option<String>,
    /// Whether it has parts that are not in `parts`, since they lie too deep, do not fit or have not been read.
    pub is_closed: bool,
}

impl Branch {
    fn of(node: Node) -> Self {
        Self { is_closed: node.can_open(), node, parts: Vec::new(), cycle_to: None }
    }
}

impl Node {
    fn is_same_object(&self, other: &Node) -> bool {
        self.variable.shape == Shape::Object && self.can_open() && self.variable.value == other.variable.value
    }
}

impl Values {
    /// A branch for each of `nodes`. They are filled level by level, so that what is left out is the deepest.
    pub fn branches(&self, nodes: Vec<Node>, depth: u32) -> Vec<Branch> {
        let mut roots: Vec<Branch> = nodes.into_iter().map(Branch::of).collect();
        let mut queue: VecDeque<(&mut Branch, Vec<Node>)> = roots.iter_mut().map(|root| (root, Vec::new())).collect();
        let mut count = 0;
        while let Some((branch, mut ancestors)) = queue.pop_front() {
            if let Some(same) = ancestors.iter().find(|ancestor| branch.node.is_same_object(ancestor)) {
                branch.cycle_to = Some(same.path.to_string());
                branch.is_closed = false;
                continue;
            }
            if ancestors.len() as u32 == depth || count >= MAX_BRANCHES {
                continue;
            }
            let Some(parts) = self.parts(&branch.node) else { continue };
            branch.is_closed = false;
            count += parts.len();
            branch.parts.extend(parts.into_iter().map(Branch::of));
            ancestors.push(branch.node.clone());
            queue.extend(branch.parts.iter_mut().map(|part| (part, ancestors.clone())));
        }
        roots
    }
}

/// The nodes that stand at this level below `branches`, but for those that close a cycle.
pub fn at_level(branches: &[Branch], level: u32) -> Vec<&Node> {
    let mut found = Vec::new();
    for branch in branches.iter().filter(|branch| branch.cycle_to.is_none()) {
        match level.checked_sub(1) {
            Some(below) => found.extend(at_level(&branch.parts, below)),
            None => found.push(&branch.node),
        }
    }
    found
}
