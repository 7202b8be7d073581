//! The error log of SAP Gateway, which has what went wrong in OData calls.

use percent_encoding::percent_decode_str;

use super::call::{Call, Request, encode};
use super::dumps::Dump;
use super::error::{Error, ErrorKind, Result};
use super::feed::{self, Entry};
use super::html;
use super::uri::Place;

pub const ERROR_LOG: &str = "/gw/errorlog";
const KINDS: [&str; 2] = ["Frontend", "Backend"];

/// What the page of one error says.
#[derive(Debug, Default)]
pub struct Page {
    /// Where its exceptions were raised, the first one first, and then the stack from the inside out.
    pub places: Vec<Place>,
    /// The class of the exception that was raised first.
    pub exception: String,
    pub path: Option<String>,
    /// Each row of its tables, as a label and a value.
    pub facts: Vec<(String, String)>,
    pub text: String,
}

pub fn is_error_id(id: &str) -> bool {
    KINDS.iter().any(|kind| id.trim().starts_with(&format!("{kind}Error/")))
}

/// Newest first. No recording shows the filter by user, so the caller applies it too.
pub fn errors(user: Option<&str>, max: usize) -> Call<Vec<Dump>> {
    let filter = user.map(|user| format!("and(equals(username,{user}))"));
    let call = feed::request(ERROR_LOG).query("$top", max).optional("$query", filter).reading(|response| {
        let mut errors: Vec<Dump> = response.xml::<Entry>("feed")?.entry.into_iter().map(error_in).collect();
        errors.retain(|error| is_error_id(&error.id));
        errors.sort_by(|a, b| b.time.cmp(&a.time));
        Ok(errors)
    });
    call.explained(|errors| format!("{} errors", errors.len()))
}

/// The title reads `Frontend Error: text`, and the author `USER (name)`.
fn error_in(entry: Entry) -> Dump {
    let (kind, text) = entry.title.split_once(':').unwrap_or((&entry.title, ""));
    Dump {
        error: kind.trim().into(),
        text: text.trim().into(),
        user: entry.author().split(' ').next().unwrap_or_default().into(),
        time: if entry.updated.is_empty() { entry.published } else { entry.updated },
        id: entry.id,
        ..Dump::default()
    }
}

pub fn page(id: &str) -> Call<Page> {
    let mut segments = id.trim().split('/');
    let (kind, operation) = (segments.next().unwrap_or_default(), segments.next().unwrap_or_default());
    // On BTP an id ends in a time, and the kind in the page's address has a blank.
    let kind = if segments.next().is_some() { kind.replace("Error", " Error") } else { kind.into() };

    let request = Request::get(&format!("{ERROR_LOG}/{}/{}", encode(&kind), encode(operation)));
    let request = Request { takes_any_answer: true, ..request.accept("text/html, */*;q=0.5") };
    let call = request.reading(|response| Error::in_answer(response).map_or_else(|| read_page(&response.body), Err));
    call.explained(|page| page.exception.clone())
}

fn read_page(html: &str) -> Result<Page> {
    let mut page = Page::default();
    let (mut section, mut cells, mut raised_at) = (String::new(), Vec::<String>::new(), Vec::new());

    for piece in html::pieces(html) {
        match piece.name {
            "h4" if let Some(id) = piece.attribute("id") => section = id.into(),
            "td" => cells.push(String::new()),
            "/tr" => page.add_row(&section, &std::mem::take(&mut cells)),
            _ => {}
        }
        // The extract of the source is a table of two cells, which has no use as text.
        if piece.name == "style" || section == "SOURCE" {
            continue;
        }

        let places = if section == "STACK" { &mut page.places } else { &mut raised_at };
        places.extend(piece.linked_line());
        page.text.extend([piece.layout(), &piece.text]);
        if let Some(cell) = cells.last_mut() {
            *cell += &piece.text;
        }
    }

    if section.is_empty() {
        return Err(Error::unreadable("it is no page of the Gateway's error log"));
    }
    // For an id that it does not know, SAP gives a page with nothing in it.
    if page.facts.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, "The Gateway's log has no error of this id. List its errors."));
    }
    page.places.splice(0..0, raised_at.into_iter().rev());
    page.text = page.text.trim().into();
    Ok(page)
}

impl Page {
    /// The context is a tree, in which each exception stands above the one that has caused it.
    fn add_row(&mut self, section: &str, cells: &[String]) {
        let [label, value] = cells else { return };
        let (label, value) = (label.trim_matches([' ', '-']), value.trim());
        if section == "CONTEXT" && value.is_empty() && label.contains("CX_") {
            self.exception = label.into();
        }
        if label == "REQUEST_URI" && value.starts_with('/') {
            self.path = Some(value.into());
        }
        if !value.is_empty() && section != "SOURCE" {
            self.facts.push((label.into(), value.into()));
        }
    }

    /// The parameters in the query of its path, as they stand there.
    pub fn parameters(&self) -> impl Iterator<Item = (String, &str)> {
        let query = self.path.as_deref().and_then(|path| path.split_once('?')).map_or("", |(_, query)| query);
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (percent_decode_str(name).decode_utf8_lossy().into(), value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_of_a_page_follows_the_form_of_its_id() {
        assert_eq!(page("BackendError/0A").request.target, "/sap/bc/adt/gw/errorlog/BackendError/0A");
        assert_eq!(page("FrontendError/0A/2026.1").request.target, "/sap/bc/adt/gw/errorlog/Frontend%20Error/0A");
    }

    #[test]
    fn a_page_with_broken_quotes_and_open_links_is_read() {
        let link = |name: &str| format!("<a  href=\"adt://A/sap/bc/adt/oo/classes/{name}/source/main#start=7\">");
        let html = format!(
            "<h4 id=\"CONTEXT\"><u>Context</u></h4><table><tr><td><b>&nbsp;&ndash;/A/CX_OUTER</b></td><td></td></tr>\
             <tr><td>Raise Location</td><td>{}x</td></tr><tr><td>&ndash;ZCX_INNER</td><td></td></tr>\
             <tr><td>Raise Location</td><td>{}y</td></tr><tr><td>REQUEST_URI</td><td>/a?b=1&amp;c=2</td></tr></table>\
             <h4 id=\"SOURCE\"></h4><style>a {{}}</style><span class=\"n style=\"x;\">>></span>\
             <h4 id=\"STACK\"></h4><tr><td>{}1</td></tr>",
            link("cl_outer"),
            link("zcl_inner"),
            link("zcl_top"),
        );
        let page = read_page(&html).unwrap();
        let objects: Vec<_> = page.places.iter().map(|place| place.source.name()).collect();
        assert_eq!(objects, ["ZCL_INNER", "CL_OUTER", "ZCL_TOP"]);
        assert_eq!((&*page.exception, page.path.as_deref()), ("ZCX_INNER", Some("/a?b=1&c=2")));

        let empty = "<h4 id=\"HEADER\"></h4><tr><td>Type</td><td> </td></tr>";
        assert_eq!(read_page(empty).unwrap_err().kind, ErrorKind::NotFound);
    }
}
