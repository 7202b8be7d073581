//! Stands in for SAP GUI in a browser. It has no screens, so it runs a report only if the address says all.

use std::sync::Arc;

use super::Server;
use super::http::{Answer, Request, Response};
use super::runs::OnDump;
use super::xml::element;
use crate::sandbox::database::{self, Cell};

pub const PATH: &str = "/sap/bc/gui/sap/its/webgui";

fn report_of(transaction: &str) -> Option<String> {
    let sql = "SELECT PGMNA FROM TSTC WHERE TCODE = ?1";
    let found = database::query(sql, &[Cell::Text(transaction.into())], &["TSTC".into()], 1).ok()?;
    match found.first.first()?.first()? {
        Cell::Text(program) => Some(program.clone()),
        _ => None,
    }
}

impl Server {
    /// Takes `*TRANSACTION FIELD=value;…;DYNP_OKCODE=code`.
    pub(super) async fn web_gui(self: &Arc<Self>, request: &Request) -> Answer {
        let start = request.optional("~transaction").trim_start_matches('*');
        let (transaction, assignments) = start.split_once(' ').unwrap_or((start, ""));
        let pairs = assignments.split(';').filter_map(|pair| pair.split_once('='));
        let fields: Vec<(String, String)> = pairs.map(|(name, value)| (name.to_uppercase(), value.into())).collect();

        let field = |wanted: &str| fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
        let report = match (transaction, field("DYNP_OKCODE")) {
            ("SE38", Some("STRT")) => field("RS38M-PROGRAMM").map(str::to_uppercase),
            (_, Some("ONLI")) => report_of(transaction),
            _ => return Ok(Response::page(200, transaction, "The sandbox has no screens. Give the fields as inputs.")),
        };
        let report = report.filter(|name| self.repository().program(name).is_some());
        let report =
            report.ok_or_else(|| Response::page(200, transaction, "There is no such transaction or report."))?;

        let request = Request { objects: vec![transaction.into(), report.clone()], ..request.clone() };
        self.launch(&request, OnDump::Fail, move |machine| {
            machine.run_report(&report, &fields)?;
            let page = element("html").child(element("body").field("pre", machine.output.take().text));
            Ok(Response::new(200, "text/html; charset=utf-8", page.to_string()))
        })
        .await
    }
}
