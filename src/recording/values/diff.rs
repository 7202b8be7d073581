//! What differs between the values of two stops.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Node, Values};
use crate::abap::path::Path;
use crate::adt::variables::Shape;

/// A variable's old and new value, as they are shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub old: String,
    pub value: String,
}

impl Values {
    /// Only what was read both times can be compared. A structure is listed by its components.
    pub fn changes_since(&self, earlier: &Values) -> Vec<Change> {
        let before: HashMap<Path, Node> = earlier.walk().into_iter().map(|node| (node.path.clone(), node)).collect();
        let mut changes = Vec::new();
        // A reference whose preview shows the change says it all.
        let mut shown_references: Vec<Node> = Vec::new();

        for node in self.walk() {
            let Some(old) = before.get(&node.path) else { continue };
            let is_structure = node.variable.shape == Shape::Structure && old.variable.shape == Shape::Structure;
            if is_structure || !self.differs(&node, earlier, old) {
                continue;
            }
            if shown_references.iter().any(|reference| reference.has_part(&node.path)) {
                continue;
            }

            let change = Change { name: node.path.to_string(), old: earlier.text(old), value: self.text(&node) };
            if node.variable.shape == Shape::Reference {
                if change.old == change.value {
                    continue;
                }
                if change.value.starts_with('→') {
                    shown_references.push(node);
                }
            }
            changes.push(change);
        }
        changes
    }

    /// Whether `node` is known to differ from `old` in `earlier`. Of a data reference, the target counts.
    pub fn differs(&self, node: &Node, earlier: &Values, old: &Node) -> bool {
        match (self.target(node), earlier.target(old)) {
            (Some(target), Some(old_target)) => self.differs_itself(&target, earlier, &old_target),
            _ => self.differs_itself(node, earlier, old),
        }
    }

    /// Follows no reference, since those can form a ring.
    fn differs_itself(&self, node: &Node, earlier: &Values, old: &Node) -> bool {
        let (now, was) = (&node.variable, &old.variable);
        match now.shape {
            shape if shape != was.shape => true,
            Shape::Table => now.rows != was.rows,
            Shape::Structure => {
                let parts = self.parts(node).unwrap_or_default().into_iter();
                parts
                    .zip(earlier.parts(old).unwrap_or_default())
                    .any(|(part, old)| self.differs_itself(&part, earlier, &old))
            }
            // Of a value that SAP has cut, only the length tells of the rest.
            _ => now.value != was.value || (now.is_cut && now.length != was.length),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adt::variables::{Children, Link, Variable};
    use crate::recording::{LOCALS, ROOT};

    /// Each is a parent's id, an id, a shape and a value.
    fn values(variables: &[(&str, &str, Shape, &str)]) -> Values {
        let link = |parent: &str, id: &str| Link { parent_id: parent.into(), child_id: id.into(), ..Link::default() };
        let mut children = Children { variables: Vec::new(), links: vec![link(ROOT, LOCALS)] };
        for (parent, id, shape, value) in variables {
            let length = value.len() as u64;
            let listed: String = value.chars().take(80).collect();
            let variable =
                Variable { id: (*id).into(), name: (*id).into(), shape: *shape, length, ..Variable::default() };
            children.variables.push(Variable { is_cut: listed != *value, value: listed, ..variable });
            children.links.push(link(parent, id));
        }
        let mut values = Values::default();
        values.add_children(&children.links.iter().map(|link| link.parent_id.clone()).collect(), children);
        values
    }

    fn changed(old: &Values, new: &Values) -> Vec<String> {
        new.changes_since(old).into_iter().map(|change| change.name).collect()
    }

    #[test]
    fn a_change_is_found_where_the_shown_text_hides_it() {
        let long = |length| values(&[(LOCALS, "LV", Shape::Elementary, &"x".repeat(length))]);
        assert_eq!(changed(&long(90), &long(91)), ["LV"]);
        assert!(changed(&long(90), &long(90)).is_empty());

        let behind_reference = |first: &str, second: &str| {
            values(&[
                (LOCALS, "LR", Shape::Reference, "Structure: flat"),
                ("LR", "LR->*", Shape::Structure, ""),
                ("LR->*", "LR->A", Shape::Elementary, first),
                ("LR->*", "LR->B", Shape::Elementary, second),
            ])
        };
        assert_eq!(changed(&behind_reference("a", "1"), &behind_reference("a", "2")), ["LR"]);
        let wide = "a".repeat(70);
        assert_eq!(changed(&behind_reference(&wide, "1"), &behind_reference(&wide, "2")), ["LR->B"]);
    }

    #[test]
    fn reading_more_is_no_change() {
        let unread =
            values(&[(LOCALS, "LS", Shape::Structure, ""), (LOCALS, "LR", Shape::Reference, "Structure: flat")]);
        let read = values(&[
            (LOCALS, "LS", Shape::Structure, ""),
            ("LS", "LS-A", Shape::Elementary, "1"),
            (LOCALS, "LR", Shape::Reference, "Structure: flat"),
            ("LR", "LR->*", Shape::Structure, ""),
            ("LR->*", "LR->A", Shape::Elementary, "1"),
        ]);
        assert!(changed(&unread, &read).is_empty() && changed(&read, &unread).is_empty());
    }
}
