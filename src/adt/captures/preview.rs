//! The recordings of SAP's data preview.

use super::{capture, recorded};
use crate::abap::types::Type;
use crate::adt::preview::{self, Rows};
use crate::adt::{ErrorKind, Result};

fn read(name: &str) -> Result<Rows> {
    preview::select("", 20).read(&recorded(&format!("workbench/{name}")))
}

#[test]
#[ignore = "needs the recordings"]
fn a_query_is_sent_as_it_was_recorded() {
    let recorded = &capture("workbench/sql-select")["request"];
    let request = preview::select(recorded["body"].as_str().unwrap(), 20).request;
    assert_eq!(
        [request.method.as_str(), &request.target, &request.body],
        ["method", "path", "body"].map(|part| recorded[part].as_str().unwrap())
    );
    for (name, value) in &request.headers {
        assert_eq!(value.split(';').next(), recorded["headers"][name].as_str(), "{name}");
    }
}

#[test]
#[ignore = "needs the recordings"]
fn rows_are_read_to_the_right_values() {
    let clients = read("sql-select").unwrap();
    let columns: Vec<_> = clients.columns.iter().map(|column| (column.name.as_str(), &column.technical_type)).collect();
    assert_eq!(
        columns,
        [("MANDT", &Type::Characters), ("CCCATEGORY", &Type::Characters), ("CCCORACTIV", &Type::Characters)]
    );
    let row = |row| ["mandt", "cccategory", "cccoractiv"].map(|name| clients.cell(row, name));
    assert_eq!((clients.counted, clients.count(), row(0), row(1)), (Some(2), 2, ["000", "S", "2"], ["001", "C", "1"]));

    let release = read("preview-table-one-row").unwrap();
    assert_eq!((release.counted, release.count(), release.cell(0, "VERSION")), (Some(0), 1, "754"));

    let count = read("sql-count-zero").unwrap();
    assert_eq!((count.counted, count.count(), count.cell(0, "COUNT")), (Some(0), 1, "0"));
}

#[test]
#[ignore = "needs the recordings"]
fn refusals_keep_the_words_of_sap() {
    for (name, words) in [
        ("sql-unknown-column-400", "Unknown column name \"FIEL1\"."),
        ("preview-cds-parameters-refused-in-200", "Data preview not supported for view with parameters"),
    ] {
        let error = read(name).unwrap_err();
        assert!(error.kind == ErrorKind::Refused && error.message.ends_with(words), "{error}");
    }
}
