//! Reads and writes the variables of a stopped run.

use super::http::{Answer, Request, Response, debugger_failure};
use super::values::{is_read_only, parameter_kind, shown, variable_row};
use super::xml::{element, named};
use crate::sandbox::runtime::{Env, KeyField, Kind, Machine, Object, Place, Scope, Type, Typed, Value, Variable};
use crate::sandbox::syntax::{Cursor, Role};

pub struct Inspector<'a> {
    pub machine: &'a Machine,
    pub env: &'a Env,
}

/// A row of an answer. Scopes have no variable.
struct Child {
    id: String,
    name: String,
    variable: Option<Variable>,
}

impl Child {
    fn part(id: String, name: &str, place: Place) -> Self {
        Self { id, name: name.into(), variable: Some(Variable::new(place, Role::Data)) }
    }

    fn link(id: &str, name: &str) -> Self {
        Self { id: id.into(), name: name.into(), variable: None }
    }
}

fn is_parameter(role: Role) -> bool {
    parameter_kind(role).is_some()
}

/// The variables of a scope whose role is wanted. Their ids start with `prefix`.
fn members(scope: &Scope, prefix: &str, is_wanted: impl Fn(Role) -> bool) -> Vec<Child> {
    let mut children = Vec::new();
    for (name, variable) in scope.variables.borrow().iter() {
        if is_wanted(variable.role) {
            children.push(Child {
                id: format!("{prefix}{name}"),
                name: name.to_string(),
                variable: Some(variable.clone()),
            });
        }
    }
    children
}

/// The instance attributes, from the object's own class upwards, and then the static ones.
fn attributes(object: &Object) -> Vec<Child> {
    let prefix = format!("{}-", object.label());
    let mut children = Vec::new();
    for scope in object.attributes.iter().rev() {
        children.extend(members(scope, &prefix, |_| true));
    }
    for class in object.class.lineage() {
        children.extend(members(&class.members, &prefix, |role| role != Role::Data));
    }
    children
}

/// The columns that a request for a table's page names, or else all that the row has.
fn column_paths<'a>(wanted: roxmltree::Node<'a, '_>, row_type: &'a Type) -> Vec<&'a str> {
    let mut paths: Vec<&str> = named(wanted, "field").filter_map(|field| field.attribute("path")).collect();
    if paths.is_empty() {
        paths = row_type.fields().iter().map(|(name, _)| &**name).collect();
    }
    if paths.is_empty() {
        paths.push("TABLE_LINE");
    }
    paths
}

impl Inspector<'_> {
    /// An id is a path, which may start at an object, as in `{O:7*\CLASS=X}-NAME`.
    pub fn find(&self, id: &str) -> Option<Variable> {
        if let Some((label, rest)) = id.strip_prefix("{O:").and_then(|rest| rest.split_once('}')) {
            let number: usize = label.split('*').next()?.parse().ok()?;
            let object = self.machine.objects.borrow().get(number.checked_sub(1)?)?.upgrade()?;
            let env = Env::of_class(&object.class.clone(), Some(object));
            return Inspector { env: &env, ..*self }.find(&format!("ME{}", rest.replacen('-', "->", 1)));
        }

        let place = || self.machine.place(self.env, &Cursor::parse(id).filter(|path| path.is_path())?).ok();
        self.env.variable(&id.to_uppercase()).or_else(|| Some(Variable::new(place()?, Role::Data)))
    }

    /// Whether the variable that the id starts with is a constant or an importing parameter.
    fn is_protected(&self, id: &str) -> bool {
        let is_through_reference = id.contains("->") || id.starts_with('{');
        let root = if is_through_reference { id } else { id.split(['-', '[', '+', '(']).next().unwrap_or(id) };
        self.find(root).is_some_and(|variable| is_read_only(&variable))
    }

    pub fn variables(&self, request: &Request) -> Answer {
        let document = request.document()?;
        let ids = named(document.root(), "ID").filter_map(|node| node.text());
        Ok(Response::data(
            "debugger.Variables",
            ids.filter_map(|id| Some(variable_row(id, id, &self.find(id)?))).collect(),
        ))
    }

    pub fn children(&self, request: &Request) -> Answer {
        let document = request.document()?;
        let (mut rows, mut links) = (element("VARIABLES"), element("HIERARCHIES"));
        for parent in named(document.root(), "PARENT_ID").filter_map(|node| node.text()) {
            for Child { id, name, variable } in self.children_of(parent).unwrap_or_default() {
                let link = element("STPDA_ADT_VARIABLE_HIERARCHY").field("PARENT_ID", parent).field("CHILD_ID", &id);
                links = links.child(link.field("CHILD_NAME", if variable.is_none() { &name } else { "" }));
                rows = rows.children(variable.map(|variable| variable_row(&id, &name, &variable)));
            }
        }
        Ok(Response::data("debugger.ChildVariables", vec![rows, links]))
    }

    fn children_of(&self, parent: &str) -> Option<Vec<Child>> {
        match parent {
            "@ROOT" => Some(self.roots()),
            "@GLOBALS" => Some(members(&self.env.pool.globals, "", |_| true)),
            "@PARAMETERS" => Some(members(&self.env.locals, "", is_parameter)),
            "@LOCALS" => Some(members(&self.env.locals, "", |role| !is_parameter(role))),
            _ => self.parts_of(parent),
        }
    }

    /// `ME`, and the scopes that hold a variable.
    fn roots(&self) -> Vec<Child> {
        let mut roots = Vec::new();
        if let Some(me) = self.env.variable("ME") {
            roots.push(Child { variable: Some(me), ..Child::link("ME", "ME") });
        }

        for (id, name) in [("@GLOBALS", "Globals"), ("@PARAMETERS", "Parameters"), ("@LOCALS", "Locals")] {
            if self.children_of(id).is_some_and(|found| !found.is_empty()) {
                roots.push(Child::link(id, name));
            }
        }
        roots
    }

    /// An object's attributes, a reference's target, or a structure's components.
    fn parts_of(&self, parent: &str) -> Option<Vec<Child>> {
        let place = self.find(parent)?.place?;
        Some(match (place.get().ok()?.value, &place.ty.kind) {
            (Value::Object(object), _) => attributes(&object),
            (Value::Reference(target), _) => {
                vec![Child::part(format!("{parent}->*"), "dereferenced", (*target).clone())]
            }
            (Value::Null, _) => vec![Child::link("", "")],
            (_, Kind::Structure(fields)) => {
                let prefix =
                    parent.strip_suffix("->*").map_or(format!("{parent}-"), |reference| format!("{reference}->"));
                let mut children = Vec::new();
                for (name, _) in fields {
                    if let Ok(field) = place.clone().field(name) {
                        children.push(Child::part(format!("{prefix}{name}"), name, field));
                    }
                }
                children
            }
            _ => Vec::new(),
        })
    }

    pub fn table_page(&self, request: &Request, is_old: bool) -> Answer {
        let document = request.document()?;
        let refused = || debugger_failure(500, "getVariableData", &[]);
        let wanted = named(document.root(), "table").next().ok_or_else(refused)?;
        let name = wanted.attribute("name").unwrap_or_default();
        let table = self
            .find(&format!("{}[]", name.trim_end_matches("[]")))
            .and_then(|variable| variable.place)
            .ok_or_else(refused)?;

        let total = table.row_count().map_err(|_| refused())?;
        let number = |name| wanted.attribute(name).and_then(|text| text.parse::<usize>().ok()).ok_or_else(refused);
        let last = number("offset")?.saturating_add(number("length")?).saturating_sub(1);
        if is_old && last > total {
            return Err(refused());
        }

        let row_type = table.ty.row().map_err(|_| refused())?;
        let paths = column_paths(wanted, &row_type);
        // A path that the row does not have is left out, as an unknown id is.
        let columns: Vec<_> =
            paths.iter().filter_map(|path| Some((path, KeyField::named(&row_type, path).ok()?))).collect();

        let rows = table.value().map_err(|_| refused())?;
        let lines = (number("offset")?.max(1)..=last.min(total)).map(|index| {
            let cells = columns.iter().map(|(path, column)| {
                let cell = Typed { ty: column.ty.clone(), value: column.of(&rows.rows()[index - 1].value).clone() };
                element("field").with("path", path).field("value", shown(&cell))
            });
            element("tableLine").with("index", index).children(cells)
        });

        let page = element("table").with("name", name).with_some("totalLines", (!is_old).then_some(total));
        Ok(Response::xml(element("dbg:data").child(page.children(lines))))
    }

    pub fn whole_value(&self, request: &Request) -> Answer {
        let value = self.find(request.required("variableName")?).and_then(|variable| variable.place?.get().ok());
        value
            .map(|value| Response::text(shown(&value)))
            .ok_or_else(|| debugger_failure(500, request.optional("method"), &[]))
    }

    /// What does not fit is converted as in an assignment.
    pub fn write(&self, request: &Request) -> Answer {
        let (id, refused) = (request.required("variableName")?, || debugger_failure(500, "setVariableValue", &[]));
        let place = self.find(id).and_then(|variable| variable.place).ok_or_else(refused)?;
        if self.is_protected(id) {
            return Err(refused());
        }

        let value = match &place.ty.kind {
            Kind::Enum(enumeration) => {
                let member =
                    enumeration.members.iter().find(|(name, _)| name.eq_ignore_ascii_case(request.body.trim()));
                Typed { ty: place.ty.clone(), value: member.ok_or_else(refused)?.1.clone() }
            }
            _ => Typed::string(&request.body),
        };

        place.assign(value).map_err(|_| refused())?;
        self.whole_value(request)
    }
}
