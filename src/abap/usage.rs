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
}
