//! The systems that SAP Logon knows. Its file has no HTTP port and no client, so addresses can only be proposed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use url::Url;

use super::{read_text, variable};

const MAX_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub name: String,
    /// Files of the Java GUI have none.
    pub system_id: Option<String>,
    host: String,
    /// The two digits of the instance. A logon group has none, since its port is the message server's.
    instance: Option<u16>,
    pub has_router: bool,
}

#[derive(Default)]
pub struct Landscape {
    pub entries: Vec<Entry>,
    /// The included files that were not read. One on a web server is never fetched.
    pub unread: Vec<String>,
}

impl Entry {
    /// The likeliest is first.
    pub fn urls(&self) -> Vec<String> {
        let host = &self.host;
        let mut urls = vec![format!("https://{host}")];
        if let Some(instance) = self.instance {
            urls.extend([format!("https://{host}:443{instance:02}"), format!("http://{host}:80{instance:02}")]);
        }
        urls.retain(|url| Url::parse(url).is_ok_and(|url| url.username().is_empty() && url.path() == "/"));
        urls
    }

    pub fn has_short_host(&self) -> bool {
        !self.host.contains('.')
    }
}

/// Where SAP GUI keeps its list on this machine.
pub fn usual_file() -> Result<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let places = [
        variable("SAPLOGON_LSXML_FILE").map(PathBuf::from),
        variable("APPDATA").map(|folder| Path::new(&folder).join("SAP").join("Common").join("SAPUILandscape.xml")),
        Some(home.join("Library/Preferences/SAP/SAPGUILandscape.xml")),
        Some(home.join(".SAPGUI/SAPGUILandscape.xml")),
        Some(home.join(".SAPGUI/Configuration/SAPGUILandscape.xml")),
    ];
    let found = places.into_iter().flatten().find(|place| place.is_file());
    found.context("SAP Logon's list of systems was not found. Name its SAPUILandscape.xml after --from-sap-logon")
}

/// Reads a file, and those that it includes.
pub fn read(path: &Path) -> Result<Landscape> {
    let (files, unread) = read_with_includes(path)?;
    let mut landscape = Landscape { entries: Vec::new(), unread };

    // A system may name a message server that another file describes.
    let documents = files.iter().map(|(path, text)| parse(path, text)).collect::<Result<Vec<_>>>()?;
    let servers: Vec<Node> = documents.iter().flat_map(|document| named(document, "Messageserver")).collect();
    for service in documents.iter().flat_map(|document| named(document, "Service")) {
        landscape.entries.extend(entry(service, &servers).filter(|entry| !entry.urls().is_empty()));
    }

    landscape.entries.sort_by_key(|entry| entry.name.to_lowercase());
    landscape.entries.dedup();
    Ok(landscape)
}

/// The path and the text of one of SAP Logon's files.
type LandscapeFile = (PathBuf, String);

/// Also gives the names of the included files that could not be read.
fn read_with_includes(path: &Path) -> Result<(Vec<LandscapeFile>, Vec<String>)> {
    let mut files = vec![(path.to_owned(), read_text(path, MAX_BYTES)?)];
    let mut unread = Vec::new();

    let mut next = 0;
    while let Some((path, text)) = files.get(next).cloned() {
        next += 1;
        for url in named(&parse(&path, &text)?, "Include").filter_map(|include| include.attribute("url")) {
            let file = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
            if file.as_ref().is_some_and(|file| files.iter().any(|(known, _)| known == file)) {
                continue;
            }

            if let Some(file) = file
                && files.len() < MAX_FILES
                && let Ok(text) = read_text(&file, MAX_BYTES)
            {
                files.push((file, text));
            } else {
                unread.push(file_name_in(url).into());
            }
        }
    }
    Ok((files, unread))
}

/// Only the file's name is shown of an address, since the rest may hold a password.
fn file_name_in(url: &str) -> &str {
    url.rsplit(['/', '\\']).next().and_then(|name| name.split('?').next()).unwrap_or_default()
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<Document<'a>> {
    let problem = || format!("{} is not SAP Logon's SAPUILandscape.xml", path.display());
    let document = Document::parse(text.trim_start()).with_context(problem)?;
    ensure!(document.root_element().has_tag_name("Landscape"), problem());
    Ok(document)
}

fn named<'a>(document: &'a Document, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(move |node| node.has_tag_name(name))
}

fn entry(service: Node, message_servers: &[Node]) -> Option<Entry> {
    let filled = |name| service.attribute(name).map(str::trim).filter(|text| !text.is_empty());
    let (host, instance) = match filled("msid") {
        Some(id) => {
            (message_servers.iter().find(|server| server.attribute("uuid") == Some(id))?.attribute("host")?, None)
        }
        None => {
            let (host, port) = filled("server")?.rsplit_once(':')?;
            // The dispatcher of instance NN listens on port 32NN.
            (host, port.parse::<u16>().ok().filter(|port| port / 100 == 32).map(|port| port % 100))
        }
    };

    Some(Entry {
        name: filled("name")?.into(),
        system_id: filled("systemid").map(String::from),
        host: host.trim().to_lowercase(),
        instance,
        has_router: filled("routerid").is_some(),
    })
}
