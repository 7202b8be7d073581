//! Runtime errors.

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::call::{Call, Request, encode};
use super::feed::{self, Entry};
use super::html;
use super::uri::Place;

/// A runtime error, or an entry of the Gateway's error log.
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
    /// Known from `detail`.
    pub chapters: Vec<Chapter>,
    /// Known from the dump's text. Each has been caused by the next.
    pub exceptions: Vec<Raised>,
    /// For an error of the Gateway, what was called.
    pub path: Option<String>,
}

/// Titles are translated, so a chapter of the text is found by its name and its line.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Chapter {
    #[serde(rename = "@name")]
    pub name: String,
    /// Of its title, counted from 1.
    #[serde(rename = "@line")]
    pub line: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Raised {
    pub class: String,
    pub text: String,
    /// Those that have a value.
    pub attributes: Vec<(String, String)>,
}

impl Dump {
    pub fn is_of_gateway(&self) -> bool {
        super::gateway::is_error_id(&self.id)
    }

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

impl From<Entry> for Dump {
    fn from(entry: Entry) -> Self {
        // The categories' labels are translated, but their order is fixed.
        let mut terms = entry.category.iter().map(|category| category.term.clone());
        let (summary, place) = read_summary(&entry.summary);
        Self {
            id: id_in(&entry.id),
            error: terms.next().unwrap_or_default(),
            program: terms.next().unwrap_or_default(),
            user: entry.author().into(),
            text: entry.title,
            time: entry.published,
            place,
            summary,
            ..Self::default()
        }
    }
}

/// The text of an entry's HTML without its links, and the line that one of those leads to.
fn read_summary(summary: &str) -> (String, Option<Place>) {
    let (mut text, mut place) = (String::new(), None);
    for piece in html::pieces(summary) {
        place = place.or(piece.linked_line());
        if piece.name != "a" {
            text.extend([piece.layout(), &piece.text]);
        }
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
    let request = feed::request("/runtime/dumps").query("$top", max);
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
        chapters: super::xml::List<Chapter>,
    }

    let request = Request::get(&format!("/runtime/dump/{}", encode(&known.id)))
        .accept("application/vnd.sap.adt.runtime.dump.v1+xml");
    let call = request.reading(move |response| {
        let Node { error, exception, program, user, time, links, chapters, .. } = response.xml("dump")?;
        let place = links
            .items
            .iter()
            .find(|link| link.relation.ends_with("/termination"))
            .and_then(|link| Place::parse(&link.uri));
        Ok(Dump {
            error,
            exception,
            program,
            user,
            time,
            place: place.or(known.place.clone()),
            chapters: chapters.items,
            ..known.clone()
        })
    });
    call.explained(|dump| dump.error.clone())
}

pub fn formatted(id: &str) -> Call<String> {
    let request = Request::get(&format!("/runtime/dump/{}/formatted", encode(id))).accept("text/plain");
    request.reading(|response| Ok(response.text()?.replace("\r\n", "\n")))
}
