//! Finding things in an explanation.

use super::*;

/// All nodes below a node, or in the tree of a result.
pub fn nodes(parent: &Value) -> Vec<&Value> {
    let children = ["from", "because"].into_iter().filter_map(|key| parent[key].as_array()).flatten();
    children
        .chain(parent.get("origin").filter(|root| root.is_object()))
        .flat_map(|child| [vec![child], nodes(child)].concat())
        .collect()
}

#[track_caller]
pub fn node<'a>(result: &'a Value, statement: &str) -> &'a Value {
    let found = nodes(result).into_iter().find(|node| node["statement"] == statement);
    found.unwrap_or_else(|| panic!("{statement} is not in {result:#}"))
}

/// The nodes that are marked red.
pub fn marked(result: &Value) -> Vec<&Value> {
    nodes(result).into_iter().filter(|node| node["suspicious"] == true).collect()
}
