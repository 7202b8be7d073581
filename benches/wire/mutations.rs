//! A seeded generator of one-line bugs. It knows ABAP only as lines of words, and shares no code with the product.

use std::ops::RangeInclusive;

/// Each word may be mistaken for the other of its pair.
const CONFUSIONS: [(&str, &[(&str, &str)]); 6] = [
    ("boundary", &[("<", "<="), (">", ">="), ("LT", "LE"), ("GT", "GE")]),
    (
        "comparison",
        &[("<", ">"), ("<=", ">"), (">=", "<"), ("<>", "="), ("EQ", "NE"), ("CO", "CA"), ("CS", "NS"), ("CP", "NP")],
    ),
    ("logic", &[("AND", "OR"), ("INITIAL", "NOT INITIAL"), ("BOUND", "NOT BOUND"), ("ABAP_TRUE", "ABAP_FALSE")]),
    (
        "arithmetic",
        &[("+", "-"), ("*", "+"), ("/", "*"), ("DIV", "MOD"), ("+=", "-="), ("DIV", "/"), ("BIT-AND", "BIT-OR")],
    ),
    ("accumulation", &[("+=", "="), ("-=", "="), ("*=", "="), ("&&=", "=")]),
    (
        "keyword",
        &[
            ("EXIT", "CONTINUE"),
            ("ASCENDING", "DESCENDING"),
            ("FIRST OCCURRENCE", "ALL OCCURRENCES"),
            ("LEFT", "RIGHT"),
            ("UPPER", "LOWER"),
            ("TO_UPPER(", "TO_LOWER("),
            ("NMIN(", "NMAX("),
            ("FLOOR(", "CEIL("),
            ("SY-TABIX", "SY-INDEX"),
        ],
    ),
];
const OPENING: [&str; 17] = [
    "IF", "ELSEIF", "ELSE", "ENDIF", "DO", "ENDDO", "WHILE", "ENDWHILE", "LOOP", "ENDLOOP", "CASE", "WHEN", "ENDCASE",
    "TRY", "CATCH", "CLEANUP", "ENDTRY",
];
const DECLARING: [&str; 5] = ["DATA", "TYPES", "FIELD-SYMBOLS", "STATICS", "METHOD"];
const TESTING: [&str; 5] = ["IF", "ELSEIF", "WHILE", "CHECK", "LOOP"];

pub struct Bug {
    pub kind: &'static str,
    /// Counts from 1.
    pub line: usize,
    /// The line as it is with the bug.
    pub text: String,
    /// The lines of the changed statement, or for a missing one those of its two neighbours.
    pub guilty: Vec<RangeInclusive<usize>>,
}

impl Bug {
    pub fn is_missing_statement(&self) -> bool {
        self.text.is_empty()
    }

    pub fn planted_in(&self, source: &str) -> String {
        let mut lines: Vec<&str> = source.lines().collect();
        lines[self.line - 1] = &self.text;
        lines.join("\n") + "\n"
    }
}

struct Statement {
    lines: RangeInclusive<usize>,
    keyword: String,
}

/// The line without its comment.
fn code_of(line: &str) -> &str {
    if line.starts_with('*') { "" } else { line.split('"').next().unwrap_or_default().trim_end() }
}

/// The statements of each method's body.
fn methods(lines: &[&str]) -> Vec<Vec<Statement>> {
    let (mut methods, mut open, mut first) = (Vec::new(), None::<Vec<Statement>>, None);
    for (number, code) in (1..).zip(lines.iter().map(|line| code_of(line))).filter(|(_, code)| !code.trim().is_empty())
    {
        let start = *first.get_or_insert(number);
        if !code.ends_with('.') {
            continue;
        }

        first = None;
        let keyword = lines[start - 1]
            .split([' ', ':', '.', '\t'])
            .find(|word| !word.is_empty())
            .unwrap_or_default()
            .to_uppercase();
        match (keyword.as_str(), &mut open) {
            ("METHOD", _) => open = Some(Vec::new()),
            ("ENDMETHOD", _) => methods.extend(open.take()),
            (_, Some(body)) if !DECLARING.contains(&keyword.as_str()) => {
                body.push(Statement { lines: start..=number, keyword });
            }
            _ => {}
        }
    }
    methods
}

/// Each place in the code where `word` stands by itself.
fn places_of(code: &str, word: &str) -> Vec<usize> {
    let is_edge = |letter: Option<char>| letter.is_none_or(|letter| " .,".contains(letter));
    let found = code.to_ascii_uppercase().match_indices(word).map(|(at, _)| at).collect::<Vec<_>>().into_iter();
    found.filter(|at| is_edge(code[..*at].chars().last()) && is_edge(code[at + word.len()..].chars().next())).collect()
}

fn replaced(code: &str, at: usize, old: &str, new: &str) -> String {
    format!("{}{new}{}", &code[..at], &code[at + old.len()..])
}

fn words(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = code.split(' ').map(|word| word.trim_end_matches(['.', ',']));
    words.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr().addr() - code.as_ptr().addr(), word))
}

/// The names that the method assigns to, or passes on by themselves.
fn variables(lines: &[&str], method: &[Statement]) -> Vec<String> {
    let mut names = Vec::new();
    for statement in method {
        let code = code_of(lines[statement.lines.start() - 1]);
        if let [(_, target), (_, "=" | "+=" | "-="), ..] = words(code).collect::<Vec<_>>()[..] {
            names.push(target.trim_start_matches("DATA(").trim_end_matches(')').to_owned());
        }
    }
    names.retain(|name| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-<>".contains(letter)));
    names.sort();
    names.dedup();
    names
}

fn changes_of(
    code: &str,
    keyword: &str,
    variables: &[String],
    random: &mut fastrand::Rng,
) -> Vec<(&'static str, String)> {
    let mut changes = Vec::new();
    for (kind, pairs) in CONFUSIONS {
        let both_ways = pairs.iter().flat_map(|(a, b)| [(*a, *b), (*b, *a)]);
        // Outside a condition, `=` assigns or names a parameter.
        for (old, new) in
            both_ways.filter(|(old, _)| *old != "=" || (kind == "comparison" && TESTING.contains(&keyword)))
        {
            changes.extend(places_of(code, old).into_iter().map(|at| (kind, replaced(code, at, old, new))));
        }
    }

    for (index, (at, word)) in words(code).enumerate() {
        let is_text = word.len() > 2 && word.starts_with(['\'', '`']) && word.ends_with(['\'', '`']) && word.is_ascii();
        if let Ok(number) = word.parse::<i64>() {
            changes
                .push(("number", replaced(code, at, word, &(number + if random.bool() { 1 } else { -1 }).to_string())));
        } else if is_text {
            let place = random.usize(1..word.len() - 1);
            let other = if word.as_bytes()[place].is_ascii_digit() { random.digit(10) } else { random.alphabetic() };
            changes.push(("text", replaced(code, at + place, "x", &other.to_string())));
        } else if index > 0 && variables.iter().any(|name| name == word) {
            let other = &variables[random.usize(..variables.len())];
            changes.push(("variable", replaced(code, at, word, other)));
        }
    }

    // A term is forgotten, as in `a = b.` for `a = b + 1.`
    if let [.., (at, "+" | "-" | "*" | "&&"), _] = words(code).collect::<Vec<_>>()[..]
        && code.ends_with('.')
    {
        changes.push(("term", format!("{}.", code[..at].trim_end())));
    }
    changes.retain(|(_, changed)| changed != code);
    changes
}

/// Every bug that can be planted in the source. The kinds take turns, and within a kind the order is random.
pub fn bugs_in(source: &str, random: &mut fastrand::Rng) -> Vec<Bug> {
    let lines: Vec<&str> = source.lines().collect();
    let mut bugs = Vec::new();
    for method in methods(&lines) {
        let variables = variables(&lines, &method);
        for (index, statement) in method.iter().enumerate() {
            for line in statement.lines.clone() {
                for (kind, text) in changes_of(code_of(lines[line - 1]), &statement.keyword, &variables, random) {
                    bugs.push(Bug { kind, line, text, guilty: vec![statement.lines.clone()] });
                }
            }

            let line = *statement.lines.start();
            let declares =
                lines[line - 1].to_uppercase().contains("DATA(") || lines[line - 1].contains("FIELD-SYMBOL(");
            if line == *statement.lines.end() && !OPENING.contains(&statement.keyword.as_str()) && !declares {
                let neighbours =
                    [index.checked_sub(1), Some(index + 1)].into_iter().filter_map(|other| method.get(other?));
                let guilty = neighbours.map(|neighbour| neighbour.lines.clone()).collect();
                bugs.push(Bug { kind: "missing", line, text: String::new(), guilty });
            }
        }
    }

    random.shuffle(&mut bugs);
    let mut turns = std::collections::HashMap::new();
    bugs.sort_by_cached_key(|bug| *turns.entry(bug.kind).and_modify(|turn| *turn += 1).or_insert(0));
    bugs
}
