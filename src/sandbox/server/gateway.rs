//! Stands in for SAP Gateway: a service that runs a class, and the log of the exceptions that leave one.

use std::sync::Arc;

use time::{Duration, UtcDateTime};

use super::Server;
use super::http::{Answer, Request, Response, fresh_id};
use super::runs::{OnDump, class_main, rehearse};
use super::xml::{Element, element};
use crate::clock;
use crate::sandbox::USER;
use crate::sandbox::repository::{Repository, plain};
use crate::sandbox::runtime::{Abort, Dump, Env, Machine, Outcome, Place, Typed};
use crate::sandbox::syntax::{Argument, Expr};

const SERVICES: &str = "/sap/opu/odata/sap/";
const STOCK_SET: &str = "/sap/opu/odata/sap/zstock_srv/stockset('";
/// What somebody has asked for before the sandbox was started.
const EARLIER_CALL: &str = "/sap/opu/odata/sap/ZSTOCK_SRV/StockSet('M-404')";

#[derive(Clone)]
pub struct LoggedError {
    id: String,
    user: String,
    time: String,
    path: String,
    raised: Dump,
}

impl LoggedError {
    fn new(user: &str, path: &str, raised: Dump, age: Duration) -> Self {
        let time = clock::utc(UtcDateTime::now() - age, clock::RFC_3339);
        Self { id: fresh_id(), user: user.into(), time, path: path.into(), raised }
    }

    pub fn earlier(repository: Arc<Repository>) -> Vec<Self> {
        let raised = rehearse(repository, |machine| {
            drop(read_stock(machine, &material_in(EARLIER_CALL)?));
            machine.escaped.take()
        });
        raised.0.into_iter().map(|raised| Self::new(USER, EARLIER_CALL, raised, Duration::hours(2))).collect()
    }

    fn in_feed(&self) -> Element {
        element("atom:entry")
            .child(element("atom:author").field("atom:name", format!("{} (Sandbox)", self.user)))
            .field("atom:id", format!("FrontendError/{}", self.id))
            .field("atom:title", format!("Frontend Error: {}", self.raised.text))
            .field("atom:updated", &self.time)
    }

    fn page(&self) -> String {
        let row = |label: &str, value: Element| element("tr").field("td", label).child(value);
        let cell = |text: &str| element("td").text(text);
        let link = |spot: &crate::sandbox::syntax::Spot| {
            element("td").child(element("a").with("href", format!("adt://SBX{}", spot.uri())).text(spot.file.title()))
        };

        let mut context = vec![row("ERROR_INFO", cell(&self.raised.text))];
        for (class, attributes) in &self.raised.chain {
            context.push(row(class, cell(" ")));
            context.extend(attributes.iter().map(|(name, value)| row(name, cell(value))));
        }
        context.extend([row("Raise Location", link(&self.raised.spot)), row("REQUEST_URI", cell(&self.path))]);

        let header = vec![row("Type", cell("Frontend Error")), row("User", cell(&self.user))];
        let stack = (1..).zip(&self.raised.stack).map(|(number, spot): (u32, _)| row(&number.to_string(), link(spot)));
        let sections = [
            ("HEADER", "Header", header),
            ("CONTEXT", "Error Context", context),
            ("STACK", "Call Stack", stack.collect()),
        ];
        let section = |(id, title, rows)| {
            format!("{}{}\n", element("h4").with("id", id).text(title), element("table").children(rows))
        };
        sections.map(section).concat()
    }
}

fn material_in(path: &str) -> Option<String> {
    Some(plain(path).strip_prefix(STOCK_SET)?.strip_suffix("')")?.to_uppercase())
}

/// The Gateway catches whatever a service raises.
fn read_stock(machine: &Machine, material: &str) -> Outcome<String> {
    let env = Env::of_pool(&machine.pool("ZCL_STOCK_DPC_EXT")?)
        .with_helper(&"KEY".into(), Place::new(Typed::string(material)));
    let class = machine.class(&env.pool, "ZCL_STOCK_DPC_EXT")?;
    machine.catches_all.set(true);

    let provider = machine.instantiate(&env, &class, &[])?;
    let arguments = [Argument { name: None, value: Expr::Name("KEY".into()) }];
    let quantity = machine.call_method(&env, &class, Some(provider), "STOCKSET_GET_ENTITY", (&arguments, &[]))?;
    Ok(quantity.map(|quantity| quantity.text().into_owned()).unwrap_or_default())
}

fn json(status: u16, body: serde_json::Value) -> Response {
    Response::new(status, "application/json", body.to_string())
}

impl Server {
    /// Beside `ZSTOCK_SRV`, the service `/sap/opu/odata/sap/NAME` runs the class of that name. The answer to a POST also
    /// holds the body that has arrived.
    pub(super) async fn run_service(self: &Arc<Self>, request: &Request) -> Answer {
        if let Some(material) = material_in(&request.path) {
            return self.serve_stock(request, material).await;
        }

        let service = request.path.strip_prefix(SERVICES).and_then(|rest| rest.split('/').next());
        let name =
            service.map(|name| plain(name).to_uppercase()).filter(|name| self.repository().program(name).is_some());
        let name = name.ok_or_else(|| Response::page(404, "Service cannot be reached", "404 Not found"))?;

        let received = (request.method == "POST").then(|| request.body.clone());
        self.launch(request, OnDump::Fail, move |machine| {
            let mut body = serde_json::json!({"d": {"output": class_main(machine, &name)?}});
            let status = if received.is_some() { 201 } else { 200 };
            if let Some(received) = received {
                body["d"]["received"] = received.into();
            }
            Ok(json(status, body))
        })
        .await
    }

    async fn serve_stock(self: &Arc<Self>, request: &Request, material: String) -> Answer {
        let (server, user, path) = (self.clone(), request.user.clone(), request.path.clone());
        self.launch(request, OnDump::Fail, move |machine| {
            match (read_stock(machine, &material), machine.escaped.take()) {
                (Err(Abort::Raised(_)), Some(raised)) => {
                    let body =
                        serde_json::json!({"error": {"code": raised.exception, "message": {"value": raised.text}}});
                    server.shared().gateway_errors.push(LoggedError::new(&user, &path, raised, Duration::ZERO));
                    Ok(json(500, body))
                }
                (quantity, _) => Ok(json(200, serde_json::json!({"d": {"Material": material, "Quantity": quantity?}}))),
            }
        })
        .await
    }

    pub(super) fn error_log(&self, request: &Request, segments: &[&str]) -> Answer {
        let earlier = self.earlier_errors.get_or_init(|| LoggedError::earlier(self.loaded_repository()));
        let shared = self.shared();
        let mut latest_first = earlier.iter().chain(&shared.gateway_errors).rev();

        if let [_, id] = segments {
            // For an id that it does not know, SAP gives a page with nothing in it.
            let page = latest_first.find(|error| error.id == *id).map(LoggedError::page);
            return Ok(Response::new(200, "text/html", page.unwrap_or(r#"<h4 id="HEADER"></h4>"#.into())));
        }

        let query = request.optional("$query");
        let wanted = latest_first.filter(|error| query.is_empty() || query.contains(&error.user));
        let entries = wanted.take(request.optional("$top").parse().unwrap_or(50)).map(LoggedError::in_feed);
        Ok(Response::typed("application/atom+xml;type=feed", element("atom:feed").children(entries)))
    }
}
