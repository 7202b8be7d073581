//! The data preview's free SQL.

use std::time::Instant;

use super::http::{Answer, Request, Response, failure_in};
use super::xml::element;
use crate::abap::token::{Kind, tokenize};
use crate::sandbox::runtime::{self, text};
use crate::sandbox::syntax::free_query;

/// SAP puts the query's lines into a program, whose lines have this limit.
const MAX_LINE: usize = 255;
const DEFAULT_ROWS: usize = 100;

pub fn free_sql(request: &Request) -> Answer {
    table(&request.body, request.optional("rowNumber").parse().unwrap_or(DEFAULT_ROWS))
        .map_err(|reason| refusal(&reason))
}

/// The query as SAP compiles it. SAP makes one blank of several, drops comments and cuts long lines, all without a word
/// and with no regard for literals.
fn tidied(text: &str) -> Result<String, String> {
    let mut lines = Vec::new();
    for line in text.split(['\r', '\n']) {
        let words: Vec<_> = line.split(' ').filter(|word| !word.is_empty()).collect();
        let line = words.join(" ");
        if line.starts_with('*') {
            continue;
        }

        if tokenize(&line).iter().any(|token| token.kind != Kind::Comment && token.text.contains('"')) {
            return Err("Literals across more than one line are not allowed.".into());
        }
        let code = line.split('"').next().unwrap_or_default();
        lines.push(text::slice(code, 0..MAX_LINE).to_owned());
    }
    Ok(lines.join(" "))
}

fn table(text: &str, limit: usize) -> Result<Response, String> {
    let started = Instant::now();
    let text = tidied(text)?;
    let query = free_query(&text)?;
    let preview = runtime::preview(&query, if limit == 0 { usize::MAX } else { limit })?;

    let executed = if query.only_counts() {
        format!("{} INTO @LS_RESULT.", text.to_uppercase())
    } else {
        format!("{}   INTO     TABLE @DATA(LT_RESULT)   UP TO {limit}  ROWS   .", text.to_uppercase())
    };
    let mut root = element("dataPreview:tableData")
        .field("dataPreview:totalRows", preview.total)
        .field("dataPreview:isHanaAnalyticalView", false)
        .field("dataPreview:executedQueryString", executed)
        .field("dataPreview:queryExecutionTime", format!("{:.7}", started.elapsed().as_secs_f64() * 1000.0));

    for column in preview.columns {
        let metadata = element("dataPreview:metadata")
            .with("dataPreview:name", &column.name)
            .with("dataPreview:type", column.letter)
            .with("dataPreview:description", &column.name)
            .with_fixed("dataPreview:keyAttribute=false dataPreview:colType= dataPreview:isKeyFigure=false");
        let cells = element("dataPreview:dataSet").fields("dataPreview:data", &column.cells);
        root = root.child(element("dataPreview:columns").child(metadata).child(cells));
    }
    Ok(Response::typed("application/vnd.sap.adt.datapreview.table.v1+xml", root))
}

fn refusal(reason: &str) -> Response {
    let key =
        [("T100KEY-ID", "ADT_DATAPREVIEW_MSG"), ("T100KEY-NO", "004"), ("T100KEY-V1", text::slice(reason, 0..50))];
    failure_in("http://www.sap.com/adt/wda/dataPreview", 400, "ExceptionDataPreviewGeneral", reason, &key)
}
