//! An answer as it came, for callers that pass on every attribute of SAP's.

use std::sync::Arc;

const MAX_NODES: u32 = 2_000_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Verbatim(Arc<str>);

#[derive(Debug, Clone, Default)]
pub struct Element {
    /// Without its prefix.
    pub name: String,
    /// With their prefixes.
    pub attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl From<&str> for Verbatim {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Verbatim {
    pub fn text(&self) -> &str {
        &self.0
    }

    /// An empty element if the answer is no XML.
    pub fn root(&self) -> Element {
        let options = roxmltree::ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
        let text = super::xml::mend_references(&self.0);
        if !super::xml::is_shallow(&text) {
            return Element::default();
        }
        match roxmltree::Document::parse_with_options(&text, options) {
            Ok(document) => Element::of(document.root_element()),
            Err(_) => Element::default(),
        }
    }
}

impl Element {
    fn of(node: roxmltree::Node) -> Self {
        let mut attributes = Vec::new();
        for attribute in node.attributes() {
            let name = match attribute.namespace().and_then(|namespace| node.lookup_prefix(namespace)) {
                Some(prefix) => format!("{prefix}:{}", attribute.name()),
                None => attribute.name().into(),
            };
            attributes.push((name, attribute.value().into()));
        }

        Self {
            name: node.tag_name().name().into(),
            attributes,
            text: node.text().unwrap_or_default().into(),
            children: node.children().filter(roxmltree::Node::is_element).map(Self::of).collect(),
        }
    }

    /// By its name without a prefix.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(known, _)| known.rsplit(':').next() == Some(name)).map_or("", |(_, value)| value)
    }

    /// The elements at a path of names, such as `values/DATA`.
    pub fn at(&self, path: &str) -> Vec<&Element> {
        let mut found = vec![self];
        for name in path.split('/') {
            found = found.into_iter().flat_map(|parent| &parent.children).filter(|child| child.name == name).collect();
        }
        found
    }
}
