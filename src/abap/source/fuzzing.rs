//! Any text has a model, and every question about it has an answer. `ABAPDBG_FUZZ_ROUNDS` makes the run longer, and
//! `ABAPDBG_FUZZ_FOLDER` names other ABAP to start from.

use std::ops::Range;

use fastrand::Rng;

use super::SourceModel;
use crate::abap::highlight::highlight;
use crate::abap::path::Path;
use crate::abap::scope::{Meaning, Scope};
use crate::abap::token::tokenize;

const ROUNDS: u64 = 400;
const MAX_SAMPLE_LINES: usize = 25;
/// The signs that change how the text around them is read. The grammar gives the words.
const SIGNS: [&str; 34] = [
    ".", ":", ",", "(", ")", "( ", " )", "[", "]", "[]", "|", "{", "}", "'", "`", "\"", "\\", "\n", "\n*", "\r\n",
    "->", "=>", "->*", "-", "~", "+", " = ", "@", "!", "#(", "<a>", "DATA(", "ß", "注",
];
const OTHER_WORDS: &str = "VALUE NEW CAST COND IS NOT BEGIN END OF DATA TYPES CLASS METHOD METHODS FORM DEFINE ENDIF \
    ENDLOOP ENDSELECT ENDCLASS ENDMETHOD ENDFORM DEFINITION IMPLEMENTATION INHERITING DEFAULT KEY a b 1";

fn samples() -> Vec<String> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/abap");
    let folder = std::env::var("ABAPDBG_FUZZ_FOLDER").unwrap_or(own.into());
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "abap"));
    files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

/// Some lines of a sample, with pieces put in, taken out and repeated.
fn mutated(sample: &str, words: &[&str], random: &mut Rng) -> String {
    let first = random.usize(..=sample.lines().count());
    let lines: Vec<_> = sample.lines().skip(first).take(random.usize(..MAX_SAMPLE_LINES)).collect();
    let mut text = lines.join("\n");

    for _ in 0..random.usize(..20) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..30));
        match random.u8(..5) {
            0 => text.replace_range(start..end, ""),
            1 => text.insert_str(start, &text[start..end].repeat(random.usize(..4))),
            2 => text.insert_str(start, SIGNS[random.usize(..SIGNS.len())]),
            _ => {
                let blank = text[start..].find(' ').map_or(text.len(), |blank| start + blank);
                text.insert_str(blank, &format!(" {}", words[random.usize(..words.len())]));
            }
        }
    }
    text
}

/// One statement of the grammar, with its own words and signs in any order.
fn scrambled(entry: &str, random: &mut Rng) -> String {
    let mut phrases: Vec<_> =
        entry.split('|').map(|phrase| phrase.trim().trim_end_matches(char::is_lowercase)).collect();
    let mut text = format!("{} ", phrases[0].replace('#', "a = "));
    text += if entry.starts_with('#') { "#( " } else { "" };
    phrases.extend(["a", "a-b", "1", "'a'", "KEY", "TYPE"]);

    for _ in 0..random.usize(..10) {
        text += if random.u8(..3) == 0 {
            SIGNS[random.usize(3..SIGNS.len())]
        } else {
            phrases[random.usize(..phrases.len())]
        };
        text += if random.u8(..4) == 0 { "" } else { " " };
    }
    text + ".\n"
}

fn ask_everything(text: &str) {
    let model = SourceModel::parse(text.into());
    check_tokens(text);
    check_statements(&model);

    for line in 0..=model.line_count() + 1 {
        assert!(model.statement_lines(line).contains(&line));
        model.paths_in(line);
        model.nearest_stop(line);
        model.last_writers(line, &Path::new("A"));
    }
    for procedure in &model.procedures {
        assert!((procedure.first_line..=procedure.last_line).contains(&procedure.entry_line));
    }
    model.program_entry();
    model.test_classes();
    model.loops_over(&Path::new("A"));
}

fn check_tokens(text: &str) {
    let is_blank = |character: char| " \t\r\n\u{a0}\u{feff}".contains(character);
    let joined: String = tokenize(text).iter().map(|token| token.text).collect();
    assert_eq!(joined.replace(is_blank, ""), text.replace(is_blank, ""));

    for (line, roles) in text.split('\n').zip(highlight(text)) {
        assert!(roles.iter().all(|(bytes, _)| line.get(bytes.clone()).is_some()));
    }
}

fn check_statements(model: &SourceModel) {
    let is_in_text = |bytes: &Range<usize>| model.text.get(bytes.clone()).is_some();
    let scope = Scope { units: vec![model] };

    for (statement, raw) in model.statements().zip(super::split(&model.text)) {
        assert_eq!(statement.tokens(), raw.tokens);
        assert!(statement.blocks().all(|block| (block.head..=block.last).contains(&statement.index)));
        statement.message();

        let flow = statement.flow();
        assert!(flow.input.calls.iter().all(|call| *call < flow.calls.len()));
        assert!(flow.writes.iter().all(|write| is_in_text(&write.span)));
        assert!(flow.decisions.iter().all(|decision| is_in_text(&decision.span)));

        for name in statement.names() {
            assert!(is_in_text(&name.span) && name.variable().is_none_or(|variable| is_in_text(&variable.span)));
            model.stop_before(name.span.start);
            if let Meaning::Declared(id) = scope.meaning(0, name.last().span.start) {
                assert!(model.text[scope.get(id).offset..].to_uppercase().starts_with(&scope.get(id).name));
                scope.type_of(id);
            }
        }
    }
}

#[test]
fn no_text_breaks_the_model() {
    let rounds = std::env::var("ABAPDBG_FUZZ_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let samples = samples();
    let grammar = include_str!("../grammar.txt").replace("\n    ", " ");
    let entries: Vec<_> = grammar.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).collect();
    let words: Vec<_> = entries.iter().chain([&OTHER_WORDS]).flat_map(|entry| entry.split(' ')).collect();

    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let from_sample = mutated(&samples[random.usize(..samples.len())], &words, &mut random);
        let from_grammar = (0..10).map(|_| scrambled(entries[random.usize(..entries.len())], &mut random)).collect();

        for text in [from_sample, from_grammar] {
            let outcome = std::panic::catch_unwind(|| ask_everything(&text));
            assert!(outcome.is_ok(), "seed {seed}:\n{text}");
        }
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    for opening in
        ["f( ", "VALUE #( ( ", "t[ ", "( ", "|{ ", "a = ", "COND #( WHEN ", "@( ", "a+b(", "NEW #( ", "IF a. "]
    {
        let model = SourceModel::parse(format!("a = {}.", opening.repeat(5_000)));
        assert_eq!(model.statement(0).flow().writes.last().unwrap().target, "A", "{opening}");
        assert!(!model.statement(0).names().is_empty());
    }
}
