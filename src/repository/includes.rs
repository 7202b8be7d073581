//! An include's main program. Some systems serve an include only together with that.

use crate::adt::repository::Object;
use crate::adt::{self, ObjectKind, SourceUri, repository};
use crate::repository::Repository;

impl Repository<'_> {
    /// Of an include that several programs have, the one that runs or has been run.
    pub async fn main_program(self, include: &SourceUri) -> Option<Object> {
        let programs = self.main_programs(include).await;
        let running = self.debugger.running_programs();
        let running = running.iter().find_map(|name| programs.iter().find(|program| program.name == *name));
        running.or(programs.first()).cloned()
    }

    /// A refusal is remembered too, since the system will give it again.
    async fn main_programs(self, include: &SourceUri) -> Vec<Object> {
        if let Some(known) = self.memory.main_programs.lock().get(include) {
            return known.clone();
        }

        let programs = match self.session.call(repository::main_programs(include)).await {
            Err(error) if error.is_passing() => return Vec::new(),
            answer => answer.unwrap_or_default(),
        };
        self.memory.main_programs.lock().insert(include.clone(), programs.clone());
        programs
    }

    /// The text of any source. That of an include is asked for again with its main program if SAP refuses it without.
    pub(super) async fn fetch_source(self, uri: &SourceUri) -> adt::Result<String> {
        let plain = self.session.call(repository::source(uri)).await;

        // 7.50 serves tables as structures.
        if uri.kind() == ObjectKind::Table
            && plain.as_ref().is_err_and(|error| error.kind == adt::ErrorKind::NotFound)
            && let Some(structure) = SourceUri::in_dictionary(ObjectKind::Structure, uri.name())
        {
            return self.session.call(repository::source(&structure)).await;
        }

        if uri.kind() != ObjectKind::Include || !plain.as_ref().is_err_and(adt::Error::is_refusal) {
            return plain;
        }
        match self.main_program(uri).await {
            Some(program) => self.session.call(repository::source_in_context(uri, &program)).await,
            None => plain,
        }
    }
}
