//! The variables that a line of source mentions.

use std::ops::Range;

use super::token::{Kind, length_to_closer, tokenize};

/// Each name in upper case, with what `-` and `->` join to it, and its place in the line. Keywords are among them.
pub fn spans(line: &str) -> Vec<(Range<usize>, String)> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for token in tokenize(line) {
        let joined = found.last_mut().filter(|last| matches!(&line[last.end..token.offset], "->" | "=>"));
        match (token.kind, joined) {
            (Kind::Word, Some(last)) => last.end = token.end(),
            (Kind::Word, None) => found.push(token.offset..token.end()),
            (Kind::Template, _) => {
                for (start, _) in token.text.match_indices('{') {
                    let start = token.offset + start + 1;
                    let inner = &line[start..start + length_to_closer(&line[start..], '}').unwrap_or(0)];
                    let first = tokenize(inner).into_iter().find(|token| token.kind == Kind::Word);
                    found.extend(first.map(|name| start + name.offset..start + name.end()));
                }
                found.sort_by_key(|span| span.start);
                found.retain(|span| span.end <= token.end());
            }
            _ => {}
        }
    }
    found.into_iter().map(|span| (span.clone(), line[span].to_uppercase())).collect()
}

pub fn names(line: &str) -> Vec<String> {
    spans(line).into_iter().map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_paths_and_looks_into_templates() {
        let line = "<ls>-net = lo_a->ms_b-c + f( |x { lv_y } 'z'| ) \" not_this";
        assert_eq!(names(line), ["<LS>-NET", "LO_A->MS_B-C", "F", "LV_Y"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_is_split_into_tokens_with_nothing_lost(text in "([|{}'`\"*.:,\\\\\n ]|->|METHOD |a-b|<c>|\\PC){0,30}") {
            let blank = |c: char| " \t\r\n\u{a0}\u{feff}".contains(c);
            let joined: String = tokenize(&text).iter().map(|token| token.text).collect();
            assert_eq!(joined.replace(blank, ""), text.replace(blank, ""));
            for (line, roles) in text.split('\n').zip(crate::abap::highlight::highlight(&text)) {
                assert!(roles.iter().map(|(range, _)| range).chain(spans(line).iter().map(|(range, _)| range)).all(|range| line.get(range.clone()).is_some()));
            }
            assert!(crate::abap::outline::outline(&text).iter().all(|found| found.first_line <= found.last_line));
        }
    }
}
