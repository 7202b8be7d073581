//! The flow of a whole statement. Most follow from the roles in their grammar, and a few need more.

use super::operands::is_label;
use super::{Action, Callee, Form, Operand, Reader, Target};
use crate::abap::grammar::{Clause, Role, Rule};
use crate::abap::path::{Path, Step};
use crate::abap::source::{BlockKind, StatementKind, assignment_sign, gives_one_row};
use crate::abap::token::{Kind, Token, end_of_run, is_at, is_attached};

/// Each write has its own copy of what it is made from. Once a statement has copied so many reads and calls, its
/// further targets get none, which keeps the memory linear.
const MAX_COPIED_INPUTS: usize = 20_000;

impl Reader {
    pub(super) fn statement(&mut self, kind: StatementKind, tokens: &[Token]) {
        let starts_with_keyword = tokens[0].is_any(&["CALL", "RAISE"]) && !is_attached(tokens, 1);
        match kind {
            StatementKind::Assignment if assignment_sign(tokens).is_some() => self.assignment(tokens),
            StatementKind::Call if !starts_with_keyword => {
                self.input(tokens);
            }
            StatementKind::Select | StatementKind::Open(BlockKind::Select) => self.query(tokens),
            // The entry for `UPDATE` also has the additions of `INSERT`, `MODIFY` and `DELETE` on the database.
            StatementKind::ChangeDatabase if !is_at(tokens, 1, "FROM") => self.by_rule(Rule::named("UPDATE"), tokens),
            StatementKind::Unknown => {
                let mentioned = self.mentions(tokens);
                self.flow.input.absorb(&mentioned);
            }
            _ if kind.is_executable() => self.by_rule(Rule::of_statement(tokens), tokens),
            _ => {}
        }
    }

    /// A statement with no rule, such as `ENDIF`, has no operands.
    fn by_rule(&mut self, rule: Option<&Rule>, tokens: &[Token]) {
        let Some(rule) = rule else { return };
        let clauses = &rule.clauses(tokens)[..];

        match rule.head() {
            "COMPUTE" => self.assignment(first_operands(clauses)),
            "MOVE" | "MOVE-CORRESPONDING" => {
                let value = self.input(first_operands(clauses));
                self.write_targets(clauses, &value);
            }
            "ASSIGN" => self.assign(clauses),
            "GET REFERENCE OF" => {
                let value = self.input(first_operands(clauses));
                self.write_targets(clauses, &reference_to(value));
            }
            "LOOP AT" | "LOOP AT GROUP" | "READ TABLE" => self.read_row(clauses),
            "APPEND" | "INSERT" | "COLLECT" => self.add_rows(clauses),
            "MODIFY" => self.modify_rows(clauses),
            "DELETE" | "SORT" => self.reorder_rows(clauses),
            "CALL METHOD" | "CALL BADI" => self.call_statement(Callee::Method, clauses),
            "CALL FUNCTION"
            | "CALL CUSTOMER-FUNCTION"
            | "CALL DATABASE PROCEDURE"
            | "RECEIVE RESULTS FROM FUNCTION" => {
                self.call_statement(Callee::Function, clauses);
            }
            "CREATE OBJECT" | "RAISE EXCEPTION" | "RAISE RESUMABLE EXCEPTION" | "RAISE SHORTDUMP" => {
                self.call_statement(Callee::Constructor, clauses);
            }
            "RAISE EVENT" => self.call_statement(Callee::Event, clauses),
            "PERFORM" => self.call_statement(Callee::Form, clauses),
            _ => {
                let value = self.inputs(clauses);
                self.write_targets(clauses, &value);
            }
        }
    }

    /// Reads an operand that counts among the statement's input.
    pub(super) fn input(&mut self, tokens: &[Token]) -> Operand {
        let operand = self.operand(tokens);
        self.flow.input.absorb(&operand);
        operand
    }

    /// What the clauses read together, which counts among the statement's input.
    pub(super) fn inputs<'c>(&mut self, clauses: impl IntoIterator<Item = &'c Clause<'c, 'c>>) -> Operand {
        let mut whole = Operand::default();
        for clause in clauses {
            whole.absorb(&self.input_of(clause));
        }
        self.flow.input.absorb(&whole);
        whole
    }

    /// `a = b`, or `a = b = c`, which writes `b` and then `a`.
    fn assignment(&mut self, mut tokens: &[Token]) {
        let mut targets = Vec::new();
        while let Some(sign) = assignment_sign(tokens) {
            let action = if matches!(tokens[sign].text, "=" | "?=") { Action::Set } else { Action::Update };
            targets.extend(self.target(&tokens[..sign]).0.map(|target| (target, action)));
            tokens = &tokens[sign + 1..];
        }

        let value = self.input(tokens);
        for ((target, action), value) in targets.into_iter().rev().zip(copies_of(&value)) {
            self.write(target, action, value);
        }
    }

    /// Writes the value to what the clauses name as their targets.
    pub(super) fn write_targets(&mut self, clauses: &[Clause], value: &Operand) {
        let mut copies = copies_of(value);
        for clause in clauses {
            let (action, is_body) = match clause.role {
                Role::Set | Role::Found | Role::Cluster | Role::Reference => (Action::Set, false),
                Role::Update => (Action::Update, false),
                Role::Merge => (Action::Merge, false),
                Role::Rows => (Action::Set, true),
                Role::Append => (Action::Update, true),
                Role::Point => (Action::Assign, false),
                _ => continue,
            };
            let is_of_query = clause.role == Role::Merge && clause.words.starts_with("INTO");
            let can_fail = matches!(clause.role, Role::Found | Role::Cluster) || is_of_query;

            for (target, value) in self.targets(clause).into_iter().zip(&mut copies) {
                let target = if is_body { target.then(&Step::Body) } else { target };
                self.write(target, action, value).can_fail = can_fail;
            }
        }
    }

    /// The variables in a list such as `a b`, `(@a, @b)` or `label = a label TO b`.
    fn targets(&mut self, clause: &Clause) -> Vec<Target> {
        let tokens = clause.operands;
        let mut targets = Vec::new();
        let mut at = 0;

        while let Some(token) = tokens.get(at) {
            let is_first_of_cluster = clause.role == Role::Cluster && at == 0;
            let names_no_target =
                token.kind == Kind::Word && (is_label(tokens, at) || is_at(tokens, end_of_run(tokens, at), "TO"));
            if is_first_of_cluster || names_no_target {
                at = end_of_run(tokens, at) + 1;
            } else if token.kind == Kind::Word || matches!(token.text, "@" | "!") {
                // `INTO NEW @lr` makes a data object for the result.
                at += usize::from(token.is("NEW") && is_at(tokens, at + 1, "@"));
                let (target, length) = self.target(&tokens[at..]);
                targets.extend(target);
                at += length;
            } else if token.text == "(" && is_at(tokens, at + 2, ")") && tokens[at + 1].kind == Kind::Word {
                // As in `RESULT (lt_bindings)`, where a table names the targets.
                self.input(&tokens[at + 1..at + 2]);
                at += 3;
            } else {
                at += 1;
            }
        }
        targets
    }

    fn assign(&mut self, clauses: &[Clause]) {
        let source = match clauses {
            [_, component, structure, ..] if component.words == "COMPONENT" && structure.words == "OF STRUCTURE" => {
                self.component_of(component.operands, structure.operands)
            }
            _ => self.input(first_operands(clauses)),
        };
        let additions = clauses.iter().skip_while(|clause| clause.role != Role::Point);
        self.inputs(additions);

        // A static ASSIGN leaves `sy-subrc` as it was.
        let is_static = clauses[0].operands.iter().all(|token| !matches!(token.text, "[" | "->" | "->*" | "=>" | "-"))
            && clauses[0].operands.first().is_some_and(|first| first.kind == Kind::Word);
        let unassigns = clauses.iter().any(|clause| clause.words == "ELSE UNASSIGN");

        let first_write = self.flow.writes.len();
        self.write_targets(clauses, &reference_to(source));
        for write in &mut self.flow.writes[first_write..] {
            write.can_fail = !is_static && !unassigns;
        }
    }

    /// The value of `COMPONENT name OF STRUCTURE structure`. Only a literal name gives a path.
    fn component_of(&mut self, name: &[Token], structure: &[Token]) -> Operand {
        let name = self.input(name);
        let mut whole = self.input(structure);

        whole.form = match (&name.form, whole.path()) {
            (Form::Literal(name), Some(path)) if name.parse::<u32>().is_err() => {
                Form::Copy(path.clone().then(&Step::Component(name.to_uppercase().into())))
            }
            _ => Form::Computed,
        };
        whole.absorb(&name);
        whole
    }

    fn query(&mut self, tokens: &[Token]) {
        let clauses = Rule::named("SELECT").map(|rule| rule.clauses(tokens)).unwrap_or_default();
        let value = self.inputs(&clauses);
        let first_write = self.flow.writes.len();
        self.write_targets(&clauses, &value);

        let has_one_row = gives_one_row(tokens);
        if has_one_row {
            for write in &mut self.flow.writes[first_write..] {
                write.can_fail = false;
            }
        }

        // With no target, the row goes to the work area that `TABLES` has declared under the table's name.
        let from = clauses.iter().find(|clause| clause.words == "FROM");
        if self.flow.writes.len() == first_write
            && !has_one_row
            && let Some([table]) = from.map(|from| from.operands)
            && table.kind == Kind::Word
        {
            let target = Target { path: Path::new(table.text.to_uppercase()), span: table.span(), part: None };
            self.write(target, Action::Set, value).can_fail = true;
        }
    }
}

impl Target {
    pub(super) fn then(self, step: &Step) -> Self {
        Self { path: self.path.then(step), ..self }
    }
}

/// The operands of the head, or of the word that stands in their place, as in `MOVE EXACT a TO b`.
fn first_operands<'t, 'a>(clauses: &[Clause<'t, 'a>]) -> &'t [Token<'a>] {
    let mut reading = clauses.iter().filter(|clause| clause.role == Role::Read);
    reading.find(|clause| !clause.operands.is_empty()).map_or(&[], |clause| clause.operands)
}

pub(super) fn reference_to(mut value: Operand) -> Operand {
    value.form = value.path().cloned().map_or(Form::Computed, Form::ReferenceTo);
    value
}

/// One copy of the value for each target of a statement.
pub(super) fn copies_of(value: &Operand) -> impl Iterator<Item = Operand> {
    let count = (MAX_COPIED_INPUTS / size_of(value)).max(1);
    std::iter::repeat_n(value, count).cloned().chain(std::iter::repeat_with(Operand::default))
}

fn size_of(value: &Operand) -> usize {
    let parts: usize = match &value.form {
        Form::Components(components) => components.iter().map(|(_, component)| size_of(component)).sum(),
        Form::Rows(rows) => rows.iter().map(size_of).sum(),
        _ => 0,
    };
    1 + value.reads.len() + value.calls.len() + parts
}
