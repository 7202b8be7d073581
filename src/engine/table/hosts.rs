//! Reading the host variables of a SELECT from a stopped run.

use crate::abap::select::{HostRow, HostValue, Known, Offer, Select};
use crate::engine::values::Wanted;
use crate::engine::{At, Engine, Error, Kind, Result, Shape, Variable};

/// For a ranges table and for FOR ALL ENTRIES, each row of which lengthens the statement.
const MAX_HOST_ROWS: u64 = 200;

impl Engine {
    /// The statement with the values that its host variables have `at` a stop. Nothing is asked of the database.
    pub async fn offer_query(&self, select: &Select, at: Option<At>) -> Result<Offer> {
        Ok(select.offer(&self.read_hosts(select, at).await?))
    }

    pub(super) async fn read_hosts(&self, select: &Select, at: Option<At>) -> Result<Known> {
        let Some(at) = at else {
            let absence = "has no value, since no run is stopped where it is in view".into();
            return Ok(Known { absence, ..Known::default() });
        };
        let mut known = Known { absence: "is not known in this frame".into(), ..Known::default() };
        let needs = select.needs();

        if !needs.values.is_empty() {
            let values = self.read_apart(at, Wanted::names(needs.values.clone())).await?;
            for name in needs.values {
                if let Some(variable) = values.answer_to(&name) {
                    known.values.insert(name, host_value(variable));
                }
            }
        }

        for (name, columns) in needs.tables {
            let rows = match self.host_rows(at, &name, &Vec::from_iter(columns)).await {
                Err(error) if error.kind == Kind::NotFound => continue,
                Err(error) if error.kind == Kind::InvalidArguments => {
                    Err(format!("cannot be filled in: {}", error.message.trim_end_matches('.')))
                }
                rows => Ok(rows?),
            };
            known.tables.insert(name, rows);
        }
        Ok(known)
    }

    async fn host_rows(&self, at: At, table_name: &str, column_names: &[String]) -> Result<Vec<HostRow>> {
        let table = self.table(at, table_name).await?;
        let total = table.total();
        if total == 0 {
            return Ok(Vec::new());
        }
        if total > MAX_HOST_ROWS {
            return Err(Error::invalid(format!("it has {total} rows, and the limit is {MAX_HOST_ROWS}")));
        }

        let columns = column_names.iter().map(|name| table.plain_column(name)).collect::<Result<Vec<_>>>()?;
        let mut rows = Vec::new();
        for row in table.rows((1..=total).collect(), &columns).await? {
            let mut cells = HostRow::new();
            for ((name, column), text) in column_names.iter().zip(&columns).zip(row.values) {
                let text = text.ok_or_else(|| Error::invalid(format!("SAP's answer lacks row {}", row.index)))?;
                let technical_type = table.columns[*column].technical_type.clone();
                // A cell ends in an ellipsis where SAP has cut it and has not given the rest.
                cells.insert(name.clone(), HostValue { technical_type, is_cut: text.ends_with('…'), text });
            }
            rows.push(cells);
        }
        Ok(rows)
    }
}

fn host_value(variable: &Variable) -> std::result::Result<HostValue, String> {
    let Variable { technical_type, value, is_cut, .. } = variable.clone();
    match variable.shape {
        Shape::Elementary => Ok(HostValue { technical_type, text: value, is_cut }),
        Shape::Unknown => Err("is not assigned".into()),
        _ => Err("is not a single value".into()),
    }
}
