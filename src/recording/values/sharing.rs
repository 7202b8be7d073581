//! Values that are the same at several stops are held once: in memory, and in a recording.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Children, Named, Values};
use crate::adt::variables::Variable;

/// How the variables of a frame hang together. It often stays the same from stop to stop.
#[derive(Clone)]
pub struct Layout {
    pub children: Arc<Children>,
    pub named: Arc<Named>,
}

fn share_entries<T: Clone + PartialEq>(own: &mut HashMap<Arc<str>, T>, earlier: &HashMap<Arc<str>, T>) {
    let shared = own.drain().map(|(id, value)| match earlier.get_key_value(&id) {
        Some((id, same)) if *same == value => (id.clone(), same.clone()),
        Some((id, _)) => (id.clone(), value),
        None => (id, value),
    });
    *own = shared.collect();
}

fn share_map<T: Clone + PartialEq>(own: &mut Arc<HashMap<Arc<str>, T>>, earlier: &Arc<HashMap<Arc<str>, T>>) {
    if own == earlier {
        *own = earlier.clone();
    } else {
        share_entries(Arc::make_mut(own), earlier);
    }
}

/// What a kept text is charged. The allocator holds on to what one thread has freed while the other asks for more.
pub fn bytes_of_text(text: &str) -> usize {
    2 * text.len()
}

impl Values {
    pub fn from_parts(layout: Layout, variables: HashMap<Arc<str>, Arc<Variable>>) -> Self {
        Self { variables, children: layout.children, named: layout.named }
    }

    pub fn layout(&self) -> Layout {
        Layout { children: self.children.clone(), named: self.named.clone() }
    }

    pub fn variables(&self) -> impl Iterator<Item = &Arc<Variable>> {
        self.variables.values()
    }

    /// Lets go of the copies of what `earlier` holds too.
    pub fn share_with(&mut self, earlier: &Values) {
        share_entries(&mut self.variables, &earlier.variables);
        share_map(&mut self.children, &earlier.children);
        share_map(&mut self.named, &earlier.named);
    }

    /// Roughly how much memory they take, without what they share with `previous`.
    pub fn bytes_beyond(&self, previous: Option<&Values>) -> usize {
        let mut bytes = 200 + 30 * self.variables.capacity();
        for (id, variable) in &self.variables {
            let earlier = previous.and_then(|previous| previous.variables.get(id));
            if !earlier.is_some_and(|earlier| Arc::ptr_eq(earlier, variable)) {
                bytes += 400
                    + 3 * id.len()
                    + variable.type_name.len()
                    + bytes_of_text(&variable.value)
                    + bytes_of_text(&variable.hex);
            }
        }
        if !previous.is_some_and(|previous| Arc::ptr_eq(&previous.children, &self.children)) {
            bytes += self.children.values().map(|ids| 150 + 64 * ids.len()).sum::<usize>();
        }
        if !previous.is_some_and(|previous| Arc::ptr_eq(&previous.named, &self.named)) {
            bytes += 150 * self.named.len();
        }
        bytes
    }
}
