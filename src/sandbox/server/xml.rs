//! Builds the XML of answers, and reads that of requests.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use quick_xml::escape::{escape, partial_escape};
use roxmltree::Node;

const NAMESPACES: [(&str, &str); 23] = [
    ("abapsource", "http://www.sap.com/adt/abapsource"),
    ("adtcore", "http://www.sap.com/adt/core"),
    ("app", "http://www.w3.org/2007/app"),
    ("asx", "http://www.sap.com/abapxml"),
    ("atom", "http://www.w3.org/2005/Atom"),
    ("aunit", "http://www.sap.com/adt/aunit"),
    ("class", "http://www.sap.com/adt/oo/classes"),
    ("cov", "http://www.sap.com/adt/cov"),
    ("trc", "http://www.sap.com/adt/runtime/traces/abaptraces"),
    ("dataPreview", "http://www.sap.com/adt/dataPreview"),
    ("dbg", "http://www.sap.com/adt/debugger"),
    ("dump", "http://www.sap.com/adt/categories/dump"),
    ("exc", "http://www.sap.com/abapxml/types/communicationframework"),
    ("nameditem", "http://www.sap.com/adt/nameditem"),
    ("blue", "http://www.sap.com/wbobj/dictionary/dtel"),
    ("chkl", "http://www.sap.com/abapxml/checklist"),
    ("chkrun", "http://www.sap.com/adt/checkrun"),
    ("doma", "http://www.sap.com/dictionary/domain"),
    ("dtel", "http://www.sap.com/adt/dictionary/dataelements"),
    ("ioc", "http://www.sap.com/abapxml/inactiveCtsObjects"),
    ("mc", "http://www.sap.com/adt/MessageClass"),
    ("srvb", "http://www.sap.com/adt/ddic/ServiceBindings"),
    ("usageReferences", "http://www.sap.com/adt/ris/usageReferences"),
];

#[derive(Clone)]
pub struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

pub fn element(name: &'static str) -> Element {
    Element { name, attributes: String::new(), content: String::new() }
}

/// The envelope of serialised ABAP data.
pub fn asx(data: impl IntoIterator<Item = Element>) -> Element {
    element("asx:abap").with("version", "1.0").child(element("asx:values").child(element("DATA").children(data)))
}

/// Writes control characters as references, as SAP does, since a parser would refuse or change them.
fn with_references<'a>(text: &'a str, harmless: &[char]) -> Cow<'a, str> {
    if text.as_bytes().iter().all(|byte| *byte >= b' ') {
        return text.into();
    }

    let mut written = String::with_capacity(text.len());
    for character in text.chars() {
        if character < ' ' && !harmless.contains(&character) {
            written += &format!("&#{};", character as u32);
        } else {
            written.push(character);
        }
    }
    written.into()
}

impl Element {
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        for piece in [" ", name, "=\"", &with_references(&escape(value.to_string()), &[]), "\""] {
            self.attributes.push_str(piece);
        }
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Attributes written as `name=value`, between blanks.
    pub fn with_fixed(mut self, pairs: &str) -> Self {
        for (name, value) in pairs.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            self = self.with(name, value);
        }
        self
    }

    pub fn text(mut self, text: impl Display) -> Self {
        self.content += &with_references(&partial_escape(text.to_string()), &['\t', '\n']);
        self
    }

    pub fn field(self, name: &'static str, text: impl Display) -> Self {
        self.child(element(name).text(text))
    }

    /// Many fields of one name, written in place.
    pub fn fields(mut self, name: &str, texts: &[String]) -> Self {
        for text in texts {
            if text.is_empty() {
                self.content.extend(["<", name, "/>"]);
            } else {
                self.content.extend(["<", name, ">", &with_references(&partial_escape(text), &[]), "</", name, ">"]);
            }
        }
        self
    }

    /// Fields written as `NAME=value`, or as `NAME` when empty.
    pub fn fixed_fields(mut self, pairs: &'static str) -> Self {
        for pair in pairs.split_whitespace() {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            self = self.field(name, value);
        }
        self
    }

    pub fn child(mut self, child: Element) -> Self {
        // Writing to a string cannot fail.
        let _ = write!(self.content, "{child}");
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Element>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    pub fn is_empty(&self) -> bool {
        self.content.is_empty()
    }

    pub fn document(mut self) -> String {
        for (prefix, uri) in NAMESPACES {
            let used = format!("{prefix}:");
            // A page of rows is searched once for each prefix, so the search has to be quick.
            let has_prefix = |part: &str| memchr::memmem::find(part.as_bytes(), used.as_bytes()).is_some();
            if has_prefix(self.name) || has_prefix(&self.attributes) || has_prefix(&self.content) {
                self = self.with(&format!("xmlns:{prefix}"), uri);
            }
        }
        format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>{self}")
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, attributes, content } = self;
        if content.is_empty() {
            write!(out, "<{name}{attributes}/>")
        } else {
            write!(out, "<{name}{attributes}>{content}</{name}>")
        }
    }
}

pub fn named<'a, 'input>(root: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    root.descendants().filter(move |node| node.tag_name().name() == name)
}

pub fn core_uri<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attribute(("http://www.sap.com/adt/core", "uri"))
}
