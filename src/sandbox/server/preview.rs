//! The data preview's free SQL.

use std::time::Instant;

use super::http::{Answer, Request, Response, failure_in};
use super::xml::element;
use crate::sandbox::runtime::{self, text};
use crate::sandbox::syntax::free_query;

/// SAP puts the query's lines into a program, whose lines have this limit.
const MAX_LINE: usize = 255;
const DEFAULT_ROWS: usize = 100;

pub fn free_sql(request: &Request) -> Answer {
    table(&request.body, request.optional("rowNumber").parse().unwrap_or(DEFAULT_ROWS))
        .map_err(|reason| refusal(&reason))
}

fn table(query: &str, limit: usize) -> Result<Response, String> {
    if query.lines().any(|line| text::length(line) > MAX_LINE) {
        return Err(format!("A line of the statement is longer than {MAX_LINE} characters."));
    }
    let started = Instant::now();
    let preview = runtime::preview(&free_query(query)?, if limit == 0 { usize::MAX } else { limit })?;
    let words = query.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase();
    let executed = format!("{words}   INTO     TABLE @DATA(LT_RESULT)   UP TO {limit}  ROWS   .");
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
