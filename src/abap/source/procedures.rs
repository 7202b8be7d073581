//! The procedures of a source, and the places where a run can stop.

use serde::Serialize;

use super::{Block, BlockKind, Branch, Event, SourceModel, Statement, StatementKind};
use crate::abap::flow::Call;
use crate::abap::names::without_interface;

/// A method's code, a form, a function module or a dialog module.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Procedure {
    /// In upper case, as is the class.
    pub name: String,
    pub class: Option<String>,
    /// The line of `METHOD`, `FORM`, `FUNCTION` or `MODULE`.
    pub first_line: u32,
    /// The line of the first executable statement. In an empty procedure, that is its end.
    pub entry_line: u32,
    pub last_line: u32,
}

pub(super) fn of(model: &SourceModel) -> Vec<Procedure> {
    let mut procedures = Vec::new();
    for block in model.blocks.iter().filter(|block| block.kind.is_procedure()) {
        let last = model.statement(block.last);
        let mut inside = (block.head..block.last).map(|index| model.statement(index));
        procedures.push(Procedure {
            name: name_of(model, block),
            class: block.parent.map(|class| name_of(model, &model.blocks[class])),
            first_line: model.statement(block.head).first_line(),
            entry_line: inside.find(|statement| statement.is_executable()).unwrap_or(last).first_line(),
            last_line: last.last_line(),
        });
    }
    procedures
}

fn name_of(model: &SourceModel, block: &Block) -> String {
    model.statement(block.head).tokens().get(1).map(|name| name.text.to_uppercase()).unwrap_or_default()
}

impl SourceModel {
    pub fn procedure_at(&self, line: u32) -> Option<&Procedure> {
        let next = self.procedures.partition_point(|procedure| procedure.last_line < line);
        self.procedures.get(next).filter(|procedure| procedure.first_line <= line)
    }

    /// An interface's method is found by its own name too.
    pub fn procedure(&self, class: Option<&str>, name: &str) -> Option<&Procedure> {
        let mut candidates = self.procedures.iter().filter(|known| class.is_none() || known.class.as_deref() == class);
        let exact = candidates.clone().find(|known| known.name == name);
        exact.or_else(|| candidates.find(|known| without_interface(&known.name) == name))
    }

    /// The procedures of this source that are named like those which the statements in a line call.
    pub fn procedures_called_in(&self, line: u32) -> impl Iterator<Item = &Procedure> {
        let calls = self.statements_in(line..=line).flat_map(|statement| &statement.flow().calls);
        calls.filter_map(|Call { name, .. }| self.procedure(None, name))
    }

    /// Where a report starts: after its selection screen or, if it has no code for that moment, in any other event.
    pub fn program_entry(&self) -> Option<u32> {
        let is_in_event =
            |statement: &Statement| statement.blocks().last().is_some_and(|block| block.kind == BlockKind::Event);
        let in_any_event = || self.statements().find(|statement| statement.is_executable() && is_in_event(statement));
        self.start_of_selection().or_else(|| in_any_event().map(Statement::first_line))
    }

    /// The line of the first statement that a report executes once its selection screen is done.
    pub fn start_of_selection(&self) -> Option<u32> {
        let mut without_event = None;
        let mut is_before_all_code = true;

        for statement in self.statements() {
            let outermost = statement.blocks().last();
            let opener = outermost.map(|block| self.statement(block.head).kind());
            match opener {
                Some(StatementKind::Open(block)) if block.is_procedure() || block == BlockKind::ClassImplementation => {
                    is_before_all_code = false;
                }
                _ if !statement.is_executable() => {}
                Some(StatementKind::Event(Event::StartOfSelection)) => return Some(statement.first_line()),
                Some(StatementKind::Event(_)) => {}
                // What stands before all events belongs to START-OF-SELECTION. A macro there may only declare.
                _ if is_before_all_code && statement.kind() != StatementKind::Unknown => {
                    return Some(statement.first_line());
                }
                _ => without_event = without_event.or(Some(statement)),
            }
        }
        without_event.map(Statement::first_line)
    }

    /// Whether a report may run code before START-OF-SELECTION. An include could hold some.
    pub fn has_early_events(&self) -> bool {
        let mut kinds = self.statements().map(Statement::kind);
        kinds.any(|kind| matches!(kind, StatementKind::Event(Event::BeforeStart) | StatementKind::Include))
    }

    /// Where the statement starts that is nearest to `line` and can be stopped at. One in the same procedure goes first.
    pub fn nearest_stop(&self, line: u32) -> Option<u32> {
        let procedure = self.procedure_at(line);
        let candidates = self.statements().filter(|statement| statement.is_executable() && !is_joint(statement.kind()));
        let nearest = candidates.min_by_key(|statement| {
            let first_line = statement.first_line();
            let distance = line.clamp(first_line, statement.last_line()).abs_diff(line);
            (self.procedure_at(first_line) != procedure, distance, first_line < line)
        });
        nearest.map(Statement::first_line)
    }

    /// Where a run can be stopped before the statement at this byte. For the head of a procedure, that is its entry.
    pub fn stop_before(&self, offset: usize) -> Option<u32> {
        let statement = self.statement_around(offset)?;
        if statement.opened_block().is_some_and(|block| block.kind.is_procedure()) {
            return Some(self.procedure_at(statement.first_line())?.entry_line);
        }
        statement.is_executable().then(|| statement.first_line())
    }
}

/// Whether a run can stop at these depends on SAP's release.
fn is_joint(kind: StatementKind) -> bool {
    matches!(
        kind,
        StatementKind::Open(BlockKind::Try)
            | StatementKind::Branch(Branch::Else | Branch::When | Branch::Catch)
            | StatementKind::Close(BlockKind::If | BlockKind::Case | BlockKind::Try)
    )
}
