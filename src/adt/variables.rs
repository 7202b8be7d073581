//! Reading and writing the variables of a stopped run. SAP drops the ids that it does not know, without a word.

use serde::{Deserialize, Serialize};

use super::call::{ASX, Call, Query, Request, XML};
use super::xml::{self, DEBUGGER_NAMESPACE, List};
use crate::abap::types::Type;
use crate::abap::value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Elementary,
    Structure,
    Table,
    Object,
    Reference,
    /// A field symbol that is not assigned, for one.
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub id: String,
    pub name: String,
    /// Empty for an anonymous type.
    pub type_name: String,
    pub technical_type: Type,
    pub length: u64,
    pub shape: Shape,
    /// With the sign in front and no padding.
    pub value: String,
    pub hex: String,
    pub rows: u64,
    pub is_read_only: bool,
    pub is_cut: bool,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
struct Row {
    id: String,
    name: String,
    declared_type_name: String,
    actual_type_name: String,
    technical_type: String,
    length: String,
    meta_type: String,
    value: String,
    hex_value: String,
    table_lines: String,
    read_only: String,
    is_value_incomplete: String,
}

impl From<Row> for Variable {
    fn from(row: Row) -> Self {
        let shape = match row.meta_type.as_str() {
            "simple" | "string" => Shape::Elementary,
            "structure" | "boxedcomp" | "anonymcomp" => Shape::Structure,
            "table" => Shape::Table,
            "objectref" | "object" | "class" => Shape::Object,
            "dataref" | "boxref" => Shape::Reference,
            _ => Shape::Unknown,
        };
        // An initial reference has no actual type, and SAP writes `{O:initial}` there.
        let type_name =
            if row.actual_type_name.starts_with('{') { &row.declared_type_name } else { &row.actual_type_name };
        // An attribute's type reads `Type TY_X in ZCL_Y`, in the logon language.
        let type_name = match type_name.split(' ').collect::<Vec<_>>()[..] {
            [_, name, _, _] => name,
            _ if type_name.contains("%_T") => "",
            _ => type_name,
        };
        let technical_type = Type::named(&row.technical_type);
        Self {
            type_name: type_name.into(),
            value: value::readable(&technical_type, &row.value),
            length: row.length.trim().parse().unwrap_or_default(),
            rows: row.table_lines.trim().parse().unwrap_or_default(),
            is_read_only: row.read_only == "X",
            is_cut: row.is_value_incomplete == "X",
            id: row.id,
            name: row.name,
            technical_type,
            hex: row.hex_value,
            shape,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
pub struct Link {
    pub parent_id: String,
    #[serde(skip_serializing)]
    pub child_id: String,
    /// Only scopes have one, and it is translated.
    #[serde(skip_serializing)]
    pub child_name: String,
}

#[derive(Debug, Default)]
pub struct Children {
    pub variables: Vec<Variable>,
    pub links: Vec<Link>,
}

fn request(method: &str, data_name: &str, body: String) -> Request {
    let media_type = format!("{ASX};charset=UTF-8;dataname=com.sap.adt.debugger.{data_name}");
    Request::debugger(method).accept(&media_type).body(&media_type, body)
}

pub fn by_id(ids: &[String]) -> Query<Vec<Variable>> {
    #[derive(Serialize)]
    struct Id<'a> {
        #[serde(rename = "ID")]
        id: &'a str,
    }
    #[derive(Serialize)]
    struct Ids<'a> {
        #[serde(rename = "STPDA_ADT_VARIABLE")]
        ids: Vec<Id<'a>>,
    }
    let body = xml::write_data(Ids { ids: ids.iter().map(|id| Id { id }).collect() });
    let call = request("getVariables", "Variables", body).reading(|response| {
        Ok(response.data::<List<Row>>()?.items.into_iter().map(Variable::from).collect::<Vec<_>>())
    });
    call.explained(|variables| format!("{} by name", variables.len())).read_only()
}

pub fn children(parents: &[String]) -> Query<Children> {
    #[derive(Serialize)]
    struct Parents {
        #[serde(rename = "STPDA_ADT_VARIABLE_HIERARCHY")]
        links: Vec<Link>,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "UPPERCASE")]
    struct Question {
        hierarchies: Parents,
    }
    #[derive(Deserialize, Default)]
    #[serde(default, rename_all = "UPPERCASE")]
    struct Answer {
        variables: List<Row>,
        hierarchies: List<Link>,
    }
    let links = parents.iter().map(|parent| Link { parent_id: parent.clone(), ..Link::default() }).collect();
    let body = xml::write_data(Question { hierarchies: Parents { links } });
    let call = request("getChildVariables", "ChildVariables", body).reading(|response| {
        let Answer { variables, hierarchies } = response.data()?;
        // An initial reference has one link, to nothing.
        let links = hierarchies.items.into_iter().filter(|link| !link.child_id.is_empty()).collect();
        Ok(Children { variables: variables.items.into_iter().map(Variable::from).collect(), links })
    });
    call.explained(|children| {
        Some(children.variables.len())
            .filter(|count| *count > 0)
            .map(|count| format!("{count} variables"))
            .unwrap_or_default()
    })
    .read_only()
}

/// The value as SAP formats it, without the cut that `Variable::is_cut` reports.
pub fn whole_value(id: &str) -> Query<String> {
    let request = Request::debugger("getVariableValue").query("variableName", id).accept("text/plain");
    request
        .reading(|response| Ok(response.text()?.to_owned()))
        .explained(|text| format!("{} characters", text.chars().count()))
        .read_only()
}

/// SAP converts what does not fit, so read the variable back. Gives SAP's echo.
pub fn write(id: &str, value: &str) -> Call<String> {
    let request = Request::debugger("setVariableValue").query("variableName", id).accept("*/*");
    let request = request.body("text/plain; charset=utf-8", value.into()).once();
    request.reading(|response| Ok(response.text()?.to_owned())).explained(|_| "value written".into())
}

#[derive(Debug, Deserialize)]
pub struct TableLine {
    #[serde(rename = "@index")]
    pub index: u64,
    #[serde(rename = "field", default)]
    pub cells: Vec<Cell>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cell {
    #[serde(rename = "@path")]
    pub path: String,
    /// As SAP formats it.
    #[serde(default, skip_serializing)]
    pub value: String,
}

/// `first` counts from 1. Old releases fail on a page that passes the end.
pub fn table_lines(table: &str, first: u64, count: u64, columns: &[&str]) -> Query<Vec<TableLine>> {
    #[derive(Serialize)]
    struct Page<'a> {
        #[serde(rename = "@name")]
        name: &'a str,
        #[serde(rename = "@offset")]
        offset: u64,
        #[serde(rename = "@length")]
        length: u64,
        field: Vec<Cell>,
    }
    #[derive(Serialize)]
    struct Question<'a> {
        #[serde(rename = "@xmlns:dbg")]
        namespace: &'a str,
        table: Page<'a>,
    }
    #[derive(Deserialize)]
    struct Lines {
        #[serde(rename = "tableLine", default)]
        lines: Vec<TableLine>,
    }
    #[derive(Deserialize)]
    struct Answer {
        table: Lines,
    }
    let field = columns.iter().map(|path| Cell { path: (*path).into(), value: String::new() }).collect();
    let question =
        Question { namespace: DEBUGGER_NAMESPACE, table: Page { name: table, offset: first, length: count, field } };
    let request = Request::debugger("getVariableData").body(XML, xml::write("dbg:dataRequest", &question));
    request
        .reading(|response| Ok(response.xml::<Answer>("data")?.table.lines))
        .explained(move |lines| format!("{} rows from {first}", lines.len()))
        .read_only()
}
