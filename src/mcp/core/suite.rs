//! The results of a suite, in a size that fits. Every failure gets a line before any gets a page.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::fit::{shorten, size, within};
use super::results::{Cut, Location};
use crate::adt::unit::Alert;
use crate::engine::{Launch, Test, Verdict};
use crate::mcp::Context;

/// The rest of a result is the State.
const MAX_BYTES: usize = 20_000;
const WHOLE_MESSAGE_CHARACTERS: usize = 4_000;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct TestResult {
    /// Only in a package's run
    object: Option<String>,
    class: String,
    /// Empty for the class as a whole
    method: String,
    state: Verdict,
    /// The cause of a skip is given only for the first test that has it
    message: Option<String>,
    location: Option<Location>,
}

/// How much is said of each test.
#[derive(Clone, Copy)]
struct Detail {
    /// With this many characters, only the gist of a failure is given.
    gist: Option<usize>,
    has_location: bool,
}

const IN_FULL: Detail = Detail { gist: None, has_location: true };
/// The first of these in which all failures fit is taken.
const DETAILS: [Detail; 5] = [
    IN_FULL,
    Detail { gist: Some(200), has_location: true },
    Detail { gist: Some(120), has_location: false },
    Detail { gist: Some(50), has_location: false },
    Detail { gist: Some(25), has_location: false },
];

struct Entry<'a> {
    test: &'a Test,
    object: Option<&'a str>,
    location: Option<Location>,
    /// The whole message, and what it says in few words. Secrets are hidden before either is cut.
    text: String,
    gist: Option<String>,
    /// It is skipped for a cause that an earlier entry has named.
    repeats_cause: bool,
}

/// With `from`, counted from 0, it is a page of tests in full.
pub async fn list(context: &Context, tests: &[Test], from: Option<usize>) -> (Vec<TestResult>, Cut) {
    let entries = entries(context, tests).await;
    match from {
        Some(from) => page_in_full(&entries, from),
        None => overview(&entries),
    }
}

fn page_in_full(entries: &[Entry], from: usize) -> (Vec<TestResult>, Cut) {
    let page = within(MAX_BYTES, 1, entries.iter().skip(from).map(|entry| entry.describe(IN_FULL)));
    let next = from.saturating_add(page.len());
    (page, Cut::saying((next < entries.len()).then(|| format!("Call status with tests_from={next} for the rest."))))
}

fn overview(entries: &[Entry]) -> (Vec<TestResult>, Cut) {
    let failures = &entries[..entries.partition_point(|entry| entry.test.verdict() == Verdict::Failed)];
    let detail = DETAILS.into_iter().find(|detail| all_fit(failures, *detail)).unwrap_or(DETAILS[DETAILS.len() - 1]);
    let listed = within(MAX_BYTES, 1, entries.iter().map(|entry| entry.describe(detail)));

    let mut cut = Cut::default();
    if detail.gist.is_some() {
        cut.add("The failures are shortened: call status with tests_from=0 for them in full.".to_owned().into());
    }
    let (shown, all) = (listed.len(), entries.len());
    if shown < all {
        cut.add(
            format!("{shown} of {all} tests are listed, failures first: call status with tests_from={shown}.").into(),
        );
    }
    (listed, cut)
}

fn all_fit(entries: &[Entry], detail: Detail) -> bool {
    entries.iter().map(|entry| size(&entry.describe(detail)) + 1).sum::<usize>() <= MAX_BYTES
}

/// Failures are first, then the skipped tests.
async fn entries<'a>(context: &Context, tests: &'a [Test]) -> Vec<Entry<'a>> {
    let mut tests: Vec<&Test> = tests.iter().collect();
    tests.sort_by_key(|test| test.verdict());
    let is_of_package = context
        .engine
        .read(|state| matches!(state.launch.last().map(Launch::plain), Some(Launch::PackageTests { .. })));

    let mut named_causes = HashSet::new();
    let mut entries = Vec::new();
    for test in tests {
        let repeats_cause = test.cause_of_skip().is_some_and(|cause| !named_causes.insert(cause));
        let place = if repeats_cause { None } else { test.alerts.first().and_then(|alert| alert.place.as_ref()) };
        let start = if is_of_package { test.start.as_ref() } else { None };
        let object = start.map(|start| start.source.name());
        let location = Location::of_place(context, place).await;

        let (mut texts, mut gist) = (Vec::new(), None);
        for alert in &test.alerts {
            texts.push(without_secrets(context, alert, alert.text()).await);
            if gist.is_none() && !alert.is_tolerable {
                gist = Some(without_secrets(context, alert, alert.gist.clone()).await);
            }
        }
        entries.push(Entry { test, object, location, text: texts.join(" "), gist, repeats_cause });
    }
    entries
}

/// No variable has been read in a run that did not stop, so only the statement tells that a value is a secret.
async fn without_secrets(context: &Context, alert: &Alert, message: String) -> String {
    let repository = context.engine.repository();
    if let Some(place) = alert.place.as_ref().filter(|_| !alert.is_tolerable)
        && let Some(line) = repository.line_of(place).await
        && let Ok(source) = repository.source(&place.source).await
    {
        return context.engine.gate().assertion(&source, line, &message);
    }
    message
}

impl Entry<'_> {
    fn describe(&self, detail: Detail) -> TestResult {
        TestResult {
            object: self.object.map(String::from),
            class: self.test.class.clone(),
            method: self.test.method.clone(),
            state: self.test.verdict(),
            message: self.message(detail),
            location: if detail.has_location { self.location.clone() } else { None },
        }
    }

    fn message(&self, detail: Detail) -> Option<String> {
        if self.test.alerts.is_empty() || self.repeats_cause {
            return None;
        }

        match (detail.gist, &self.gist) {
            (Some(characters), Some(gist)) => Some(shorten(gist, characters)),
            _ => Some(shorten(&self.text, WHOLE_MESSAGE_CHARACTERS)),
        }
    }
}
