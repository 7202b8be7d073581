//! The runtime errors so far.

use quick_xml::escape::partial_escape;
use time::UtcDateTime;

use super::http::{ADT, Answer, Request, Response, not_found};
use super::xml::{Element, element};
use super::{SERVER_NAME, Server};
use crate::clock;
use crate::sandbox::runtime::Dump;

pub struct RecordedDump {
    key: String,
    user: String,
    time: String,
    dump: Dump,
}

impl RecordedDump {
    fn in_feed(&self, is_old: bool) -> Element {
        let Self { key, user, time, dump } = self;
        let category = |term, label| element("atom:category").with("term", term).with("label", label);
        let id = format!("{ADT}/vit/runtime/dumps/{key}");
        // 7.50 has no resource for one dump, so its summary is all that tells where the run ended.
        let summary = is_old.then(|| self.summary(&id));

        element("atom:entry")
            .child(element("atom:author").field("atom:name", user))
            .child(category(&dump.error, "ABAP runtime error"))
            .child(category(&dump.program, "Terminated ABAP program"))
            .field("atom:id", id)
            .field("atom:published", time)
            .children(summary)
            .field("atom:title", &dump.text)
            .field("atom:updated", time)
    }

    fn summary(&self, id: &str) -> Element {
        let dump = &self.dump;
        let gui = element("a").with("href", format!("adt://SBX{id}")).text("Show in SAP GUI");
        let code = element("a").with("title", "Show Abortion in Code");
        let code = code.with("href", format!("adt://SBX{}", dump.spot.uri())).text("Show Abortion in Code");
        let heading = element("h4").with("id", "WHATHAPPENED").text("What happened?");

        let html = format!("{}{heading}{}", element("p").child(gui).child(code), partial_escape(&dump.text));
        element("atom:summary").with("type", "html").text(html)
    }

    /// The answer for this dump's own resource.
    fn details(&self) -> Response {
        let Self { user, time, dump, .. } = self;
        let link = element("dump:link").with("relation", "http://www.sap.com/adt/relations/runtime/dump/termination");
        let links = element("dump:links")
            .child(link.with("uri", format!("adt://SBX{}", dump.spot.uri())).with("contentType", ""));

        let root = element("dump:dump")
            .with("title", format!("Runtime Error: {} {time} {user}", dump.error))
            .with("error", &dump.error);
        let root = root.with("author", user).with("exception", dump.exception.as_deref().unwrap_or_default());
        let root = root.with("terminatedProgram", &dump.program).with("datetime", time);
        Response::typed("application/vnd.sap.adt.runtime.dump.v1+xml", root.child(links))
    }
}

impl Server {
    pub(super) fn record_dump(&self, dump: &Dump, user: &str) -> String {
        let (dumps, now) = (&mut self.shared().dumps, UtcDateTime::now());
        let key = format!("{}{SERVER_NAME:32}{user:12}001{:9}", clock::utc(now, clock::ABAP_STAMP), dumps.len() + 1)
            .replace(' ', "%20");
        dumps.push(RecordedDump {
            key: key.clone(),
            user: user.into(),
            time: clock::utc(now, clock::RFC_3339),
            dump: dump.clone(),
        });
        key
    }

    pub(super) fn dumps(&self, request: &Request, segments: &[&str]) -> Answer {
        let dumps = &self.shared().dumps;
        let entry = |key: &str| dumps.iter().find(|entry| entry.key == key).ok_or_else(|| not_found(key));

        match segments {
            ["dumps"] => {
                let query = request.optional("$query");
                let wanted = dumps.iter().rev().filter(|entry| query.is_empty() || query.contains(&entry.user));
                let top = request.optional("$top").parse().unwrap_or(50);
                let entries = wanted.take(top).map(|entry| entry.in_feed(self.is_old()));
                let feed = element("atom:feed").field("atom:updated", clock::utc(UtcDateTime::now(), clock::RFC_3339));
                Ok(Response::typed("application/atom+xml;type=feed", feed.children(entries)))
            }
            ["dump", ..] if self.is_old() => Err(not_found(&request.path)),
            ["dump", key] => Ok(entry(key)?.details()),
            ["dump", key, "formatted"] => {
                let Dump { error, text, spot, .. } = &entry(key)?.dump;
                Ok(Response::text(format!(
                    "Runtime error  {error}\n\n{text}\n\nLine {} of {}:\n  {}",
                    spot.line,
                    spot.file.title(),
                    spot.text
                )))
            }
            _ => Err(not_found(&request.path)),
        }
    }
}
