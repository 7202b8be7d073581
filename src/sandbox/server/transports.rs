//! Transport requests, for the one package that records its changes.

use std::collections::BTreeMap;

use super::Server;
use super::editing::object_of;
use super::http::{Answer, Request, Response, failure, not_found};
use super::xml::{Element, element, named};
use crate::sandbox::repository::{RECORDED_PACKAGE, SourceFile};
use crate::sandbox::{CLIENT, USER};

#[derive(Clone, Default)]
pub struct Transport {
    pub number: String,
    pub user: String,
    pub text: &'static str,
    /// The names of the objects that it holds.
    objects: Vec<String>,
}

pub struct Transports(Vec<Transport>);

impl Default for Transports {
    fn default() -> Self {
        let mut all = Self(Vec::new());
        all.create(USER, "Stock: counting", vec!["ZCL_STOCK_COUNT".into()]);
        all.create(USER, "Stock: reserves", Vec::new());
        all
    }
}

impl Transports {
    /// Each request is followed by the number of its task.
    fn create(&mut self, user: &str, text: &'static str, objects: Vec<String>) {
        let number = format!("SBXK{}", 900_001 + 2 * self.0.len());
        self.0.push(Transport { number, user: user.into(), text, objects });
    }

    pub fn contents(&self) -> BTreeMap<&str, &[String]> {
        self.0.iter().map(|transport| (transport.number.as_str(), &transport.objects[..])).collect()
    }

    pub fn holder(&self, file: &SourceFile) -> Option<&Transport> {
        self.0.iter().find(|transport| file.package == RECORDED_PACKAGE && transport.objects.contains(&file.object))
    }

    /// Where no request is named and none holds the object, one is created without a word, as SAP can do.
    pub fn record(&mut self, file: &SourceFile, number: &str, user: &str) -> Result<(), Response> {
        if file.package != RECORDED_PACKAGE {
            return Ok(());
        }

        match self.holder(file) {
            Some(holder) if number.is_empty() || number == holder.number => {}
            Some(holder) => return Err(holder.refuse_other_request(file, number)),
            None if number.is_empty() => {
                self.create(user, "Generated Request for Change Recording", vec![file.object.clone()]);
            }
            None => {
                let unknown =
                    || failure(500, "ExceptionResourceSaveFailure", format!("Request {number} does not exist"), &[]);
                let transport = self.0.iter_mut().find(|transport| transport.number == number).ok_or_else(unknown)?;
                transport.objects.push(file.object.clone());
            }
        }
        Ok(())
    }
}

impl Transport {
    /// The failure for saving an object that this request holds under the request `number`.
    fn refuse_other_request(&self, file: &SourceFile, number: &str) -> Response {
        let object = format!("R3TR {} {}", &file.kind[..4], file.object);
        let text = format!("Object {object} is already locked in request {} of user {}", self.number, self.user);
        let properties = [
            ("corrNr", self.number.as_str()),
            ("T100KEY-ID", "CTS_WBO_API"),
            ("T100KEY-NO", "020"),
            ("T100KEY-V1", &object),
            ("T100KEY-V2", number),
            ("T100KEY-V3", &self.number),
            ("T100KEY-V4", &self.user),
        ];
        failure(500, "ExceptionResourceSaveFailure", text, &properties)
    }

    fn described(&self, name: &'static str) -> Element {
        let header =
            element("REQ_HEADER").field("TRKORR", &self.number).fixed_fields("TRFUNCTION=K TRSTATUS=D TARSYSTEM");
        let header = header.field("AS4USER", &self.user).fixed_fields("AS4DATE=2025-03-31 AS4TIME=12:00:00");
        let header = header.field("AS4TEXT", self.text).field("CLIENT", CLIENT);
        element(name).child(header).fixed_fields("REQ_ATTRS TASK_HEADERS")
    }
}

impl Server {
    pub(super) fn check_transport(&self, request: &Request) -> Answer {
        let (document, repository) = (request.document()?, self.repository());
        let uri = named(document.root(), "URI").find_map(|node| node.text()).unwrap_or_default().trim();
        let file = object_of(&repository, uri).ok_or_else(|| not_found(uri))?;

        let transports = &self.shared().edits.transports;
        let holder = transports.holder(file);
        let is_recorded = file.package == RECORDED_PACKAGE;
        let must_choose = is_recorded && holder.is_none();

        let flag = |is_set| if is_set { "X" } else { "" };
        let fields = [
            ("PGMID", "R3TR"),
            ("OBJECT", &file.kind[..4]),
            ("OBJECTNAME", &file.object),
            ("OPERATION", "I"),
            ("DEVCLASS", file.package),
            ("KORRFLAG", flag(is_recorded)),
            ("DLVUNIT", if is_recorded { "HOME" } else { "LOCAL" }),
            ("RESULT", "S"),
            ("RECORDING", flag(must_choose)),
            ("EXISTING_REQ_ONLY", ""),
            ("MESSAGES", ""),
        ];

        let offered = transports.0.iter().filter(|transport| must_choose && transport.user == request.user);
        let lock = holder.map(|holder| {
            let key = element("OBJECT_KEY")
                .field("PGMID", "R3TR")
                .field("OBJECT", &file.kind[..4])
                .field("OBJ_NAME", &file.object);
            element("CTS_OBJECT_LOCK").child(key).child(holder.described("LOCK_HOLDER"))
        });

        let mut parts = Vec::from(fields.map(|(name, value)| element(name).text(value)));
        parts.push(element("REQUESTS").children(offered.map(|transport| transport.described("CTS_REQUEST"))));
        parts.extend([
            element("LOCKS").children(lock),
            element("TADIRDEVC").text(file.package),
            element("URI").text(uri),
        ]);
        Ok(Response::data("transport.service.checkData", parts))
    }
}
