//! The results of a suite, in a size that fits. Every failure gets a line before any gets a page.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::fit::{shorten, size, within};
use super::present;
use crate::adt::unit::Alert;
use crate::engine::{Launch, Test, Verdict};
use crate::mcp::Context;

/// The rest of a result is the State.
const MAX_BYTES: usize = 20_000;
const WHOLE_MESSAGE_CHARACTERS: usize = 4_000;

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
    /// Only in a package's run.
    object: Option<&'a str>,
    location: Value,
    /// It is skipped for a cause that an earlier entry has named.
    repeats_cause: bool,
}

impl Context {
    /// `tests`, and `cut` if that is not all. With `from`, counted from 0, it is a page of tests in full.
    pub(super) async fn tests(&self, tests: &[Test], from: Option<usize>) -> Value {
        let entries = self.entries(tests).await;
        if let Some(from) = from {
            let page = within(MAX_BYTES, 1, entries.iter().skip(from).map(|entry| entry.describe(IN_FULL)));
            let next = from.saturating_add(page.len());
            let cut = (next < entries.len()).then(|| format!("Call status with tests_from={next} for the rest."));
            return present(json!({"tests": page, "cut": cut}));
        }

        let failures = &entries[..entries.partition_point(|entry| entry.test.verdict() == Verdict::Failed)];
        let fits = |detail: &Detail| {
            failures.iter().map(|entry| size(&entry.describe(*detail)) + 1).sum::<usize>() <= MAX_BYTES
        };
        let detail = DETAILS.into_iter().find(fits).unwrap_or(DETAILS[DETAILS.len() - 1]);
        let listed = within(MAX_BYTES, 1, entries.iter().map(|entry| entry.describe(detail)));

        let mut cuts = Vec::new();
        if detail.gist.is_some() {
            cuts.push("The failures are shortened: call status with tests_from=0 for them in full.".to_owned());
        }
        if listed.len() < entries.len() {
            let (shown, all) = (listed.len(), entries.len());
            cuts.push(format!(
                "{shown} of {all} tests are listed, failures first: call status with tests_from={shown}."
            ));
        }
        present(json!({"tests": listed, "cut": (!cuts.is_empty()).then(|| cuts.join(" "))}))
    }

    /// Failures are first, then the skipped tests.
    async fn entries<'a>(&self, tests: &'a [Test]) -> Vec<Entry<'a>> {
        let mut tests: Vec<&Test> = tests.iter().collect();
        tests.sort_by_key(|test| test.verdict());
        let is_of_package = self.engine.read(|state| matches!(state.launch.last(), Some(Launch::PackageTests { .. })));

        let mut named_causes = HashSet::new();
        let mut entries = Vec::new();
        for test in tests {
            let repeats_cause = test.cause_of_skip().is_some_and(|cause| !named_causes.insert(cause));
            let place = if repeats_cause { None } else { test.alerts.first().and_then(|alert| alert.place.as_ref()) };
            let start = if is_of_package { test.start.as_ref() } else { None };
            let object = start.map(|start| start.source.name());
            entries.push(Entry { test, object, location: self.place(place).await, repeats_cause });
        }
        entries
    }
}

impl Entry<'_> {
    fn describe(&self, detail: Detail) -> Value {
        present(json!({
            "object": self.object,
            "class": self.test.class,
            "method": self.test.method,
            "state": self.test.verdict(),
            "message": self.message(detail),
            "location": if detail.has_location { &self.location } else { &Value::Null },
        }))
    }

    fn message(&self, detail: Detail) -> Option<String> {
        let alerts = &self.test.alerts;
        if alerts.is_empty() || self.repeats_cause {
            return None;
        }

        match (detail.gist, alerts.iter().find(|alert| !alert.is_tolerable)) {
            (Some(characters), Some(failure)) => Some(shorten(&failure.gist, characters)),
            _ => Some(shorten(&alerts.iter().map(Alert::text).collect::<Vec<_>>().join(" "), WHOLE_MESSAGE_CHARACTERS)),
        }
    }
}
