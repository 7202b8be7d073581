//! Changing source: check, transport check, lock, write, unlock and activation.

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;
use reqwest::Method;
use serde::Serialize;

use super::call::{ASX, Call, Query, Request, Response};
use super::error::{Error, ErrorKind, Result};
use super::uri::{Place, SourceUri};
use super::verbatim::{Element, Verbatim};
use super::xml::{self, CORE_NAMESPACE};

const TEXT: &str = "text/plain; charset=utf-8";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// What a check or an activation has to say.
#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub severity: Severity,
    pub place: Option<Place>,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Transport {
    pub number: String,
    pub owner: String,
    pub text: String,
}

/// Which transport request a change goes into.
#[derive(Debug, Clone, PartialEq)]
pub enum Recording {
    Local,
    /// This request holds the object already.
    Held(Transport),
    /// The user's open requests. There may be none.
    Choose(Vec<Transport>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct TransportCheck {
    pub recording: Recording,
    /// Whether the object belongs to a software component of SAP's or a partner's.
    pub is_foreign: bool,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lock {
    pub handle: String,
    pub is_local: bool,
    /// Whether SAP would record a change as a modification of code that is not the customer's.
    pub is_modification: bool,
    /// The request that holds the object.
    pub transport: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reference {
    pub uri: String,
    pub name: String,
    pub kind: String,
    pub parent_uri: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Activation {
    /// Whether SAP says that it has activated. Old releases say nothing.
    pub is_executed: bool,
    pub messages: Vec<Message>,
    /// If SAP lists any, it has activated nothing, and asks which of these are meant.
    pub proposed: Vec<Reference>,
}

impl Activation {
    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(|message| message.severity == Severity::Error)
    }
}

impl Severity {
    /// What is not known to be harmless counts as an error.
    fn of(letter: &str) -> Self {
        match letter {
            "W" => Self::Warning,
            "I" | "S" => Self::Info,
            _ => Self::Error,
        }
    }
}

fn document(response: &Response, roots: &[&str]) -> Result<Element> {
    let root = Verbatim::from(response.text()?).root();
    if roots.contains(&&*root.name) { Ok(root) } else { Err(Error::unreadable(format!("it is no <{}>", roots[0]))) }
}

fn text_at(element: &Element, path: &str) -> String {
    element.at(path).first().map_or(String::new(), |found| found.text.trim().into())
}

fn count(messages: &[Message]) -> String {
    let errors = messages.iter().filter(|message| message.severity == Severity::Error).count();
    format!("{errors} errors, {} other messages", messages.len() - errors)
}

/// The text with its own line ends. `version` is `active` or `inactive`.
pub fn exact_source(uri: &SourceUri, version: &str) -> Query<String> {
    let read = super::repository::source_in(uri, version);
    let call = read.request.clone().reading(move |response| read.read(response).map(|_| response.body.clone()));
    let version = version.to_owned();
    call.explained(move |text| format!("{} lines, {version}", text.lines().count())).read_only()
}

/// Checks texts that have not been saved. `object` is their object's URI, with an include's context.
pub fn check(object: &str, texts: &[(&SourceUri, &str)]) -> Query<Vec<Message>> {
    let mut artifacts = String::new();
    for (source, text) in texts {
        let (source, content) = (escape(source.to_string()), BASE64_STANDARD.encode(text));
        artifacts += &format!(
            r#"<chkrun:artifact chkrun:contentType="{TEXT}" chkrun:uri="{source}"><chkrun:content>{content}</chkrun:content></chkrun:artifact>"#
        );
    }

    let object = escape(object);
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<chkrun:checkObjectList xmlns:chkrun="http://www.sap.com/adt/checkrun" xmlns:adtcore="{CORE_NAMESPACE}">
  <chkrun:checkObject adtcore:uri="{object}" chkrun:version="inactive">
    <chkrun:artifacts>
      {artifacts}
    </chkrun:artifacts>
  </chkrun:checkObject>
</chkrun:checkObjectList>"#
    );
    let request = Request::post("/checkruns").query("reporters", "abapCheckRun");
    let request = request.accept("application/vnd.sap.adt.checkmessages+xml");
    let call = request.body("application/vnd.sap.adt.checkobjects+xml", body).reading(|response| {
        let root = document(response, &["checkRunReports"])?;
        let reports = root.at("checkReport");
        let undone = reports.iter().find(|report| report.attribute("status") != "processed");
        if undone.is_some() || reports.is_empty() {
            let reason = undone.map_or("", |report| report.attribute("statusText"));
            return Err(Error::new(ErrorKind::Refused, format!("SAP has not checked the source. {reason}").trim()));
        }
        let message = |element: &Element| Message {
            severity: Severity::of(element.attribute("type")),
            place: Place::parse(element.attribute("uri")),
            text: element.attribute("shortText").into(),
        };
        Ok(root.at("checkReport/checkMessageList/checkMessage").into_iter().map(message).collect::<Vec<_>>())
    });
    call.explained(|messages| count(messages)).read_only()
}

pub fn transport_check(object: &SourceUri, package: &str) -> Query<TransportCheck> {
    #[derive(Serialize)]
    #[serde(rename_all = "UPPERCASE")]
    struct Question<'a> {
        devclass: &'a str,
        operation: &'a str,
        uri: &'a str,
    }
    let name = "dataname=com.sap.adt.transport.service.checkData";
    let body = xml::write_data(Question { devclass: package, operation: "I", uri: object.object_uri() });
    let request = Request::post("/cts/transportchecks").accept(&format!("{ASX};charset=UTF-8;{name}"));
    let call = request.body(&format!("{ASX}; charset=UTF-8; {name}"), body).reading(|response| {
        let root = document(response, &["abap"])?;
        let data = *root.at("values/DATA").first().ok_or_else(|| Error::unreadable("it has no data"))?;
        read_transport_check(data)
    });
    call.explained(|check| match &check.recording {
        Recording::Local => "needs no transport request".into(),
        Recording::Held(holder) => format!("held by {}", holder.number),
        Recording::Choose(open) => format!("needs a transport request, {} open", open.len()),
    })
    .read_only()
}

fn read_transport_check(data: &Element) -> Result<TransportCheck> {
    let texts_of = |severity| {
        let messages = data.at("MESSAGES/CTS_MESSAGE").into_iter();
        let messages = messages.filter(|message| Severity::of(&text_at(message, "SEVERITY")) == severity);
        messages.map(|message| text_at(message, "TEXT")).collect::<Vec<_>>()
    };
    let errors = texts_of(Severity::Error);
    if !errors.is_empty() || text_at(data, "RESULT") == "E" {
        let message = format!("SAP's transport check refuses the change. {}", errors.join(" "));
        return Err(Error::new(ErrorKind::Refused, message.trim()));
    }

    let recording = match data.at("LOCKS/CTS_OBJECT_LOCK/LOCK_HOLDER/REQ_HEADER").first() {
        Some(holder) => Recording::Held(read_transport(holder)),
        None if text_at(data, "RECORDING") == "X" => {
            Recording::Choose(data.at("REQUESTS/CTS_REQUEST/REQ_HEADER").into_iter().map(read_transport).collect())
        }
        None => Recording::Local,
    };

    // A customer's own software components are HOME, LOCAL, and on BTP those that start with Y or Z.
    let component = text_at(data, "DLVUNIT");
    let is_own = matches!(component.as_str(), "" | "HOME" | "LOCAL") || component.starts_with(['Y', 'Z']);
    Ok(TransportCheck { recording, is_foreign: !is_own, warnings: texts_of(Severity::Warning) })
}

fn read_transport(header: &Element) -> Transport {
    Transport { number: text_at(header, "TRKORR"), owner: text_at(header, "AS4USER"), text: text_at(header, "AS4TEXT") }
}

/// For a stateful session. The lock ends with it.
pub fn lock(object: &SourceUri) -> Call<Lock> {
    let request = Request::post(object.object_uri()).query("_action", "LOCK").query("accessMode", "MODIFY");
    let request = request.accept(&format!("{ASX};charset=UTF-8;dataname=com.sap.adt.lock.Result")).once();
    let call = request.reading(|response| {
        let root = document(response, &["abap"])?;
        let field = |name: &str| Some(text_at(&root, &format!("values/DATA/{name}"))).filter(|text| !text.is_empty());
        let handle = field("LOCK_HANDLE").ok_or_else(|| Error::unreadable("it has no lock handle"))?;
        // The other values are ModificationsLoggedOnly and, in SAP's spelling, ModifcationAssistant.
        let is_modification = field("MODIFICATION_SUPPORT").is_some_and(|support| support != "NoModification");
        Ok(Lock { handle, is_local: field("IS_LOCAL").is_some(), is_modification, transport: field("CORRNR") })
    });
    let name = object.name().to_owned();
    call.explained(move |_| format!("locked {name}"))
}

pub fn unlock(object: &SourceUri, lock: &Lock) -> Call<()> {
    let request = Request::post(object.object_uri()).query("_action", "UNLOCK").query("lockHandle", &lock.handle);
    request.meaning(format!("unlocked {}", object.name()))
}

/// Makes an inactive version. With no `transport`, SAP may create a request for an object that needs one.
pub fn write(source: &SourceUri, text: &str, lock: &Lock, transport: Option<&str>) -> Call<()> {
    let request = Request::new(Method::PUT, &source.to_string()).query("lockHandle", &lock.handle);
    let request = request.optional("corrNr", transport).accept("text/plain").body(TEXT, text.into()).once();
    let title = source.title();
    // A logon page can come with status 200.
    request.reading(|response| response.text().map(drop)).explained(move |()| format!("wrote {title}"))
}

/// A class has no test include until one is made. Only another client's code shows this request.
pub fn create_include(include: &SourceUri, lock: &Lock, transport: Option<&str>) -> Call<()> {
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><class:abapClassInclude xmlns:class="http://www.sap.com/adt/oo/classes" xmlns:adtcore="{CORE_NAMESPACE}" adtcore:name="{}" class:includeType="{}"/>"#,
        escape(include.name()),
        include.include()
    );
    let request = Request::post(&format!("{}/includes", include.object_uri())).query("lockHandle", &lock.handle);
    let request = request.optional("corrNr", transport).accept("*/*").body("application/*", body).once();
    let title = include.title();
    request.reading(|response| response.text().map(drop)).explained(move |()| format!("created {title}"))
}

/// With `may_ask`, SAP may answer with a list of related objects in place of activating.
pub fn activate(objects: &[Reference], may_ask: bool) -> Call<Activation> {
    let mut references = String::new();
    for Reference { uri, name, kind, parent_uri } in objects {
        references += "<adtcore:objectReference";
        for (attribute, value) in [("uri", uri), ("name", name), ("type", kind), ("parentUri", parent_uri)] {
            if !value.is_empty() {
                references += &format!(" adtcore:{attribute}=\"{}\"", escape(value));
            }
        }
        references += "/>";
    }
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><adtcore:objectReferences xmlns:adtcore="{CORE_NAMESPACE}">{references}</adtcore:objectReferences>"#
    );
    let request = Request::post("/activation").query("method", "activate").query("preauditRequested", may_ask);
    let call = request.body("application/vnd.sap.adt.activation+xml", body).once().reading(|response| {
        if response.body.trim().is_empty() {
            return Ok(Activation::default());
        }
        let root = document(response, &["messages", "inactiveObjects"])?;
        let message = |element: &Element| {
            let lines: Vec<_> = element.at("shortText/txt").iter().map(|line| line.text.trim()).collect();
            // The attribute `line` is no line of the source.
            let place = Place::parse(element.attribute("href"));
            Message { severity: Severity::of(element.attribute("type")), place, text: lines.join(" ") }
        };
        let is_executed = root.at("properties").iter().any(|said| said.attribute("activationExecuted") == "true");
        Ok(Activation {
            is_executed,
            messages: root.at("msg").into_iter().map(message).collect(),
            proposed: references_in(&root),
        })
    });
    call.explained(|activation| match activation.proposed.len() {
        0 => count(&activation.messages),
        proposed => format!("not activated: SAP asks about {proposed} objects"),
    })
}

/// The user's own. Old releases list them flat.
pub fn inactive_objects() -> Query<Vec<Reference>> {
    let accepted = "application/vnd.sap.adt.inactivectsobjects.v1+xml, application/xml;q=0.8";
    let call = Request::get("/activation/inactiveobjects").accept(accepted);
    let call =
        call.reading(|response| Ok(references_in(&document(response, &["inactiveObjects", "objectReferences"])?)));
    call.explained(|objects| format!("{} inactive", objects.len())).read_only()
}

fn references_in(root: &Element) -> Vec<Reference> {
    let reference = |element: &Element| Reference {
        uri: element.attribute("uri").into(),
        name: element.attribute("name").into(),
        kind: element.attribute("type").into(),
        parent_uri: element.attribute("parentUri").into(),
    };
    [root.at("entry/object/ref"), root.at("objectReference")].concat().into_iter().map(reference).collect()
}

impl Reference {
    /// Whether it is this object or one of its parts, such as a method.
    pub fn is_part_of(&self, object: &SourceUri) -> bool {
        SourceUri::parse(&self.uri).is_some_and(|own| own.object_uri() == object.object_uri())
    }
}
