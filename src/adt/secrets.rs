//! Where a program's secrets stand in SAP's requests and answers: noting them, and hiding them.

use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};
use memchr::memmem;

use crate::secrets::{
    AUTHORIZATION_SCHEMES, HIDDEN, NAME_PARTS, Secrets, SeenSecrets, credentials_in_header, id_names_a_secret,
    names_a_secret,
};

/// Each of these begins the XML of one variable, cell, column, watchpoint or breakpoint.
static RECORD_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<(?:\w+:)?(?:STPDA_ADT_VARIABLE|field|columns|watchpoint|breakpoint)[ >]"));
/// The elements and attributes of a record that hold a value.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(<(?:\w+:)?(?:VALUE|HEX_VALUE|value|data|oldValue|currentValue|condition)>)[^<]+",
        r#"|( (?:condition|unresolvableCondition)=")[^"]+"#,
    ))
});
static HEX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(<HEX_VALUE>)[^<]+"));
/// A check sends the whole source in base64.
static ENCODED_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(<chkrun:content>)[^<]+"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the tests use each of these patterns")
}

/// Notes the secret values in one exchange with the debugger. `target` is the request's path and query.
pub(super) fn note(seen: &SeenSecrets, target: &str, request: &str, answer: &str) {
    if is_about_one_secret(target) {
        seen.note(request);
        if !answer.starts_with('<') {
            seen.note(answer);
        }
    }

    if target.starts_with(super::soap::SERVICE) {
        // Each parameter and field is an element of its name.
        for (name, value) in
            [request, answer].iter().flat_map(|body| body.split('<')).filter_map(|tag| tag.split_once('>'))
        {
            if names_a_secret(name) && !name.starts_with('/') {
                note_escaped(seen, value);
            }
        }
    }

    for scheme in AUTHORIZATION_SCHEMES {
        for start in memmem::find_iter(answer.as_bytes(), &format!(">{scheme}")) {
            let value = answer[start + 1..].split('<').next().unwrap_or_default();
            if let Some(credentials) = credentials_in_header(value) {
                seen.note(credentials);
            }
        }
    }

    // Nearly all answers name no secret, and SAP writes names in upper case.
    if NAME_PARTS.iter().all(|part| memmem::find(answer.as_bytes(), part.as_bytes()).is_none()) {
        return;
    }
    for variable in answer.split("<STPDA_ADT_VARIABLE>").skip(1) {
        let is_elementary = matches!(text_of(variable, "META_TYPE"), "simple" | "string");
        if is_elementary && is_secret_variable(variable) {
            note_escaped(seen, text_of(variable, "VALUE"));
        }
    }
    for watchpoint in answer.split("variableName=\"").skip(1) {
        if names_a_secret(watchpoint.split('"').next().unwrap_or_default()) {
            note_escaped(seen, text_of(watchpoint, "oldValue"));
            note_escaped(seen, text_of(watchpoint, "currentValue"));
        }
    }
}

/// A value is read uncut, or written, with the variable's name in the query and the value as plain text.
fn is_about_one_secret(target: &str) -> bool {
    target.contains("VariableValue") && names_a_secret(target)
}

fn is_secret_variable(variable: &str) -> bool {
    id_names_a_secret(text_of(variable, "ID")) || names_a_secret(text_of(variable, "NAME"))
}

/// The text of the first element of this name, with its entities.
fn text_of<'a>(record: &'a str, element: &str) -> &'a str {
    let Some((_, rest)) = record.split_once(&format!("<{element}>")) else { return "" };
    rest.split('<').next().unwrap_or_default()
}

/// Other answers may hold the value in either form.
fn note_escaped(seen: &SeenSecrets, escaped: &str) {
    seen.note(escaped);
    if let Ok(plain) = quick_xml::escape::unescape(escaped) {
        seen.note(&plain);
    }
}

/// The body of a request to `target`, or of its answer.
pub(super) fn hide_in_body(secrets: &Secrets, target: &str, body: &str) -> String {
    let is_xml = body.starts_with('<') || body.starts_with("--batch");
    if is_xml {
        return hide_in_xml(secrets, body);
    }
    if is_about_one_secret(target) && !body.is_empty() {
        return HIDDEN.into();
    }
    if target.contains("/runtime/dump") {
        return hide_in_dump(secrets, body);
    }

    let is_code = ["/source/", "/includes/", "/datapreview/"].iter().any(|part| target.contains(part));
    if is_code { secrets.hide_in_code(body) } else { secrets.hide_in_text(body) }
}

/// A watchpoint's condition travels in the query.
pub(super) fn hide_in_target(secrets: &Secrets, target: &str) -> String {
    match target.split_once("&condition=") {
        Some((start, _)) if names_a_secret(target) => format!("{start}&condition={HIDDEN}"),
        _ => secrets.hide_in_text(target),
    }
}

/// A record that names a secret or holds one loses all its values, since it has them in hex too. A structure's hex
/// holds all its fields, whatever their names.
fn hide_in_xml(secrets: &Secrets, body: &str) -> String {
    let mut starts: Vec<usize> = RECORD_START.find_iter(body).flatten().map(|found| found.start()).collect();
    starts.insert(0, 0);
    starts.push(body.len());

    let mut shown = String::new();
    for bounds in starts.windows(2) {
        let record = &body[bounds[0]..bounds[1]];
        if names_a_secret(record) || secrets.are_in(record) {
            shown += &secrets.hide_in_text(&VALUE.replace_all(record, hide_after_start));
        } else if text_of(record, "META_TYPE") == "structure" {
            shown += &HEX.replace_all(record, hide_after_start);
        } else {
            shown += record;
        }
    }
    ENCODED_SOURCE.replace_all(&shown, hide_after_start).into()
}

/// Keeps the start of the element or attribute that a pattern has matched.
fn hide_after_start(found: &Captures<str>) -> String {
    let start = found.get(1).or(found.get(2)).map_or("", |start| start.as_str());
    format!("{start}{HIDDEN}")
}

/// A dump's text has an extract of the source, and lists variables: a name, and indented below it the value and its hex.
pub fn hide_in_dump(secrets: &Secrets, text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let entries: Vec<&[&str]> = lines.chunk_by(|_, next| next.starts_with("|    ")).collect();

    // The run has ended, so its secrets may be known only from this text.
    let own = SeenSecrets::default();
    for entry in &entries {
        if let [name, value, ..] = entry
            && is_secret_heading(name)
        {
            own.note(value.trim_matches('|'));
        }
    }
    let own = own.so_far();

    let mut shown = Vec::new();
    for entry in entries {
        let holds_secret = entry.get(1).is_some_and(|value| secrets.are_in(value) || own.are_in(value));
        if is_heading(entry[0]) && entry.len() > 1 && (holds_secret || is_secret_heading(entry[0])) {
            shown.push(entry[0].to_owned());
            shown.push(format!("|    {HIDDEN}"));
            continue;
        }
        for line in entry {
            let cells: Vec<String> = line.split('|').map(|cell| secrets.hide_in_code(cell)).collect();
            shown.push(own.hide_in_text(&secrets.hide_in_text(&cells.join("|"))));
        }
    }
    shown.join("\n")
}

/// A variable's name stands alone in its line.
fn is_heading(line: &str) -> bool {
    !line.trim_matches('|').trim_end().contains(' ')
}

fn is_secret_heading(line: &str) -> bool {
    is_heading(line) && names_a_secret(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_loses_its_secrets_with_their_hex_and_their_copies() {
        let text = "|   12|  lv_pwd = 'Winter!'.  |\n|LV_PWD   |\n|    Winter!  |\n|    5666772|\n\
                    |LS_LOGON|\n|    {ann;Winter!}|\n|    6665666772|\n|LV_COUNT|\n|    7|";
        let shown = "|   12|  lv_pwd = '(hidden)'.  |\n|LV_PWD   |\n|    (hidden)\n\
                     |LS_LOGON|\n|    (hidden)\n|LV_COUNT|\n|    7|";
        assert_eq!(hide_in_dump(&Secrets::default(), text), shown);
    }
}
