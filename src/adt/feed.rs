//! Atom feeds, in which SAP lists dumps, errors, versions and profiles.

use serde::Deserialize;

use super::call::Request;

pub const MEDIA_TYPE: &str = "application/atom+xml;type=feed";

/// A feed, an entry, or an element of one. One type reads them all, and leaves empty what each lacks.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub summary: String,
    pub published: String,
    pub updated: String,
    name: String,
    author: Vec<Entry>,
    pub category: Vec<Reference>,
    pub content: Vec<Reference>,
    pub link: Vec<Reference>,
    pub entry: Vec<Entry>,
}

/// An element of an entry that has only attributes.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Reference {
    #[serde(rename = "@term")]
    pub term: String,
    #[serde(rename = "@src")]
    pub source: String,
    #[serde(rename = "@rel")]
    pub relation: String,
    #[serde(rename = "@name")]
    pub name: String,
}

impl Entry {
    pub fn author(&self) -> &str {
        self.author.first().map_or("", |author| &author.name)
    }
}

pub fn request(path: &str) -> Request {
    Request::get(path).accept(MEDIA_TYPE)
}
