//! Runtime errors.

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::call::{Call, Request, encode};
use super::uri::Place;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dump {
    pub id: String,
    pub error: String,
    pub exception: String,
    pub text: String,
    pub program: String,
    pub user: String,
    pub time: String,
    /// Known from `detail` only.
    pub place: Option<Place>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    id: String,
    title: String,
    published: String,
    name: String,
    #[serde(rename = "@term")]
    term: String,
    author: Vec<Entry>,
    category: Vec<Entry>,
    entry: Vec<Entry>,
}

/// The id in any URI of a dump.
pub fn id_in(uri: &str) -> String {
    percent_decode_str(uri.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy().into_owned()
}

/// Newest first.
pub fn list(user: &str, max: usize) -> Call<Vec<Dump>> {
    let request = Request::get("/runtime/dumps").accept("application/atom+xml;type=feed").query("$top", max);
    let call = request.query("$query", format!("and(equals(user,{user}))")).reading(|response| {
        let dumps = response.xml::<Entry>("feed")?.entry.into_iter().map(|entry| {
            // The categories' labels are translated, but their order is fixed.
            let mut terms = entry.category.into_iter().map(|category| category.term);
            Dump {
                id: id_in(&entry.id),
                error: terms.next().unwrap_or_default(),
                program: terms.next().unwrap_or_default(),
                text: entry.title,
                user: entry.author.into_iter().next().map(|author| author.name).unwrap_or_default(),
                time: entry.published,
                ..Dump::default()
            }
        });
        Ok(dumps.collect::<Vec<_>>())
    });
    call.explained(|dumps| format!("{} dumps", dumps.len()))
}

/// Completes what is known of a dump.
pub fn detail(known: Dump) -> Call<Dump> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Node {
        #[serde(rename = "@error")]
        error: String,
        #[serde(rename = "@exception")]
        exception: String,
        #[serde(rename = "@terminatedProgram")]
        program: String,
        #[serde(rename = "@author")]
        user: String,
        #[serde(rename = "@datetime")]
        time: String,
        #[serde(rename = "@relation")]
        relation: String,
        #[serde(rename = "@uri")]
        uri: String,
        links: super::xml::List<Node>,
    }
    let request = Request::get(&format!("/runtime/dump/{}", encode(&known.id)))
        .accept("application/vnd.sap.adt.runtime.dump.v1+xml");
    let call = request.reading(move |response| {
        let Node { error, exception, program, user, time, links, .. } = response.xml("dump")?;
        let place = links
            .items
            .iter()
            .find(|link| link.relation.ends_with("/termination"))
            .and_then(|link| Place::parse(&link.uri));
        Ok(Dump { error, exception, program, user, time, place, ..known.clone() })
    });
    call.explained(|dump| dump.error.clone())
}

pub fn formatted(id: &str) -> Call<String> {
    let request = Request::get(&format!("/runtime/dump/{}/formatted", encode(id))).accept("text/plain");
    request.reading(|response| Ok(response.text()?.replace("\r\n", "\n")))
}
