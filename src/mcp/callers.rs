//! Telling the bridge's clients apart on a protocol version that has no sessions.
//!
//! A client is known by the name that it gives and the URL that it uses. Two that are alike in both are told apart by
//! their connections: a new connection is a new client, unless every connection of a known one has closed.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Beyond this many, the client that came first is forgotten.
const MAX_CALLERS: usize = 64;

/// Lives for as long as one TCP connection is open.
#[derive(Clone, Default)]
pub struct Connection(Arc<()>);

struct Caller {
    name: String,
    id: String,
    connection: Weak<()>,
}

#[derive(Default)]
pub struct Callers(Mutex<Vec<Caller>>);

impl Callers {
    pub fn id_of(&self, name: &str, connection: &Connection) -> String {
        let connection = Arc::downgrade(&connection.0);
        let mut callers = self.0.lock();

        let on_this_connection =
            callers.iter().position(|known| known.name == name && known.connection.ptr_eq(&connection));
        let returning = callers.iter().rposition(|known| known.name == name && known.connection.strong_count() == 0);
        if let Some(index) = on_this_connection.or(returning) {
            callers[index].connection = connection;
            return callers[index].id.clone();
        }

        if callers.len() == MAX_CALLERS {
            callers.remove(0);
        }
        let id = uuid::Uuid::new_v4().to_string();
        callers.push(Caller { name: name.into(), id: id.clone(), connection });
        id
    }
}
