//! One source of a recording: its statements, its loops, and what its names are.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::abap::declarations::Kind as Declared;
use crate::abap::flow::Flow;
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::statement::{Statement, statements};
use crate::abap::token::Tokens;
use crate::engine::{LOCALS, ME, ObjectKind, PARAMETERS, Shape, Source, Values};

const DECLARATIONS: [&str; 6] = ["DATA", "TYPES", "CONSTANTS", "FIELD-SYMBOLS", "STATICS", "METHOD"];

pub struct Code<'a> {
    pub source: &'a Source,
    /// Its first unit is this source.
    scope: Scope<'a>,
    statements: Vec<Statement<'a>>,
    flows: Vec<OnceCell<Flow>>,
    /// For each statement, the head of the innermost loop whose body or end it is.
    loops: Vec<Option<usize>>,
    /// By the first line. What stands outside any procedure has 0.
    procedures: RefCell<FxHashMap<u32, Rc<Procedure>>>,
}

pub struct Procedure {
    /// A byte inside it.
    offset: usize,
    /// `None` if no source at hand declares them.
    pub parameters: Option<Vec<Parameter>>,
    variables: RefCell<FxHashMap<String, Rc<Variable>>>,
}

pub struct Parameter {
    pub name: Rc<str>,
    /// Such as `IMPORTING`.
    pub section: &'static str,
    pub is_by_value: bool,
    pub is_optional: bool,
    pub is_preferred: bool,
}

#[derive(Clone, PartialEq)]
pub enum Storage {
    Local,
    Parameter,
    Attribute,
    /// With the class, or for `STATICS` the procedure.
    Static(String),
    Global,
    /// Neither a declaration nor SAP knows the word, so it may be no variable at all.
    Unknown,
}

pub struct Variable {
    pub storage: Storage,
    /// The first word of its declaration, such as `CONSTANTS`.
    pub keyword: String,
    pub has_start_value: bool,
    pub has_header_line: bool,
}

impl<'a> Code<'a> {
    /// `all` are the sources in which declarations are looked for.
    pub fn new(source: &'a Source, all: &[&'a Source]) -> Self {
        let statements = statements(&source.text);
        let flows = statements.iter().map(|_| OnceCell::new()).collect();
        let loops = innermost_loops(&statements);
        Self { source, scope: scope_of(source, all), statements, flows, loops, procedures: RefCell::default() }
    }

    /// The first statement that a run can stand at in this line.
    pub fn statement_at(&self, line: u32) -> Option<usize> {
        let first = self.statements.partition_point(|statement| statement.last_line < line);
        let mut here = (first..self.statements.len()).take_while(|index| self.statements[*index].first_line <= line);
        let starts_here = here.clone().find(|index| self.line(*index) == line && !self.is_declaration(*index));
        starts_here.or(here.next())
    }

    fn is_declaration(&self, statement: usize) -> bool {
        self.is(statement, &DECLARATIONS) && self.statements[statement].tokens.get(1).is_none_or(|t| t.text != "(")
    }

    /// The next statement, if it starts in the same line.
    pub fn next_in_line(&self, statement: usize) -> Option<usize> {
        let in_line =
            (statement + 1..self.statements.len()).take_while(|next| self.line(*next) == self.line(statement));
        in_line.into_iter().find(|next| !self.is_declaration(*next))
    }

    /// A stop names only a line, so in one with a branch it does not tell which statement is next.
    pub fn shares_line_with_branch(&self, statement: usize) -> bool {
        let first = self.statements.partition_point(|other| other.first_line < self.line(statement));
        let mut before = first..statement;
        before.any(|other| {
            self.is(
                other,
                &[
                    "IF", "ELSEIF", "ELSE", "WHEN", "CATCH", "LOOP", "DO", "WHILE", "CHECK", "RETURN", "EXIT",
                    "CONTINUE",
                ],
            )
        })
    }

    pub fn line(&self, statement: usize) -> u32 {
        self.statements[statement].first_line
    }

    pub fn position(&self, statement: usize) -> String {
        format!("{}:{}", self.source.uri.title(), self.line(statement))
    }

    pub fn covers(&self, statement: usize, line: u32) -> bool {
        (self.line(statement)..=self.statements[statement].last_line).contains(&line)
    }

    pub fn is(&self, statement: usize, keywords: &[&str]) -> bool {
        self.statements.get(statement).is_some_and(|known| keywords.iter().any(|word| known.tokens[0].is(word)))
    }

    /// In one line, without comments.
    pub fn text(&self, statement: usize) -> String {
        let tokens = &self.statements[statement].tokens;
        let mut text = String::new();
        for (index, token) in tokens.iter().enumerate() {
            text += if index > 0 && tokens[index - 1].end() != token.offset { " " } else { "" };
            text += token.text;
        }
        text + "."
    }

    pub fn flow(&self, statement: usize) -> &Flow {
        self.flows[statement].get_or_init(|| Flow::of(&self.statements[statement].tokens))
    }

    /// Whether a report may run code before START-OF-SELECTION. An include could hold some.
    pub fn has_early_events(&self) -> bool {
        self.statements.iter().any(|statement| match &statement.tokens[..] {
            [at, event, ..] if at.is("AT") => event.is("SELECTION-SCREEN"),
            [first, ..] => ["INITIALIZATION", "LOAD-OF-PROGRAM", "INCLUDE"].iter().any(|word| first.is(word)),
            [] => false,
        })
    }

    pub fn loop_around(&self, statement: usize) -> Option<usize> {
        self.loops[statement]
    }

    pub fn is_in_loop(&self, statement: usize, head: usize) -> bool {
        std::iter::successors(self.loops[statement], |inner| self.loops[*inner]).any(|around| around == head)
    }

    pub fn is_loop_head(&self, statement: usize) -> bool {
        self.loops.get(statement + 1) == Some(&Some(statement))
    }

    pub fn procedure(&self, statement: usize) -> Rc<Procedure> {
        let key = self.source.procedure_at(self.line(statement)).map_or(0, |procedure| procedure.first_line);
        let offset = self.statements[statement].tokens[0].offset;
        let read = || Procedure { offset, parameters: parameters(&self.scope, offset), variables: RefCell::default() };
        self.procedures.borrow_mut().entry(key).or_insert_with(|| read().into()).clone()
    }

    /// What a word is in a procedure. `values` tell where the declaration is not at hand.
    pub fn variable(&self, procedure: &Procedure, word: &str, values: Option<&Values>) -> Rc<Variable> {
        if let Some(known) = procedure.variables.borrow().get(word) {
            return known.clone();
        }
        let mut variable = match self.scope.variable(0, procedure.offset, word) {
            Some(id) => self.declared(id),
            None => {
                let storage = values.map_or(Storage::Unknown, |values| storage_in(values, word));
                Variable { storage, keyword: String::new(), has_start_value: false, has_header_line: false }
            }
        };
        let Some(values) = values.filter(|values| values.is_read()) else { return variable.into() };
        let shape = |id: &str| values.answer_to(id).map(|found| found.shape);
        variable.has_header_line =
            shape(&format!("{word}[]")).is_some() && shape(word).is_some_and(|shape| shape != Shape::Table);
        procedure.variables.borrow_mut().entry(word.into()).or_insert(variable.into()).clone()
    }

    /// `CLASS=>NAME`, if the class is declared in a source at hand.
    pub fn static_member(&self, class: &str, name: &str) -> Option<Variable> {
        let class = self.scope.global(class, &[Declared::Class, Declared::Interface])?;
        let Meaning::Declared(member) = self.scope.member(class, name, 8) else { return None };
        Some(self.declared(member))
    }

    fn declared(&self, id: Id) -> Variable {
        let declaration = self.scope.get(id);
        let unit = &self.scope.units[id.unit];
        let statement = unit.declarations.statement_at(declaration.offset).unwrap_or(0..0);
        let keyword =
            Tokens::new(&unit.text[statement]).next().map_or(String::new(), |first| first.text.to_uppercase());
        let owner = self.scope.owner(id).map(|owner| self.scope.get(owner));
        let storage = match (declaration.kind, owner) {
            (Declared::Parameter(_), _) => Storage::Parameter,
            (_, None) => Storage::Global,
            (_, Some(owner)) if ["CLASS-DATA", "STATICS", "CONSTANTS"].contains(&&*keyword) => {
                Storage::Static(owner.name.clone())
            }
            (_, Some(owner)) if matches!(owner.kind, Declared::Class | Declared::Interface) => Storage::Attribute,
            _ => Storage::Local,
        };
        let has_start_value = !declaration.typing.is_empty() && is_followed_by(&self.scope, id, &["VALUE"]);
        Variable { storage, keyword, has_start_value, has_header_line: false }
    }
}

/// The source, the others of its object, and then those whose declarations it can see.
fn scope_of<'a>(source: &'a Source, all: &[&'a Source]) -> Scope<'a> {
    let is_class = |other: &Source| matches!(other.uri.kind(), ObjectKind::Class | ObjectKind::Interface);
    let is_own = |other: &Source| other.uri.object_uri() == source.uri.object_uri();
    let mut visible: Vec<&Source> = all.to_vec();
    visible.retain(|other| {
        let is_global = is_class(other) && other.uri.include() == "main";
        other.uri != source.uri && (is_own(other) || is_global || !(is_class(source) || is_class(other)))
    });
    visible.sort_by_key(|other| (!is_own(other), other.uri.to_string()));
    visible.insert(0, source);
    Scope { units: visible.iter().map(|source| source.unit()).collect() }
}

/// Whether a source at hand has the signature of the procedure around this line.
pub fn has_signature(source: &Source, all: &[&Source], line: u32) -> bool {
    parameters(&scope_of(source, all), source.start_of(line) + source.line(line).len().saturating_sub(1)).is_some()
}

fn parameters(scope: &Scope, offset: usize) -> Option<Vec<Parameter>> {
    let Some(index) = scope.units[0].declarations.around(offset) else { return Some(Vec::new()) };
    let block = Id { unit: 0, index };
    let holder = if scope.get(block).kind == Declared::MethodCode { scope.signature(block)? } else { block };
    let unit = &scope.units[holder.unit];
    let head = &unit.text[unit.declarations.statement_at(scope.get(holder).offset)?];
    if Tokens::new(head).any(|token| token.is("REDEFINITION")) {
        return None;
    }
    let preferred = Tokens::new(head).skip_while(|token| !token.is("PREFERRED")).nth(2);
    let mut found = Vec::new();
    for id in scope.members(holder) {
        let declaration = scope.get(id);
        let Declared::Parameter(section) = declaration.kind else { continue };
        let before = unit.text[..declaration.offset].trim_end_matches('!');
        let start = before.floor_char_boundary(before.len().saturating_sub("VALUE(".len()));
        found.push(Parameter {
            name: declaration.name.as_str().into(),
            section,
            is_by_value: before[start..].eq_ignore_ascii_case("VALUE("),
            is_optional: is_followed_by(scope, id, &["OPTIONAL", "DEFAULT"]),
            is_preferred: preferred.is_some_and(|name| name.is(&declaration.name)),
        });
    }
    Some(found)
}

/// Whether one of these words follows the declaration's type.
fn is_followed_by(scope: &Scope, id: Id, words: &[&str]) -> bool {
    let rest = &scope.units[id.unit].text[scope.get(id).typing.end..];
    Tokens::new(rest).next().is_some_and(|next| words.iter().any(|word| next.is(word)))
}

fn storage_in(values: &Values, word: &str) -> Storage {
    let is_in = |scope| values.children_of(scope).any(|member| member.own_name() == word);
    if is_in(PARAMETERS) {
        Storage::Parameter
    } else if is_in(LOCALS) {
        Storage::Local
    } else if is_in(ME) {
        Storage::Attribute
    } else if values.answer_to(word).is_some() {
        Storage::Global
    } else {
        Storage::Unknown
    }
}

fn innermost_loops(statements: &[Statement]) -> Vec<Option<usize>> {
    let mut loops = vec![None; statements.len()];
    // Whether a SELECT is a loop shows only at its ENDSELECT.
    let mut heads: Vec<usize> = Vec::new();
    let is_select = |head: &usize| statements[*head].tokens[0].is("SELECT");
    for (index, Statement { tokens, .. }) in statements.iter().enumerate() {
        let reads_once = || tokens.iter().any(|token| token.is("SINGLE") || token.is("TABLE"));
        let head = match &*tokens[0].text.to_ascii_uppercase() {
            "LOOP" | "DO" | "WHILE" => {
                heads.push(index);
                continue;
            }
            "SELECT" if !reads_once() => {
                heads.push(index);
                continue;
            }
            "ENDSELECT" => heads.pop_if(|head| is_select(head)),
            "ENDLOOP" | "ENDDO" | "ENDWHILE" => {
                while heads.pop_if(|head| is_select(head)).is_some() {}
                heads.pop()
            }
            _ => continue,
        };
        let Some(head) = head else { continue };
        for inside in &mut loops[head + 1..=index] {
            inside.get_or_insert(head);
        }
    }
    loops
}
