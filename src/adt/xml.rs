//! Reading and writing XML.

use std::borrow::Cow;

use quick_xml::de::Deserializer;
use quick_xml::events::Event;
use quick_xml::{Reader, Writer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::call::Response;
use super::error::{Error, ErrorKind, Result, page_text};

pub const DEBUGGER_NAMESPACE: &str = "http://www.sap.com/adt/debugger";
pub const CORE_NAMESPACE: &str = "http://www.sap.com/adt/core";
const MAX_DEPTH: usize = 64;
/// Where Unicode has a visible sign for each control character.
const CONTROL_PICTURES: u32 = 0x2400;

/// ABAP's fields can hold any character, and SAP writes even those that XML forbids, such as `&#0;`. One of them must not
/// make a whole answer unreadable, so each becomes the sign that stands for it.
pub fn mend_references(text: &str) -> Cow<'_, str> {
    if memchr::memmem::find(text.as_bytes(), b"&#").is_none() {
        return text.into();
    }

    let mut pieces = text.split("&#");
    let mut mended = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_once(';').unwrap_or_default();
        let code = digits.strip_prefix('x').map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
        match code {
            Ok(0x9 | 0xA | 0xD | 0x20..0xD800 | 0xE000..0xFFFE | 0x10000..0x110000) => mended.extend(["&#", piece]),
            Ok(control @ ..0x20) => mended += &format!("&#{};{rest}", CONTROL_PICTURES + control),
            Ok(_) => mended.extend(["\u{fffd}", rest]),
            Err(_) => mended.extend(["&amp;#", piece]),
        }
    }
    mended.into()
}

pub fn read<T: DeserializeOwned>(text: &str, root: &str) -> Result<T> {
    let text = &*mend_references(text);
    check_root(text, root)?;
    let mut deserializer = Deserializer::from_str(text);
    deserializer.recursion_limit(MAX_DEPTH);
    T::deserialize(&mut deserializer).map_err(Error::unreadable)
}

/// serde would take any document for an empty one of ours. An empty `root` allows any name.
fn check_root(text: &str, root: &str) -> Result<()> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().map_err(Error::unreadable)? {
            Event::Start(tag) | Event::Empty(tag) if root.is_empty() || tag.local_name().as_ref() == root => {
                return Ok(());
            }
            Event::Start(_) | Event::Empty(_) | Event::Eof => {
                return Err(Error::unreadable(format!("it is no <{root}>")));
            }
            _ => {}
        }
    }
}

/// For a reader that recurses, and has no limit of its own.
pub fn is_shallow(text: &str) -> bool {
    let (mut reader, mut depth) = (Reader::from_str(text), 0);
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) if depth == MAX_DEPTH => return false,
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth -= 1,
            Ok(Event::Eof) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

impl Response {
    /// The body, unless it is a web page.
    pub fn text(&self) -> Result<&str> {
        if self.is_page() {
            let title = page_text(&self.body);
            let message = format!(
                "The server sent a web page (\"{title}\") in place of data. A logon page or a proxy is in the way."
            );
            return Err(Error::new(ErrorKind::Unreadable, message));
        }
        Ok(&self.body)
    }

    pub fn xml<T: DeserializeOwned>(&self, root: &str) -> Result<T> {
        read(self.text()?, root)
    }

    /// Serialised ABAP data. SAP sends no body when there is none.
    pub fn data<T: DeserializeOwned + Default>(&self) -> Result<T> {
        if self.body.is_empty() {
            Ok(T::default())
        } else {
            self.xml::<Envelope<T>>("abap").map(|envelope| envelope.values.data)
        }
    }
}

#[derive(Deserialize)]
struct Envelope<T> {
    values: Values<T>,
}

#[derive(Serialize, Deserialize)]
struct Values<T> {
    #[serde(rename = "DATA")]
    data: T,
}

/// An element whose children all are of one kind, whatever their name.
#[derive(Debug, Clone, Deserialize)]
pub struct List<T> {
    #[serde(rename = "$value", default = "Vec::new")]
    pub items: Vec<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new() }
    }
}

pub fn write(root: &str, value: &impl Serialize) -> String {
    let body = quick_xml::se::to_string_with_root(root, value).expect("our request types are all valid XML");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>{body}")
}

pub fn write_data(data: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Envelope<T> {
        #[serde(rename = "@xmlns:asx")]
        namespace: &'static str,
        #[serde(rename = "@version")]
        version: &'static str,
        #[serde(rename = "asx:values")]
        values: Values<T>,
    }
    write("asx:abap", &Envelope { namespace: "http://www.sap.com/abapxml", version: "1.0", values: Values { data } })
}

/// Indents the lines of `text` that are XML documents, and leaves the rest, such as a batch's headers.
pub fn indent(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let indented = if line.starts_with('<') { indent_document(line) } else { None };
        lines.push(indented.unwrap_or_else(|| line.into()));
    }
    lines.join("\n")
}

/// `None` for what is no XML.
fn indent_document(document: &str) -> Option<String> {
    let (mut reader, mut writer) = (Reader::from_str(document), Writer::new_with_indent(Vec::new(), ' ', 2));
    loop {
        match reader.read_event().ok()? {
            Event::Eof => return String::from_utf8(writer.into_inner()).ok(),
            event => writer.write_event(event).ok()?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    struct Tree {
        #[serde(default)]
        a: Vec<Tree>,
    }

    #[test]
    fn a_document_that_is_cut_off_anywhere_is_refused() {
        let whole = r#"<?xml version="1.0"?><a x="1"><a/><skipped><b>text</b></skipped><a><!-- c --></a><last/></a>"#;
        assert_eq!(read::<Tree>(whole, "a").unwrap().a.len(), 2);
        assert!(read::<Tree>(whole, "b").is_err());
        for end in 0..whole.len() {
            assert!(read::<Tree>(&whole[..end], "").is_err(), "{}", &whole[..end]);
        }
    }

    #[test]
    fn nesting_is_read_up_to_its_limit() {
        for (depth, is_read) in [(MAX_DEPTH, true), (MAX_DEPTH + 1, false), (100_000, false)] {
            let text = "<a>".repeat(depth) + &"</a>".repeat(depth);
            assert_eq!((read::<Tree>(&text, "a").is_ok(), is_shallow(&text)), (is_read, is_read), "{depth}");
        }
    }
}
