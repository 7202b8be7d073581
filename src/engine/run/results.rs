//! How a launch has ended, and what differs from the time before.

use super::Launch;
use super::launches::LaunchState;
use crate::adt::unit;
use crate::engine::{Test, Verdict};

const MAX_NAMED_TESTS: usize = 3;
const MAX_QUOTED_CHARACTERS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Results {
    pub(super) launch: Option<Launch>,
    pub(super) state: LaunchState,
}

impl Results {
    /// `None` unless both are known results of the same launch.
    pub(super) fn difference_to(&self, now: &Self) -> Option<String> {
        use LaunchState::*;
        Some(match (&self.state, &now.state) {
            _ if self.launch != now.launch => return None,
            (Tests(before, _), Tests(now, _)) => format!("{} Now: {}.", changed_tests(before, now), unit::summary(now)),
            (Output(before), Output(now)) => changed_output(before, now),
            (Failed(_), Output(_) | Tests(..)) => "The run no longer fails.".into(),
            (Failed(_), Failed(_)) => "The run still fails.".into(),
            (Output(_) | Tests(..), Failed(_)) => "The run fails now, and did not before.".into(),
            _ => return None,
        })
    }
}

fn changed_tests(before: &[Test], now: &[Test]) -> String {
    let earlier = |test: &Test| before.iter().find(|old| (&old.class, &old.method) == (&test.class, &test.method));
    let reasons = |test: &Test| test.alerts.iter().map(unit::Alert::text).collect::<Vec<_>>();
    let mut changes = Vec::new();
    for test in now {
        let change = match (earlier(test), test.verdict()) {
            (Some(old), Verdict::Failed) if old.verdict() == Verdict::Failed && reasons(old) == reasons(test) => {
                "still fails"
            }
            (Some(old), Verdict::Failed) if old.verdict() == Verdict::Failed => "fails in another way",
            (Some(old), verdict) if old.verdict() == verdict => continue,
            (_, Verdict::Failed) => "fails now",
            (_, Verdict::Passed) => "passes now",
            (_, Verdict::Skipped) => "is skipped now",
        };
        let name = if test.method.is_empty() { &test.class } else { &test.method };
        changes.push((test.verdict(), format!("{name} {change}.")));
    }
    changes.sort();
    let mut sentences: Vec<_> = changes.iter().take(MAX_NAMED_TESTS).map(|(_, text)| text.clone()).collect();
    if changes.is_empty() {
        sentences.push("No test has changed.".into());
    } else if changes.len() > MAX_NAMED_TESTS {
        sentences.push(format!("{} more have changed or still fail.", changes.len() - MAX_NAMED_TESTS));
    }
    sentences.join(" ")
}

fn changed_output(before: &str, now: &str) -> String {
    let quoted = |line: Option<&str>| match line {
        Some(line) => format!("`{}`", line.trim().chars().take(MAX_QUOTED_CHARACTERS).collect::<String>()),
        None => "missing".into(),
    };
    let (mut old, mut new) = (before.lines(), now.lines());
    for number in 1.. {
        match (old.next(), new.next()) {
            (None, None) => break,
            (old, new) if old == new => {}
            (old, new) => {
                return format!("Line {number} of the output was {}, and is now {}.", quoted(old), quoted(new));
            }
        }
    }
    "The output is the same.".into()
}
