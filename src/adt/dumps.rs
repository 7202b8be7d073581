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
    /// Known from `detail`, and on old releases from the feed.
    pub place: Option<Place>,
    /// What the feed says about it, as plain text.
    pub summary: String,
}

impl Dump {
    /// An id is made of fixed fields: date and time, server, user, client and work process.
    pub fn client(&self) -> Option<&str> {
        self.id.get(58..61).filter(|client| client.bytes().all(|byte| byte.is_ascii_digit()))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Feed {
    /// When it was made, by the clock that its dumps are timed with.
    pub time: String,
    /// Newest first.
    pub dumps: Vec<Dump>,
}

/// The feed, an entry, or an element of one. One type reads them all, and leaves empty what each lacks.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    id: String,
    title: String,
    summary: String,
    published: String,
    updated: String,
    name: String,
    #[serde(rename = "@term")]
    term: String,
    author: Vec<Entry>,
    category: Vec<Entry>,
    entry: Vec<Entry>,
}

impl From<Entry> for Dump {
    fn from(entry: Entry) -> Self {
        // The categories' labels are translated, but their order is fixed.
        let mut terms = entry.category.into_iter().map(|category| category.term);
        let (summary, place) = read_summary(&entry.summary);
        Self {
            id: id_in(&entry.id),
            error: terms.next().unwrap_or_default(),
            exception: String::new(),
            program: terms.next().unwrap_or_default(),
            text: entry.title,
            user: entry.author.into_iter().next().map(|author| author.name).unwrap_or_default(),
            time: entry.published,
            place,
            summary,
        }
    }
}

/// The text of an entry's HTML without its links, and the line that one of those leads to.
fn read_summary(html: &str) -> (String, Option<Place>) {
    let html = html.replace("&nbsp;", " ");
    let (mut text, mut place) = (String::new(), None);
    // Each piece is a tag, and the text after it.
    for piece in format!(">{html}").split('<') {
        let (tag, words) = piece.split_once('>').unwrap_or_default();
        match tag.split(' ').next().unwrap_or_default() {
            "a" => {
                let link = tag.split_once("href=\"").and_then(|(_, rest)| Place::parse(rest.split('"').next()?));
                place = place.or(link.filter(|link| link.position.is_some()));
                continue;
            }
            "br" | "br/" | "/p" | "/h4" | "/tr" => text.push('\n'),
            "h4" => text += "\n\n",
            "/td" => text.push(' '),
            _ => {}
        }
        text += &quick_xml::escape::unescape(words).unwrap_or(words.into());
    }
    (text.trim().into(), place)
}

/// The id in any URI of a dump, or the id itself, with its blanks encoded or not.
pub fn id_in(uri: &str) -> String {
    let id = uri.rsplit_once("/runtime/dump").and_then(|(_, rest)| rest.split('/').nth(1)).unwrap_or(uri);
    percent_decode_str(id).decode_utf8_lossy().into_owned()
}

/// The feed is the user's in all clients.
pub fn feed(user: &str, max: usize) -> Call<Feed> {
    let request = Request::get("/runtime/dumps").accept("application/atom+xml;type=feed").query("$top", max);
    let call = request.query("$query", format!("and(equals(user,{user}))")).reading(|response| {
        let feed: Entry = response.xml("feed")?;
        Ok(Feed { time: feed.updated, dumps: feed.entry.into_iter().map(Dump::from).collect() })
    });
    call.explained(|feed| format!("{} dumps", feed.dumps.len()))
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
        Ok(Dump { error, exception, program, user, time, place: place.or(known.place.clone()), ..known.clone() })
    });
    call.explained(|dump| dump.error.clone())
}

pub fn formatted(id: &str) -> Call<String> {
    let request = Request::get(&format!("/runtime/dump/{}/formatted", encode(id))).accept("text/plain");
    request.reading(|response| Ok(response.text()?.replace("\r\n", "\n")))
}
