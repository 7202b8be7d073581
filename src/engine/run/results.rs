//! How a launch has ended, and what differs from the time before.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use fancy_regex::Regex;

use super::Launch;
use super::launches::LaunchState;
use crate::abap::diff::hunks;
use crate::adt::unit;
use crate::engine::{Test, Verdict};

const MAX_NAMED_TESTS: usize = 3;
const MAX_QUOTED_CHARACTERS: usize = 60;

/// As SAP writes it in English and in German: `line 12`, `Line: <12>`, `Zeile: <12>`.
static LINE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(line|zeile):? <?[0-9]+").expect("a test uses this pattern"));

#[derive(Debug, Clone, Default)]
pub struct Results {
    pub(super) launch: Option<Launch>,
    pub(super) state: LaunchState,
}

impl Results {
    /// `None` unless both are known results of the same launch.
    pub(super) fn difference_to(&self, now: &Self) -> Option<String> {
        use LaunchState::*;
        if self.launch != now.launch {
            return None;
        }

        Some(match (&self.state, &now.state) {
            (Tests(before, _), Tests(now, _)) => format!("{} Now: {}.", changed_tests(before, now), unit::summary(now)),
            (Output(before), Output(now)) => changed_output(before, now),
            (Failed(_), Output(_) | Tests(..)) => "The run no longer fails.".into(),
            (Failed(_), Failed(_)) => "The run still fails.".into(),
            (Output(_) | Tests(..), Failed(_)) => "The run fails now, and did not before.".into(),
            _ => return None,
        })
    }
}

/// What a fix has done to one test, in the order in which that is news.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Passes,
    Fails,
    IsSkipped,
    FailsOtherwise,
    StillFails,
}

impl Turn {
    fn between(before: Option<&Test>, now: &Test) -> Option<Self> {
        match (before, now.verdict()) {
            (Some(before), Verdict::Failed) if before.verdict() == Verdict::Failed => {
                Some(if reasons(before) == reasons(now) { Self::StillFails } else { Self::FailsOtherwise })
            }
            (Some(before), verdict) if before.verdict() == verdict => None,
            (_, Verdict::Passed) => Some(Self::Passes),
            (_, Verdict::Failed) => Some(Self::Fails),
            (_, Verdict::Skipped) => Some(Self::IsSkipped),
        }
    }

    /// For one test, and for several.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Passes => ("passes now", "pass now"),
            Self::Fails => ("fails now", "fail now"),
            Self::IsSkipped => ("is skipped now", "are skipped now"),
            Self::FailsOtherwise => ("fails in another way", "fail in another way"),
            Self::StillFails => ("still fails", "still fail"),
        }
    }
}

/// Why a test has failed, without line numbers, which any fix above them moves.
fn reasons(test: &Test) -> Vec<String> {
    test.alerts.iter().map(|alert| LINE_NUMBER.replace_all(&alert.text(), "").into_owned()).collect()
}

fn changed_tests(before: &[Test], now: &[Test]) -> String {
    let earlier: HashMap<_, _> = before.iter().map(|test| ((&test.uri, &test.class, &test.method), test)).collect();
    let mut names_by_turn: BTreeMap<Turn, Vec<&str>> = BTreeMap::new();
    for test in now {
        if let Some(turn) = Turn::between(earlier.get(&(&test.uri, &test.class, &test.method)).copied(), test) {
            names_by_turn.entry(turn).or_default().push(test.name());
        }
    }
    if names_by_turn.is_empty() {
        return "No test has changed.".into();
    }

    let sentences: Vec<_> = names_by_turn.iter().map(|(turn, names)| sentence(*turn, names)).collect();
    sentences.join(" ")
}

fn sentence(turn: Turn, names: &[&str]) -> String {
    let (of_one, of_several) = turn.words();
    match names {
        [only] => format!("{only} {of_one}."),
        [first @ .., last] if names.len() <= MAX_NAMED_TESTS => {
            format!("{} and {last} {of_several}.", first.join(", "))
        }
        _ => {
            let more = names.len() - MAX_NAMED_TESTS;
            format!("{} and {more} more {of_several}.", names[..MAX_NAMED_TESTS].join(", "))
        }
    }
}

fn quoted(output: &str, index: u32) -> String {
    let line = output.lines().nth(index as usize).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: String = line.chars().take(MAX_QUOTED_CHARACTERS).collect();
    format!("`{shown}{}`", if shown.len() < line.len() { "…" } else { "" })
}

/// Tells of the first difference.
fn changed_output(before: &str, now: &str) -> String {
    let (before, now) = (format!("{}\n", before.trim_end()), format!("{}\n", now.trim_end()));
    let Some(hunk) = hunks(&before, &now).into_iter().next() else { return "The output is the same.".into() };

    let (old, new) = (quoted(&before, hunk.before.start), quoted(&now, hunk.after.start));
    let number = hunk.after.start + 1;
    match hunk.before.len().cmp(&hunk.after.len()) {
        Ordering::Equal => format!("Line {number} of the output was {old}, and is now {new}."),
        Ordering::Less => format!("The output has more lines from line {number} on, which is now {new}."),
        Ordering::Greater => format!("The output has fewer lines from line {number} on, which was {old}."),
    }
}
