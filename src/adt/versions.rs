//! The versions of a source. SAP makes one when a transport request is released, so a local object has none.

use super::call::{Query, Request};
use super::feed::{self, Entry};
use super::uri::{ObjectKind, SourceUri};

const ACTIVE: &str = "00000";
const INACTIVE: &str = "99999";

/// What SAP does not know of one is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Version {
    /// Five digits.
    pub number: String,
    pub time: String,
    pub author: String,
    pub transport: String,
    /// That of the transport request.
    pub description: String,
    content: String,
}

impl Version {
    pub fn active() -> Self {
        Self { number: ACTIVE.into(), ..Self::default() }
    }

    pub fn is_active(&self) -> bool {
        self.number == ACTIVE
    }

    /// Its transport request, where it has one.
    pub fn name(&self) -> String {
        match self.transport.as_str() {
            "" if self.is_active() => "active".into(),
            "" => format!("version {}", self.number),
            transport => transport.into(),
        }
    }

    fn of(entry: Entry) -> Self {
        let transport = entry.link.iter().find(|link| link.relation.ends_with("/transport/request"));
        Self {
            author: entry.author().into(),
            transport: transport.map(|link| link.name.clone()).unwrap_or_default(),
            content: entry.content.first().map(|content| content.source.clone()).unwrap_or_default(),
            number: entry.id,
            time: entry.updated,
            description: entry.title,
        }
    }
}

/// The active version is first, and then come the others from the newest on.
pub fn list(source: &SourceUri) -> Query<Vec<Version>> {
    let path = match source.kind() {
        ObjectKind::Class => format!("{}/includes/{}/versions", source.object_uri(), source.include()),
        _ => format!("{source}/versions"),
    };

    let object = source.object_uri().to_owned();
    let call = feed::request(&path).reading(move |response| {
        let mut versions: Vec<Version> = response.xml::<Entry>("feed")?.entry.into_iter().map(Version::of).collect();
        // A text is fetched from the address that the feed gives, so that must be the object's own.
        let is_of_object = |content: &str| content.to_lowercase().starts_with(&object) && !content.contains("..");
        versions.retain(|version| version.number != INACTIVE && is_of_object(&version.content));

        versions.push(Version::active());
        versions.sort_by(|a, b| b.is_active().cmp(&a.is_active()).then(b.number.cmp(&a.number)));
        versions.dedup_by(|later, first| later.number == first.number);
        Ok(versions)
    });
    call.explained(|versions| format!("{} earlier versions", versions.len() - 1)).read_only()
}

pub fn text(version: &Version) -> Query<String> {
    let request = Request::get(&version.content).accept("text/plain");
    let call = request.reading(|response| Ok(response.text()?.replace("\r\n", "\n")));
    let number = version.number.clone();
    call.explained(move |text| format!("{} lines of version {number}", text.lines().count())).read_only()
}
