//! JSON and XML laid out for reading. Only the blanks between tokens change, so numbers, escapes and order stay.

use quick_xml::Reader;
use quick_xml::events::Event;

/// A document that is nested more deeply is left as it is, since its indentation would dwarf it.
const MAX_DEPTH: usize = 40;

/// Gives `None` unless the text is a whole JSON object or array, or a whole XML document.
pub fn document(text: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    match text.chars().next()? {
        '{' | '[' => json(text),
        '<' => xml(text),
        _ => None,
    }
}

/// The text, indented if it is a document.
pub fn if_document(text: String) -> String {
    document(&text).unwrap_or(text)
}

/// Indents the body of an HTTP answer, which follows its status line.
pub fn http_answer(output: &str) -> Option<String> {
    let (status, body) = output.strip_prefix("HTTP ")?.split_once('\n')?;
    Some(format!("HTTP {status}\n{}", document(body)?))
}

fn begin_line(out: &mut String, depth: usize) {
    if !out.is_empty() {
        out.push('\n');
    }
    out.extend(std::iter::repeat_n("  ", depth));
}

fn json(text: &str) -> Option<String> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;

    let mut out = String::new();
    let mut depth = 0;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(if first == '"' { string_length(rest) } else { first.len_utf8() });
        rest = after.trim_start();

        match first {
            // An empty object or array stays on one line.
            '{' | '[' if rest.starts_with(['}', ']']) => {
                out.extend([token, &rest[..1]]);
                rest = rest[1..].trim_start();
            }
            '{' | '[' if depth == MAX_DEPTH => return None,
            ',' => {
                out += token;
                begin_line(&mut out, depth);
            }
            '{' | '[' => {
                depth += 1;
                out += token;
                begin_line(&mut out, depth);
            }
            '}' | ']' => {
                depth -= 1;
                begin_line(&mut out, depth);
                out += token;
            }
            ':' => out += ": ",
            _ => out += token,
        }
    }
    Some(out)
}

/// The length of the JSON string that `text` starts with, with its quotes.
fn string_length(text: &str) -> usize {
    let mut at = 1;
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// An element whose end tag is yet to come.
struct Element {
    /// Where its content starts, in the text and in the output.
    content: usize,
    indented_content: usize,
    has_children: bool,
    has_text: bool,
}

fn xml(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    let mut out = String::new();
    let mut open: Vec<Element> = Vec::new();

    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().ok()?;
        let end = reader.buffer_position() as usize;
        let token = text.get(start..end)?;

        match event {
            Event::Eof => return open.is_empty().then_some(out),
            Event::Text(_) if token.trim_ascii().is_empty() => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => open.last_mut()?.has_text = true,
            Event::End(_) => {
                let element = open.pop()?;
                if element.has_children && !element.has_text {
                    begin_line(&mut out, open.len());
                } else {
                    // Beside text, every blank is content.
                    out.truncate(element.indented_content);
                    out += &text[element.content..start];
                }
                out += token;
            }
            _ => {
                if open.len() > MAX_DEPTH {
                    return None;
                }

                begin_line(&mut out, open.len());
                out += token;
                if let Some(parent) = open.last_mut() {
                    parent.has_children = true;
                }
                if matches!(event, Event::Start(_)) {
                    open.push(Element {
                        content: end,
                        indented_content: out.len(),
                        has_children: false,
                        has_text: false,
                    });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_numbers_escapes_order_and_repeated_keys() {
        let text = r#" {"z":1.10,"a" :[1E400, -0,{ },[]],"z":"ä \"{,\\","n":12345678901234567890123}"#;
        let indented = "{\n  \"z\": 1.10,\n  \"a\": [\n    1E400,\n    -0,\n    {},\n    []\n  ],\n  \
                        \"z\": \"ä \\\"{,\\\\\",\n  \"n\": 12345678901234567890123\n}";
        assert_eq!(document(text).unwrap(), indented);
        assert_eq!(document(indented).unwrap(), indented);
    }

    #[test]
    fn xml_keeps_its_text_and_attributes() {
        let text = "<?xml version='1.0'?><a z='1'  b=\">\">\r\n<m:b> 1.10 </m:b><c/><d> </d><p><i/> &amp; <i/></p></a>";
        let indented = "<?xml version='1.0'?>\n<a z='1'  b=\">\">\n  <m:b> 1.10 </m:b>\n  <c/>\n  <d> </d>\n  \
                        <p><i/> &amp; <i/></p>\n</a>";
        assert_eq!(document(text).unwrap(), indented);
    }

    #[test]
    fn what_is_no_whole_document_is_left_alone() {
        let deep_json = "[".repeat(100_000) + &"]".repeat(100_000);
        let deep_xml = "<a>".repeat(100_000) + &"</a>".repeat(100_000);
        for text in
            ["", "12", "{O:1*}", "{\"a\":1…", "[1] x", "<a><b></a>", "<a>", "<a/> x", "< 5", &deep_json, &deep_xml]
        {
            assert_eq!(document(text), None);
        }
    }
}
