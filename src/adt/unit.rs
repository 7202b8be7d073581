//! Running ABAP Unit tests.

use serde::{Deserialize, Serialize};

use super::breakpoints::ObjectReference;
use super::call::{Call, Request};
use super::uri::Place;
use super::xml::List;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Test {
    pub class: String,
    /// Empty for the class as a whole.
    pub method: String,
    /// Runs this test alone.
    pub uri: String,
    pub start: Option<Place>,
    pub alerts: Vec<Alert>,
}

/// In the order in which they need attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Failed,
    Skipped,
    Passed,
}

impl Test {
    pub fn verdict(&self) -> Verdict {
        if self.alerts.is_empty() {
            Verdict::Passed
        } else if self.alerts.iter().all(|alert| alert.is_tolerable) {
            Verdict::Skipped
        } else {
            Verdict::Failed
        }
    }
}

/// What SAP has to say about a test that has not passed.
#[derive(Debug, Clone, PartialEq)]
pub struct Alert {
    pub title: String,
    pub details: Vec<String>,
    pub place: Option<Place>,
    /// SAP reports a test that it has not run, or not to its end, with this severity.
    pub is_tolerable: bool,
}

impl Alert {
    pub fn text(&self) -> String {
        format!("{} {}", self.title, self.details.join(" ")).trim().into()
    }
}

/// Programs, test classes, test methods and stack entries look alike.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@uri")]
    uri: String,
    #[serde(rename = "@navigationUri")]
    navigation_uri: String,
    program: Vec<Node>,
    test_classes: List<Node>,
    test_methods: List<Node>,
    alerts: List<AlertNode>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct AlertNode {
    #[serde(rename = "@kind")]
    kind: String,
    #[serde(rename = "@severity")]
    severity: String,
    title: String,
    #[serde(rename = "@text")]
    text: String,
    details: List<AlertNode>,
    stack: List<Node>,
}

impl AlertNode {
    fn texts(&self) -> Vec<String> {
        self.details.items.iter().flat_map(|detail| [vec![detail.text.clone()], detail.texts()].concat()).collect()
    }
}

impl Node {
    fn as_test(&self, class: &str, method: &str) -> Test {
        // That there are no tests is said by the list being empty.
        let alerts = self.alerts.items.iter().filter(|alert| alert.kind != "noTestClasses").map(|alert| Alert {
            is_tolerable: matches!(alert.severity.as_str(), "tolerable" | "tolerant"),
            title: alert.title.clone(),
            details: alert.texts(),
            place: alert.stack.items.iter().find_map(|entry| Place::parse(&entry.uri)),
        });
        let start = Place::parse(&self.navigation_uri).or_else(|| Place::parse(&self.uri));
        Test { class: class.into(), method: method.into(), uri: self.uri.clone(), start, alerts: alerts.collect() }
    }

    /// An alert outside any method, such as a risk level that the system forbids, counts as one test.
    fn tests(&self, class: &str) -> Vec<Test> {
        let own = Some(self.as_test(class, "")).filter(|own| !own.alerts.is_empty());
        let methods = self.test_methods.items.iter().map(|method| method.as_test(class, &method.name));
        let nested = self.program.iter().chain(&self.test_classes.items).flat_map(|node| node.tests(&node.name));
        own.into_iter().chain(methods).chain(nested).collect()
    }
}

/// Which tests may run.
#[derive(Debug, Clone, Copy, PartialEq, Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Selection {
    pub harmless: bool,
    pub dangerous: bool,
    pub critical: bool,
    pub short: bool,
    pub medium: bool,
    pub long: bool,
}

impl Selection {
    /// Tests of a higher risk level change data or settings.
    pub const HARMLESS: Self =
        Self { harmless: true, dangerous: false, critical: false, short: true, medium: true, long: true };
}

/// `uri` is an object's, or a test's.
pub fn run(uri: &str, selection: Selection) -> Call<Vec<Test>> {
    let Selection { harmless, dangerous, critical, short, medium, long } = selection;
    let reference =
        quick_xml::se::to_string_with_root("adtcore:objectReference", &ObjectReference { uri }).unwrap_or_default();
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<aunit:runConfiguration xmlns:aunit="http://www.sap.com/adt/aunit" xmlns:adtcore="http://www.sap.com/adt/core">
  <external><coverage active="false"/></external>
  <options>
    <uriType value="semantic"/>
    <testDeterminationStrategy sameProgram="true" assignedTests="false"/>
    <testRiskLevels harmless="{harmless}" dangerous="{dangerous}" critical="{critical}"/>
    <testDurations short="{short}" medium="{medium}" long="{long}"/>
    <withNavigationUri enabled="true"/>
  </options>
  <adtcore:objectSets>
    <objectSet kind="inclusive"><adtcore:objectReferences>{reference}</adtcore:objectReferences></objectSet>
  </adtcore:objectSets>
</aunit:runConfiguration>"#
    );
    let request =
        Request::post("/abapunit/testruns").accept("application/*").body("application/*", body).once().deadline(None);
    request.reading(|response| Ok(response.xml::<Node>("runResult")?.tests(""))).explained(|tests| summary(tests))
}

/// The worst of all. Where no test has run, nothing has passed.
pub fn verdict(tests: &[Test]) -> Verdict {
    tests.iter().map(Test::verdict).min().unwrap_or(Verdict::Skipped)
}

pub fn summary(tests: &[Test]) -> String {
    let count = |verdict| tests.iter().filter(|test| test.verdict() == verdict).count();
    let [failed, passed, skipped] = [Verdict::Failed, Verdict::Passed, Verdict::Skipped].map(count);
    let mut parts = Vec::new();
    if failed > 0 {
        parts.push(format!("{failed} failed"));
    }
    if failed + passed > 0 {
        parts.push(format!("{passed} passed"));
    }
    if skipped > 0 {
        parts.push(format!("{skipped} skipped"));
    }
    if parts.is_empty() { "no tests ran".into() } else { parts.join(", ") }
}
