//! The versions of sources, which only the package that records its changes has.

use time::{Duration, UtcDateTime};

use super::Server;
use super::http::{Answer, Request, Response, not_found};
use super::xml::{Element, element};
use crate::clock;
use crate::sandbox::USER;
use crate::sandbox::repository::{RECORDED_PACKAGE, SourceFile};

/// A transport request that was released before the sandbox was started.
struct Release {
    transport: &'static str,
    description: &'static str,
    author: &'static str,
    days_ago: i64,
    /// For a change of `ZCL_STOCK`: the code that it has brought, and what stood there before.
    change: Option<(&'static str, &'static str)>,
}

/// The newest is first.
const RELEASES: [Release; 3] = [
    Release {
        transport: "SBXK899931",
        description: "Stock: tidy up",
        author: "TESTER",
        days_ago: 4,
        change: Some((
            "lv_free = mv_quantity - io_rule->reserve( mv_quantity ).",
            "lv_free = floor( mv_quantity - io_rule->reserve( mv_quantity ) ).",
        )),
    },
    Release {
        transport: "SBXK899874",
        description: "Stock: one plant at a time",
        author: USER,
        days_ago: 45,
        change: Some(("WHERE matnr = @iv_material AND werks = @iv_plant", "WHERE matnr = @iv_material")),
    },
    Release { transport: "SBXK899802", description: "Stock: first version", author: USER, days_ago: 200, change: None },
];

/// Each with its text, the newest first.
fn versions_of(file: &SourceFile) -> Vec<(&'static Release, String)> {
    let (mut text, mut versions) = (file.text.clone(), Vec::new());
    for release in RELEASES.iter().filter(|_| file.package == RECORDED_PACKAGE) {
        match release.change {
            Some((brought, before)) if file.object == "ZCL_STOCK" => {
                versions.push((release, text.clone()));
                text = text.replacen(brought, before, 1);
            }
            Some(_) => {}
            None => versions.push((release, text.clone())),
        }
    }
    versions
}

fn entry(feed: &str, number: usize, release: Option<&Release>) -> Element {
    let content = element("atom:content")
        .with("type", "text/plain")
        .with("src", format!("{feed}/19700101000000/{number:05}/content"));
    let author = element("atom:author").field("atom:name", release.map_or(USER, |release| release.author));
    let time = UtcDateTime::now() - Duration::days(release.map_or(0, |release| release.days_ago));

    let mut entry = element("atom:entry").child(author).child(content).field("atom:id", format!("{number:05}"));
    if let Some(Release { transport, description, .. }) = release {
        let link = element("atom:link")
            .with("adtcore:name", transport)
            .with("href", format!("/sap/bc/adt/cts/transportrequests/{transport}"));
        let link = link.with("rel", "http://www.sap.com/adt/relations/transport/request").with("title", description);
        entry = entry.child(link).field("atom:title", description);
    }
    entry.field("atom:updated", clock::utc(time, clock::RFC_3339))
}

impl Server {
    /// For a path with `/versions` in it.
    pub(super) fn versions(&self, request: &Request) -> Answer {
        let missing = || not_found(&request.path);
        let (source, rest) = request.path.split_once("/versions").ok_or_else(missing)?;
        let uri = source.replace("/includes/main", "/source/main");

        let active = self.repository().file(&uri).ok_or_else(missing)?.text.clone();
        let versions = self.loaded_repository().file(&uri).map(|file| versions_of(file)).unwrap_or_default();
        if let Some(number) = rest.split('/').nth(2) {
            let text = match number.parse::<usize>().map_err(|_| missing())? {
                0 => &active,
                number => &versions.iter().rev().nth(number - 1).ok_or_else(missing)?.1,
            };
            return Ok(Response::text(text.replace("\r\n", "\n").replace('\n', "\r\n")));
        }

        let unchanged_since = versions.first().filter(|(_, text)| *text == active).map(|(release, _)| *release);
        let numbered = versions.iter().zip((1..=versions.len()).rev());
        let earlier = numbered.map(|((release, _), number)| entry(&request.path, number, Some(release)));
        let feed = element("atom:feed").child(entry(&request.path, 0, unchanged_since)).children(earlier);
        Ok(Response::typed("application/atom+xml;type=feed", feed))
    }
}
