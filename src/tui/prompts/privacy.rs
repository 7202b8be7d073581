//! What of a typed line may reach the disk: names, and never a value. In doubt, nothing does.

use super::Input;
use crate::tui::actions::{commands_for, split_path, with_line};

/// Whatever follows one of these may be a value, even if its quotes were forgotten.
const COMPARISONS: [&str; 24] = [
    "=", "<", ">", "<=", ">=", "<>", "eq", "ne", "lt", "le", "gt", "ge", "co", "cn", "ca", "na", "cs", "ns", "cp",
    "np", "in", "like", "between", "when",
];

/// Gives the line as it may be saved, which may be only its start.
pub fn for_disk(input: Input, line: &str) -> Option<String> {
    let line = line.trim();
    let kept = match input {
        Input::Command => return command(line),
        Input::Post => {
            let (path, file) = split_path(line);
            return Some(format!("{} {file}", service_path(path)?));
        }
        Input::Path => service_path(line)?,
        Input::Object | Input::Name if line.to_lowercase().starts_with("/sap/") => service_path(line)?,
        Input::Object | Input::Name => only_if(is_object(with_line(line).0), line)?,
        Input::Class | Input::Columns | Input::Statement | Input::System => without_literals(line)?,
        Input::Message => only_if(is_object(&line.replace(['(', ')'], "")), line)?,
        Input::Expression => without_literals(before_word(line, &["if"]))?,
        Input::Sql => without_literals(before_word(line, &["where", "having", "up"]))?,
        Input::Trace => {
            let start = before_word(line, &["until"]);
            let is_setting = |word: &str| word.eq_ignore_ascii_case("into") || word.parse::<u32>().is_ok();
            only_if(start.split_whitespace().all(is_setting), start)?
        }
        Input::Word(words) => only_if(words.split('|').any(|word| word.eq_ignore_ascii_case(line)), line)?,
        Input::File => line,
        Input::Assignment
        | Input::Value
        | Input::Filter
        | Input::Search
        | Input::Grep
        | Input::LogMessage
        | Input::Text => {
            return None;
        }
    };
    (!kept.is_empty()).then(|| kept.into())
}

/// A line that is no command may be anything, such as a password typed into the wrong window.
fn command(line: &str) -> Option<String> {
    let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
    let [action] = commands_for(name)[..] else { return None };
    if action.name == "quit" {
        return None;
    }

    if argument.is_empty() {
        return Some(name.into());
    }
    // What follows the name of a report are its inputs.
    let argument = if action.name == "run" { argument.trim_start().split(' ').next()? } else { argument };
    Some(format!("{name} {}", for_disk(Input::of(action), argument)?))
}

fn only_if(is_safe: bool, text: &str) -> Option<&str> {
    is_safe.then_some(text)
}

fn is_object(text: &str) -> bool {
    text.replace("=>", "").replace("->", "").chars().all(|c| c.is_ascii_alphanumeric() || "_/$~*.- ".contains(c))
}

fn before_word<'a>(text: &'a str, words: &[&str]) -> &'a str {
    let mut at = 0;
    for word in text.split(' ') {
        if words.iter().any(|known| known.eq_ignore_ascii_case(word)) {
            return text[..at].trim_end();
        }
        at += word.len() + 1;
    }
    text
}

/// Gives the text if it has no quote, no number and no comparison.
fn without_literals(text: &str) -> Option<&str> {
    let plain = text.replace("=>", "-").replace("->", "-").to_lowercase();
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let has_signs = plain.contains(|c: char| !is_name_part(c) && !" -~/<>()[],*+@".contains(c));
    let has_number = plain.split(|c| !is_name_part(c)).any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let has_comparison = plain.split_whitespace().any(is_comparison);

    only_if(!has_signs && !has_number && !has_comparison, text)
}

fn is_comparison(word: &str) -> bool {
    // Angle brackets belong around a field symbol. Anywhere else they compare.
    let after_field_symbol = match word.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
        Some((name, rest)) if !name.is_empty() => rest,
        _ => word,
    };
    after_field_symbol.contains(['<', '>']) || COMPARISONS.contains(&word)
}

/// An OData path up to its entity set. In any other path, there is no telling a key from a name.
fn service_path(path: &str) -> Option<&str> {
    let lower = path.to_lowercase();
    let segments = if lower.starts_with("/sap/opu/odata/") {
        6
    } else if lower.starts_with("/sap/opu/odata4/") {
        10
    } else {
        return None;
    };

    let path = path.split(|c: char| !c.is_ascii_alphanumeric() && !"/_$".contains(c)).next()?;
    Some(path.match_indices('/').nth(segments).map_or(path, |(end, _)| &path[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_saved() {
        for line in [
            "clear",
            "open zcl_shop=>split",
            "b /abc/cl_x1:19",
            "watch <ls_item>-net1",
            "print lines( lo_a->mt_b ) - zcl_c=>gv_d",
            "sql select bukrs, butxt from t001",
            "sort amount desc, name",
            "export ~/my rows.csv",
            "message E001(ZFI)",
            "copy json",
        ] {
            assert_eq!(for_disk(Input::Command, line).as_deref(), Some(line));
        }
    }

    #[test]
    fn a_line_is_cut_before_its_values() {
        for (line, kept) in [
            ("sql select * from kna1 WHERE name1 = Miller", "sql select * from kna1"),
            ("run zreport p_name Miller", "run zreport"),
            ("run zreport p_name=Miller", "run zreport"),
            ("watchpoint lv_pin if lv_pin = 4711", "watchpoint lv_pin"),
            ("trace 500 into until lv_name = 'Miller'", "trace 500 into"),
            ("http /sap/opu/odata/sap/ZS/Users('Miller')?x=1", "http /sap/opu/odata/sap/ZS/Users"),
            ("http /sap/opu/odata/sap/ZS/Users%28Miller%29", "http /sap/opu/odata/sap/ZS/Users"),
            ("open /sap/opu/odata/sap/ZS/Users/Miller", "open /sap/opu/odata/sap/ZS/Users"),
            ("http /sap/opu/odata4/sap/zb/srvd/sap/zs/0001/U/Miller", "http /sap/opu/odata4/sap/zb/srvd/sap/zs/0001/U"),
            ("post /sap/opu/odata/sap/ZS/Users('Ann Miller')/Orders a.json", "post /sap/opu/odata/sap/ZS/Users a.json"),
        ] {
            assert_eq!(for_disk(Input::Command, line).as_deref(), Some(kept));
        }
    }

    #[test]
    fn what_may_be_a_value_is_not_saved() {
        for line in [
            "Miller",
            "4711",
            "clear Miller",
            "set lv_name Miller",
            "SET lv_name = 'Miller'",
            "filter Miller",
            "find Miller",
            "grep Miller in $tmp",
            "print lv_name eq Miller",
            "print lv_a<Miller",
            "print lv_a <> Miller",
            "print |Miller|",
            "print lv_a+4711",
            "watch lt[ name = `Miller` ]",
            "sql select 'Miller' from t000",
            "sql select * from t000 \" Miller",
            "http /zapi/users/Miller",
            "open https://ann:Miller@host/sap",
            "terminal Miller",
            "copy Miller",
        ] {
            assert_eq!(for_disk(Input::Command, line), None, "{line}");
        }
    }
}
