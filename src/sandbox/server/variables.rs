//! Reads and writes the variables of a stopped run.

use super::http::{Answer, Request, Response, debugger_failure};
use super::xml::{Element, element, named};
use crate::sandbox::runtime::{Env, Kind, Machine, Place, Scope, Type, Typed, Value, Variable};
use crate::sandbox::syntax::{Cursor, Role};

const CUT_AFTER_CHARACTERS: usize = 255;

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
}

fn is_parameter(role: Role) -> bool {
    matches!(role, Role::Importing | Role::Exporting | Role::Changing | Role::Returning)
}

impl Inspector<'_> {
    pub fn find(&self, id: &str) -> Option<Variable> {
        let id = id.trim_end_matches("[]");
        if let Some((label, rest)) = id.strip_prefix("{O:").and_then(|rest| rest.split_once('}')) {
            let number: usize = label.split('*').next()?.parse().ok()?;
            let object = self.machine.objects.borrow().get(number.checked_sub(1)?)?.upgrade()?;
            let env = Env::of_class(&object.class.clone(), Some(object));
            return Inspector { env: &env, ..*self }.find(&format!("ME{}", rest.replacen('-', "->", 1)));
        }
        let place = || self.machine.place(self.env, &Cursor::parse(id).filter(|path| path.is_path())?).ok();
        self.env.variable(&id.to_uppercase()).or_else(|| Some(Variable::new(place()?, Role::Data)))
    }

    pub fn variables(&self, request: &Request) -> Answer {
        let document = request.document()?;
        let ids = named(document.root(), "ID").filter_map(|node| node.text());
        Ok(Response::data("debugger.Variables", ids.filter_map(|id| Some(row(id, id, &self.find(id)?))).collect()))
    }

    pub fn children(&self, request: &Request) -> Answer {
        let document = request.document()?;
        let (mut rows, mut links) = (element("VARIABLES"), element("HIERARCHIES"));
        for parent in named(document.root(), "PARENT_ID").filter_map(|node| node.text()) {
            for Child { id, name, variable } in self.children_of(parent).unwrap_or_default() {
                let link = element("STPDA_ADT_VARIABLE_HIERARCHY").field("PARENT_ID", parent).field("CHILD_ID", &id);
                links = links.child(link.field("CHILD_NAME", if variable.is_none() { &name } else { "" }));
                rows = rows.children(variable.map(|variable| row(&id, &name, &variable)));
            }
        }
        Ok(Response::data("debugger.ChildVariables", vec![rows, links]))
    }

    fn children_of(&self, parent: &str) -> Option<Vec<Child>> {
        let members = |scope: &Scope, prefix: &str, wanted: &dyn Fn(Role) -> bool| -> Vec<Child> {
            let variables = scope.variables.borrow();
            let found = variables.iter().filter(|(_, variable)| wanted(variable.role));
            found
                .map(|(name, variable)| Child {
                    id: format!("{prefix}{name}"),
                    name: name.clone(),
                    variable: Some(variable.clone()),
                })
                .collect()
        };
        let link = |id: &str, name: &str| Child { id: id.into(), name: name.into(), variable: None };
        let place = match parent {
            "@ROOT" => {
                let me = self.env.variable("ME").map(|me| Child { variable: Some(me), ..link("ME", "ME") });
                let scopes = [("@GLOBALS", "Globals"), ("@PARAMETERS", "Parameters"), ("@LOCALS", "Locals")];
                let filled =
                    scopes.into_iter().filter(|(id, _)| self.children_of(id).is_some_and(|found| !found.is_empty()));
                return Some(me.into_iter().chain(filled.map(|(id, name)| link(id, name))).collect());
            }
            "@GLOBALS" => return Some(members(&self.env.pool.globals, "", &|_| true)),
            "@PARAMETERS" => return Some(members(&self.env.locals, "", &is_parameter)),
            "@LOCALS" => return Some(members(&self.env.locals, "", &|role| !is_parameter(role))),
            _ => self.find(parent)?.place?,
        };
        Some(match (place.get().ok()?.value, &place.ty.kind) {
            (Value::Object(object), _) => {
                let prefix = format!("{}-", object.label());
                let statics = object
                    .class
                    .lineage()
                    .flat_map(|class| members(&class.members, &prefix, &|role| role != Role::Data));
                members(&object.attributes, &prefix, &|_| true).into_iter().chain(statics).collect()
            }
            (Value::Reference(target), _) => {
                vec![Child::part(format!("{parent}->*"), "dereferenced", (*target).clone())]
            }
            (Value::Null, _) => vec![link("", "")],
            (_, Kind::Structure(fields)) => {
                let prefix =
                    parent.strip_suffix("->*").map_or(format!("{parent}-"), |reference| format!("{reference}->"));
                fields
                    .iter()
                    .filter_map(|(name, _)| Some(Child::part(format!("{prefix}{name}"), name, place.field(name).ok()?)))
                    .collect()
            }
            _ => Vec::new(),
        })
    }

    pub fn table_page(&self, request: &Request, is_old: bool) -> Answer {
        let document = request.document()?;
        let refused = || debugger_failure(500, "getVariableData", &[]);
        let wanted = named(document.root(), "table").next().ok_or_else(refused)?;
        let name = wanted.attribute("name").unwrap_or_default();
        let table = self.find(name).and_then(|variable| variable.place).ok_or_else(refused)?;
        let total = table.row_count().map_err(|_| refused())?;
        let number = |name| wanted.attribute(name).and_then(|text| text.parse::<usize>().ok()).ok_or_else(refused);
        let last = number("offset")?.saturating_add(number("length")?).saturating_sub(1);
        if is_old && last > total {
            return Err(refused());
        }
        let paths: Vec<_> = named(wanted, "field").filter_map(|field| field.attribute("path")).collect();
        let lines =
            (number("offset")?..=last.min(total)).filter_map(|index| {
                let row = table.row(index).ok()??.get().ok()?;
                let cells: Vec<(&str, Typed)> = match &row.ty.kind {
                    Kind::Structure(fields) => fields.iter().map(|(name, _)| name.as_str()).zip(row.parts()).collect(),
                    _ => vec![("TABLE_LINE", row.clone())],
                };
                let cells = cells.iter().filter(|(path, _)| paths.is_empty() || paths.contains(path));
                Some(element("tableLine").with("index", index).children(
                    cells.map(|(path, cell)| element("field").with("path", path).field("value", shown(cell))),
                ))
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
        let place = self
            .find(request.required("variableName")?)
            .filter(|variable| !is_read_only(variable))
            .and_then(|variable| variable.place);
        place
            .and_then(|place| place.assign(Typed::string(&request.body)).ok())
            .ok_or_else(|| debugger_failure(500, "setVariableValue", &[]))?;
        self.whole_value(request)
    }
}

fn is_read_only(variable: &Variable) -> bool {
    matches!(variable.role, Role::Constant | Role::Importing)
}

fn row(id: &str, name: &str, variable: &Variable) -> Element {
    let value = variable.place.as_ref().and_then(|place| place.get().ok());
    let ty = value.as_ref().map_or(&variable.declared, |value| &value.ty);
    let text = value.as_ref().map(shown).unwrap_or_default();
    let (meta, technical) = if value.is_some() { describe(ty) } else { ("unknown", String::new()) };
    let is_initial_reference = value.as_ref().is_some_and(|value| value.value == Value::Null);
    let technical = if is_initial_reference && meta == "dataref" { "Fref".into() } else { technical };
    let type_name =
        |ty: &Type| if ty.name.is_empty() { "\\TYPE=%_T00001S00000001O0000000001".into() } else { ty.name.clone() };
    let actual_type = if is_initial_reference && meta == "objectref" { "{O:initial}".into() } else { type_name(ty) };
    let flag = |set: bool| if set { "X" } else { "" };
    let parameter = [
        (Role::Importing, "importing"),
        (Role::Exporting, "exporting"),
        (Role::Changing, "changing"),
        (Role::Returning, "returning"),
    ];
    let parameter = parameter.into_iter().find(|(role, _)| *role == variable.role).map(|(_, word)| word);
    let hex: String =
        value.iter().flat_map(bytes).take(2 * CUT_AFTER_CHARACTERS).map(|byte| format!("{byte:02X}")).collect();
    element("STPDA_ADT_VARIABLE")
        .field("ID", id)
        .field("NAME", name)
        .field("DECLARED_TYPE_NAME", type_name(&variable.declared))
        .field("ACTUAL_TYPE_NAME", actual_type)
        .field("KIND", if parameter.is_some() { "parameter" } else { "variable" })
        .field("INSTANTIATION_KIND", "unknown")
        .field("ACCESS_KIND", variable.visibility)
        .field("META_TYPE", meta)
        .field("PARAMETER_KIND", parameter.unwrap_or("unknown"))
        .field("VALUE", text.chars().take(CUT_AFTER_CHARACTERS).collect::<String>())
        .field("HEX_VALUE", hex)
        .field("READ_ONLY", flag(is_read_only(variable)))
        .field("TECHNICAL_TYPE", technical)
        .field("LENGTH", if ty.kind == Kind::String { text.chars().count() } else { length(ty) })
        .field("TABLE_BODY", "")
        .field("TABLE_LINES", value.filter(|_| meta == "table").map_or(0, |table| table.value.parts().len()))
        .field("IS_VALUE_INCOMPLETE", flag(text.chars().count() > CUT_AFTER_CHARACTERS))
        .fixed_fields("IS_EXCEPTION INHERITANCE_LEVEL=-1 INHERITANCE_CLASS")
}

/// `META_TYPE` and `TECHNICAL_TYPE`.
fn describe(ty: &Type) -> (&'static str, String) {
    match &ty.kind {
        Kind::Integer => ("simple", "I".into()),
        Kind::Packed { .. } => ("simple", "P".into()),
        Kind::Characters(_) | Kind::Any => ("simple", "C".into()),
        Kind::Digits(_) => ("simple", "N".into()),
        Kind::Date => ("simple", "D".into()),
        Kind::String => ("string", "CString".into()),
        Kind::Structure(fields) if fields.iter().all(|(_, field)| describe(field).0 == "simple") => {
            ("structure", "Structure: flat, not charlike".into())
        }
        Kind::Structure(_) => ("structure", "Structure: deep".into()),
        Kind::Table(_) => ("table", "Standard Table".into()),
        Kind::ObjectRef { class, .. } => ("objectref", format!("Ref to {class}")),
        Kind::DataRef(target) => ("dataref", format!("REF TO \\TYPE={}", target.name)),
    }
}

fn length(ty: &Type) -> usize {
    match &ty.kind {
        Kind::Integer => 4,
        Kind::Packed { length, .. } | Kind::Characters(length) | Kind::Digits(length) => *length,
        Kind::Date => 8,
        Kind::Structure(fields) => fields.iter().map(|(_, field)| length(field)).sum(),
        _ => 0,
    }
}

pub fn shown(typed: &Typed) -> String {
    match (&typed.ty.kind, &typed.value) {
        (Kind::Table(row), Value::Parts(rows)) => {
            let columns = if let Kind::Structure(fields) = &row.kind { fields.len() } else { 1 };
            format!(
                "[{}x{columns}({})]{}Standard Table",
                rows.len(),
                length(row),
                if rows.is_empty() { "Initial " } else { "" }
            )
        }
        (Kind::Structure(_), _) => describe(&typed.ty).1,
        (Kind::ObjectRef { .. }, Value::Null) => "{O:INITIAL}".into(),
        (_, Value::Null) => "{A:INITIAL}".into(),
        (_, Value::Reference(target)) => match target.get() {
            Ok(target) if !matches!(target.value, Value::Reference(_)) => shown(&target),
            _ => "->".into(),
        },
        _ => typed.padded(),
    }
}

fn bytes(typed: &Typed) -> Vec<u8> {
    match (&typed.ty.kind, &typed.value) {
        (Kind::Packed { length, .. }, Value::Number(number)) => {
            let digits = format!("{:01$}", number.mantissa().abs(), 2 * length - 1);
            let nibbles: Vec<u8> = digits
                .bytes()
                .map(|digit| digit - b'0')
                .chain([if number.is_sign_negative() { 13 } else { 12 }])
                .collect();
            nibbles.chunks(2).map(|pair| pair.iter().fold(0, |byte, nibble| byte << 4 | nibble)).collect()
        }
        (_, Value::Number(number)) => (number.mantissa() as i32).to_le_bytes().into(),
        (_, Value::Text(_)) => typed.padded().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        (Kind::Structure(_), _) => typed.parts().flat_map(|part| bytes(&part)).collect(),
        _ => Vec::new(),
    }
}
