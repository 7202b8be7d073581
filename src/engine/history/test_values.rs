//! A recorded value as ABAP code, for a test.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::abap::source::declarations::Section;
use crate::abap::types::Type;
use crate::engine::export::{Cell, Format, Hiding, abap_value, lacks_value};
use crate::engine::{At, Engine, Kind, Node, Result, Shape, Variable};
use crate::explain::Parameter;
use crate::secrets::HIDDEN;

const MAX_ROWS: u64 = 200;
/// A variable cannot be declared with these, or would get a length of 1.
const GENERIC_TYPES: [&str; 15] = [
    "",
    "ANY",
    "DATA",
    "SIMPLE",
    "CSEQUENCE",
    "CLIKE",
    "NUMERIC",
    "XSEQUENCE",
    "DECFLOAT",
    "TABLE",
    "C",
    "N",
    "P",
    "X",
    "OBJECT",
];

#[derive(Default)]
pub struct Reproduced {
    /// `None` if none of it can be written.
    pub code: Option<String>,
    variable: Option<Arc<Variable>>,
}

impl Reproduced {
    /// For a variable that is passed to this parameter. A generic one gets the type that it had in the recorded call.
    pub fn typing(&self, parameter: &Parameter, caveats: &mut Vec<String>) -> String {
        let words: Vec<String> = parameter.typing.split_whitespace().map(str::to_uppercase).collect();
        let is_generic =
            GENERIC_TYPES.contains(&words.last().map_or("", String::as_str)) && !words.contains(&"REF".into());
        match &words[..] {
            [_, row] if !is_generic && parameter.section == Section::Tables && words[0] != "TYPE" => {
                return format!("TYPE STANDARD TABLE OF {}", row.to_lowercase());
            }
            _ if !is_generic => return parameter.typing.replacen("STRUCTURE", "TYPE", 1),
            _ => {}
        }

        match self.variable.as_deref().map(|variable| (variable.shape, &variable.technical_type, variable)) {
            Some((Shape::Elementary, Type::Packed, variable)) => {
                let decimals = variable.value.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                format!("TYPE p LENGTH 16 DECIMALS {decimals}")
            }
            Some((Shape::Elementary, kind @ (Type::Characters | Type::Digits | Type::Bytes), variable)) => {
                format!("TYPE {} LENGTH {}", kind.to_string().to_lowercase(), variable.length)
            }
            Some((Shape::Elementary, kind, _)) => format!("TYPE {}", kind.to_string().to_lowercase()),
            Some((.., variable)) if crate::abap::input::is_name(&variable.type_name) => {
                format!("TYPE {}", variable.type_name.to_lowercase())
            }
            _ => {
                caveats.push(format!("{} is generic, and its type is not known. Correct it.", parameter.name));
                "TYPE string".into()
            }
        }
    }
}

impl Engine {
    /// What is lacking or hidden in the value is added to `caveats`.
    pub(super) async fn reproduce(&self, name: &str, at: Option<At>, caveats: &mut Vec<String>) -> Result<Reproduced> {
        let found = match at {
            Some(at) => self.evaluate(at, &[name.into()]).await?.find(name).map(|node| (at, node)),
            None => None,
        };
        let Some((at, node)) = found else {
            caveats.push(format!("The value of {name} is not in the recording."));
            return Ok(Reproduced::default());
        };

        let mut hiding = self.hiding_by_paths();
        let mut named = [Cell::Structure(vec![(name.into(), self.cell_of(at, &node, &mut hiding).await?)])];
        hiding.hide_in(&mut named);
        let [Cell::Structure(mut fields)] = named else { return Ok(Reproduced::default()) };
        let (_, cell) = fields.swap_remove(0);

        if hiding.remark().is_some() {
            caveats.push(format!("A secret in {name} is left out."));
        }
        match &cell {
            Cell::Shown(_) if lacks_value(&cell) => {
                caveats.push(format!("{name} is a reference, and is left as it is."));
            }
            Cell::Missing if node.variable.rows > MAX_ROWS => caveats.push(format!("{name} has over {MAX_ROWS} rows.")),
            Cell::Missing => caveats.push(format!(
                "{name} was not read when the call began. Stop at its first statement, and look at {name} there."
            )),
            _ if lacks_value(&cell) => caveats.push(format!("References and unread parts of {name} are left initial.")),
            _ => {}
        }
        Ok(Reproduced { code: abap_value(&cell).map(|code| code.replace(HIDDEN, "")), variable: Some(node.variable) })
    }

    fn cell_of<'a>(&'a self, at: At, node: &'a Node, hiding: &'a mut Hiding) -> BoxFuture<'a, Result<Cell>> {
        let variable = &node.variable;
        let reading = async move {
            Ok(match variable.shape {
                Shape::Elementary => {
                    let is_lost = variable.is_cut && self.is_past(at.stop);
                    let whole = if variable.is_cut && !is_lost { self.uncut(at, variable).await? } else { None };
                    let text = whole.or((!variable.is_cut).then(|| variable.value.clone()));
                    text.map_or(Cell::Missing, |text| Cell::Value {
                        technical_type: variable.technical_type.clone(),
                        text,
                    })
                }
                Shape::Structure => {
                    let values = self.open(at, std::slice::from_ref(variable), &[]).await?;
                    let Some(parts) = values.parts(node) else { return Ok(Cell::Missing) };
                    let mut fields = Vec::new();
                    for part in &parts {
                        fields.push((part.variable.own_name().into(), self.cell_of(at, part, hiding).await?));
                    }
                    Cell::Structure(fields)
                }
                Shape::Table if variable.rows == 0 => Cell::Table(Vec::new()),
                Shape::Table if variable.rows > MAX_ROWS => Cell::Missing,
                Shape::Table => match self.rows_as_cell(at, node, hiding).await {
                    Err(error) if self.is_past(at.stop) || error.kind == Kind::NotFound => Cell::Missing,
                    read => read?,
                },
                _ => Cell::Shown(variable.text()),
            })
        };
        reading.boxed()
    }

    async fn rows_as_cell(&self, at: At, node: &Node, hiding: &mut Hiding) -> Result<Cell> {
        let table = self.table_at(at, &node.path).await?;
        let columns = table.all_columns();
        let rows = table.rows((1..=table.total()).collect(), &columns).await?;
        if rows.len() as u64 != node.variable.rows {
            return Ok(Cell::Missing);
        }

        let rows = table.cells(rows, &columns, Format::Abap, hiding).await?;
        let whole_row = |row| match row {
            Cell::Structure(mut fields) if !table.is_structured && fields.len() == 1 => fields.swap_remove(0).1,
            row => row,
        };
        Ok(Cell::Table(rows.into_iter().map(whole_row).collect()))
    }
}
