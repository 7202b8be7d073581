//! The runtime errors so far.

use quick_xml::escape::partial_escape;
use time::{Duration, UtcDateTime};

use super::dump_text::DumpText;
use super::http::{ADT, Answer, Request, Response, not_found};
use super::runs::rehearse;
use super::xml::{Element, element};
use super::{SERVER_NAME, Server};
use crate::clock;
use crate::sandbox::USER;
use crate::sandbox::runtime::{Dump, Machine};

/// It has dumped on the last two nights.
const NIGHTLY_JOB: &str = "ZSTOCK_PRICES";

pub struct RecordedDump {
    key: String,
    user: String,
    time: String,
    dump: Dump,
    text: DumpText,
}

impl RecordedDump {
    /// `number` tells apart the dumps of one second.
    fn new(dump: Dump, text: DumpText, user: &str, moment: UtcDateTime, number: usize) -> Self {
        let key = format!("{}{SERVER_NAME:32}{user:12}001{number:9}", clock::utc(moment, clock::ABAP_STAMP));
        Self { key: key.replace(' ', "%20"), user: user.into(), time: clock::utc(moment, clock::RFC_3339), dump, text }
    }

    fn in_feed(&self, is_old: bool) -> Element {
        let Self { key, user, time, dump, .. } = self;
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
        let chapters = self.text.chapters.iter().map(|(name, title, line)| {
            element("dump:chapter").with("name", name).with("title", title).with("line", line)
        });
        let root = root.child(links).child(element("dump:chapters").children(chapters));
        Response::typed("application/vnd.sap.adt.runtime.dump.v1+xml", root)
    }
}

impl Server {
    pub(super) fn record_dump(&self, machine: &Machine, dump: &Dump, user: &str) -> String {
        let (text, dumps) = (DumpText::of(machine, dump), &mut self.shared().dumps);
        let recorded = RecordedDump::new(dump.clone(), text, user, UtcDateTime::now(), dumps.len() + 1);
        let key = recorded.key.clone();
        dumps.push(recorded);
        key
    }

    fn dumps_of_last_nights(&self) -> Vec<RecordedDump> {
        let (_, dumped) = rehearse(self.loaded_repository(), |machine| machine.run_report(NIGHTLY_JOB, &[]).ok());
        let Some((dump, text)) = dumped else { return Vec::new() };

        let night = |days| UtcDateTime::now().replace_time(time::macros::time!(2:00)) - Duration::days(days);
        [2, 1].map(|days| RecordedDump::new(dump.clone(), text.clone(), USER, night(days), 0)).into()
    }

    pub(super) fn dumps(&self, request: &Request, segments: &[&str]) -> Answer {
        let earlier = self.earlier_dumps.get_or_init(|| self.dumps_of_last_nights());
        let shared = self.shared();
        let dumps = earlier.iter().chain(&shared.dumps);
        let entry = |key: &str| dumps.clone().find(|entry| entry.key == key).ok_or_else(|| not_found(key));

        match segments {
            ["dumps"] => {
                let query = request.optional("$query");
                let wanted = dumps.clone().rev().filter(|entry| query.is_empty() || query.contains(&entry.user));
                let top = request.optional("$top").parse().unwrap_or(50);
                let entries = wanted.take(top).map(|entry| entry.in_feed(self.is_old()));
                let feed = element("atom:feed").field("atom:updated", clock::utc(UtcDateTime::now(), clock::RFC_3339));
                Ok(Response::typed("application/atom+xml;type=feed", feed.children(entries)))
            }
            ["dump", ..] if self.is_old() => Err(not_found(&request.path)),
            ["dump", key] => Ok(entry(key)?.details()),
            ["dump", key, "formatted"] => Ok(Response::text(entry(key)?.text.lines.join("\n") + "\n")),
            _ => Err(not_found(&request.path)),
        }
    }
}
