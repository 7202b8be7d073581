//! The HTML in SAP's feeds and error pages. It is not well formed, so it is read as a row of tags and texts.

use super::uri::Place;

/// A tag, and the text between it and the next.
pub struct Piece<'a> {
    /// Such as `td` or `/tr`. It is empty for the text before the first tag.
    pub name: &'a str,
    attributes: &'a str,
    pub text: String,
}

pub fn pieces(html: &str) -> impl Iterator<Item = Piece<'_>> {
    html.split('<').enumerate().map(|(index, piece)| {
        let (tag, words) = if index == 0 { ("", piece) } else { piece.split_once('>').unwrap_or_default() };
        let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));

        let words = words.replace("&nbsp;", " ").replace("&ndash;", "-");
        let text = quick_xml::escape::unescape(&words).map_or_else(|_| words.clone(), Into::into);
        Piece { name, attributes, text }
    })
}

impl Piece<'_> {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.split_once(&format!("{name}=\""))?.1.split('"').next()
    }

    /// The line of source that a link leads to.
    pub fn linked_line(&self) -> Option<Place> {
        Place::parse(self.attribute("href")?).filter(|place| self.name == "a" && place.position.is_some())
    }

    /// What stands for the tag in plain text.
    pub fn layout(&self) -> &'static str {
        match self.name {
            "br" | "br/" | "/p" | "/h4" | "/tr" => "\n",
            "h4" => "\n\n",
            "/td" | "/th" => " ",
            _ => "",
        }
    }
}
