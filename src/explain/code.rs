//! One source of a recording, and what its names are in the procedures that ran.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::abap::path::{ME, Path, Step};
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::source::declarations::{Additions, Kind as Declared, Section};
use crate::abap::source::{DeclarationKeyword, Statement, StatementKind};
use crate::adt::variables::Shape;
use crate::adt::{ObjectKind, SourceUri};
use crate::recording::{LOCALS, PARAMETERS, Source, Values};

/// How many superclasses are searched for a static attribute.
const MAX_SUPERCLASSES: usize = 8;

pub struct Code<'a> {
    pub source: &'a Source,
    /// This source, and then those whose declarations it can see. They are the units of the scope.
    visible: Vec<&'a Source>,
    scope: Scope<'a>,
    test_classes: OnceCell<Vec<String>>,
    /// By the first line. What stands outside any procedure has 0.
    procedures: RefCell<FxHashMap<u32, Rc<Procedure>>>,
}

/// What is known of the names in one procedure.
pub struct Procedure {
    /// A byte inside it.
    offset: usize,
    /// `None` if no source at hand declares them.
    pub parameters: Option<Vec<Parameter>>,
    variables: RefCell<FxHashMap<String, Rc<Variable>>>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Arc<str>,
    pub section: Section,
    pub additions: Additions,
    /// Such as `TYPE zcl_a=>ty_b`, which also holds outside the class.
    pub typing: String,
}

/// Where a variable lives, which tells whether two calls mean the same one by its name.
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
    /// `None` if it is declared inline, or in no source at hand.
    pub keyword: Option<DeclarationKeyword>,
    pub has_start_value: bool,
    pub has_header_line: bool,
    /// The source that declares it, and the index of the declaration there.
    pub declaration: Option<(SourceUri, usize)>,
}

impl Variable {
    pub fn is_constant(&self) -> bool {
        self.keyword == Some(DeclarationKeyword::Constants)
    }
}

impl<'a> Code<'a> {
    /// `all` are the sources in which declarations are looked for.
    pub fn new(source: &'a Source, all: &[&'a Source]) -> Self {
        let visible = visible_from(source, all);
        Self {
            source,
            scope: scope_of(&visible),
            visible,
            test_classes: OnceCell::new(),
            procedures: RefCell::default(),
        }
    }

    /// Whether the statement is part of a unit test, or of a test's helper.
    pub fn is_test(&self, statement: Statement) -> bool {
        let class = self.source.procedure_at(statement.first_line()).and_then(|procedure| procedure.class.as_ref());
        let test_classes =
            self.test_classes.get_or_init(|| self.source.test_classes().into_iter().map(|class| class.name).collect());
        self.source.uri.include() == "testclasses" || class.is_some_and(|class| test_classes.contains(class))
    }

    pub fn statement(&self, index: usize) -> Statement<'a> {
        self.source.statement(index)
    }

    /// A stop names only a line, so in one with a branch it does not tell which statement is next.
    pub fn shares_line_with_branch(&self, statement: Statement) -> bool {
        let line = statement.first_line();
        let mut earlier = self.source.statements_in(line..=line).take_while(|other| other.index < statement.index);
        earlier.any(|other| other.first_line() == line && other.kind().steers())
    }

    /// Such as `ZCL_A:12`.
    pub fn position(&self, statement: usize) -> String {
        format!("{}:{}", self.source.uri.title(), self.statement(statement).first_line())
    }

    pub fn procedure(&self, statement: Statement) -> Rc<Procedure> {
        let key = self.source.procedure_at(statement.first_line()).map_or(0, |procedure| procedure.first_line);
        let offset = statement.span().start;

        let mut procedures = self.procedures.borrow_mut();
        let procedure = procedures.entry(key).or_insert_with(|| {
            Rc::new(Procedure { offset, parameters: parameters(&self.scope, offset), variables: RefCell::default() })
        });
        procedure.clone()
    }

    fn signature_around(&self, statement: Statement) -> Option<Id> {
        self.scope.signature(Id { unit: 0, index: self.source.declarations.around(statement.span().start)? })
    }

    pub fn is_in_static_method(&self, statement: Statement) -> bool {
        self.signature_around(statement).is_some_and(|method| {
            let declaration = self.scope.units[method.unit].statement(self.scope.get(method).statement);
            declaration.tokens().first().is_some_and(|keyword| keyword.is("CLASS-METHODS"))
        })
    }

    /// Of the class that this statement is in.
    pub fn constructor_parameters(&self, statement: Statement) -> Vec<Parameter> {
        let class = self.scope.class_at(0, statement.span().start);
        match class.map(|class| self.scope.member(class, "CONSTRUCTOR", MAX_SUPERCLASSES)) {
            Some(Meaning::Declared(constructor)) => parameters_of(&self.scope, constructor),
            _ => Vec::new(),
        }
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
                Variable { storage, keyword: None, has_start_value: false, has_header_line: false, declaration: None }
            }
        };

        // Without values the answer is incomplete, so it is not kept.
        let Some(values) = values.filter(|values| values.is_read()) else { return variable.into() };
        variable.has_header_line = has_header_line(values, word);
        procedure.variables.borrow_mut().entry(word.into()).or_insert(variable.into()).clone()
    }

    /// `CLASS=>NAME`, if the class is declared in a source at hand.
    pub fn static_member(&self, class: &str, name: &str) -> Option<Variable> {
        let class = self.scope.global(class, &[Declared::Class, Declared::Interface])?;
        let Meaning::Declared(member) = self.scope.member(class, name, MAX_SUPERCLASSES) else { return None };
        Some(self.declared(member))
    }

    fn declared(&self, id: Id) -> Variable {
        let declaration = self.scope.get(id);
        let keyword = match self.scope.units[id.unit].statement(declaration.statement).kind() {
            StatementKind::Declaration(keyword) => Some(keyword),
            _ => None,
        };

        let is_static = matches!(keyword, Some(DeclarationKeyword::StaticData | DeclarationKeyword::Constants));
        let owner = self.scope.owner(id).map(|owner| self.scope.get(owner));
        let storage = match (declaration.kind, owner) {
            (Declared::Parameter(_), _) => Storage::Parameter,
            (_, None) => Storage::Global,
            (_, Some(owner)) if is_static => Storage::Static(owner.name.clone()),
            (_, Some(owner)) if matches!(owner.kind, Declared::Class | Declared::Interface) => Storage::Attribute,
            _ => Storage::Local,
        };
        let has_start_value = declaration.additions.has_start_value;
        let declaration = Some((self.visible[id.unit].uri.clone(), id.index));
        Variable { storage, keyword, has_start_value, has_header_line: false, declaration }
    }
}

/// The source, the others of its object, and then those whose declarations it can see.
fn visible_from<'a>(source: &'a Source, all: &[&'a Source]) -> Vec<&'a Source> {
    let mut visible: Vec<&Source> = all.to_vec();
    visible.retain(|other| other.uri != source.uri && can_see(source, other));
    visible.sort_by_key(|other| (!is_same_object(source, other), other.uri.to_string()));
    visible.insert(0, source);
    visible
}

fn scope_of<'a>(visible: &[&'a Source]) -> Scope<'a> {
    Scope { units: visible.iter().map(|source| source.model()).collect() }
}

fn is_same_object(a: &Source, b: &Source) -> bool {
    a.uri.object_uri() == b.uri.object_uri()
}

/// All code sees the global classes. Programs and includes may be parts of one program, and so see each other.
fn can_see(source: &Source, other: &Source) -> bool {
    let is_global_class = is_of_class(other) && other.uri.include() == "main";
    is_same_object(source, other) || is_global_class || !(is_of_class(source) || is_of_class(other))
}

fn is_of_class(source: &Source) -> bool {
    matches!(source.uri.kind(), ObjectKind::Class | ObjectKind::Interface)
}

/// Whether a source at hand has the signature of the procedure around this line.
pub fn has_signature(source: &Source, all: &[&Source], line: u32) -> bool {
    let end_of_line = source.start_of(line) + source.line(line).len().saturating_sub(1);
    parameters(&scope_of(&visible_from(source, all)), end_of_line).is_some()
}

/// Those of the procedure around a byte of the scope's first unit. `None` if no unit declares them.
fn parameters(scope: &Scope, offset: usize) -> Option<Vec<Parameter>> {
    let Some(index) = scope.units[0].declarations.around(offset) else { return Some(Vec::new()) };
    let procedure = Id { unit: 0, index };
    let signature =
        if scope.get(procedure).kind == Declared::MethodCode { scope.signature(procedure)? } else { procedure };
    (!scope.get(signature).additions.is_redefinition).then(|| parameters_of(scope, signature))
}

fn parameters_of(scope: &Scope, signature: Id) -> Vec<Parameter> {
    let mut found = Vec::new();
    for (id, member) in scope.members(signature).map(|id| (id, scope.get(id))) {
        if let Declared::Parameter(section) = member.kind {
            let (name, additions) = (member.name.as_str().into(), member.additions);
            found.push(Parameter { name, section, additions, typing: typing_from_outside(scope, id) });
        }
    }
    found
}

fn typing_from_outside(scope: &Scope, parameter: Id) -> String {
    let typing = &scope.units[parameter.unit].text[scope.get(parameter).typing.clone()];
    let Some((keywords, name)) = typing.rsplit_once(char::is_whitespace) else { return typing.into() };

    let class = scope.owner(parameter).and_then(|method| scope.owner(method));
    let first_part = name.split('-').next().unwrap_or_default().to_uppercase();
    match class.filter(|class| matches!(scope.member(*class, &first_part, MAX_SUPERCLASSES), Meaning::Declared(_))) {
        Some(class) => format!("{keywords} {}=>{name}", scope.get(class).name.to_lowercase()),
        None => typing.into(),
    }
}

/// SAP lists such a table twice: its header line under its name, and its body with `[]`.
fn has_header_line(values: &Values, word: &str) -> bool {
    let has_body = values.answer_to(&Path::new(word).then(&Step::Body)).is_some();
    has_body && values.answer_to(word).is_some_and(|header| header.shape != Shape::Table)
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
