//! Running ABAP Unit tests.

use serde::{Deserialize, Serialize};

use super::breakpoints::ObjectReference;
use super::call::{Call, Request};
use super::uri::Place;
use super::xml::List;
pub use crate::abap::source::Risk;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Test {
    pub class: String,
    /// Empty for the class as a whole.
    pub method: String,
    /// Runs this test alone.
    pub uri: String,
    pub start: Option<Place>,
    /// That of its class, as far as it is known.
    pub risk: Risk,
    pub alerts: Vec<Alert>,
}

/// In the order in which they need attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Failed,
    Skipped,
    Passed,
}

impl Test {
    /// Its method, or its class if it stands for the class as a whole.
    pub fn name(&self) -> &str {
        if self.method.is_empty() { &self.class } else { &self.method }
    }

    /// Why it was skipped, if it was. Many tests often have one cause.
    pub fn cause_of_skip(&self) -> Option<&str> {
        if self.verdict() == Verdict::Skipped { Some(&self.alerts.first()?.title) } else { None }
    }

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
    /// The part that says most in few words, such as the expected and the actual value.
    pub gist: String,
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
    #[serde(rename = "@riskLevel")]
    risk_level: String,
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
    /// An assertion has its values below its first detail.
    fn gist(&self) -> String {
        match self.details.items.first().and_then(|first| first.details.items.first()) {
            Some(values) if self.kind == "failedAssertion" => values.text.clone(),
            _ => self.title.clone(),
        }
    }

    fn texts(&self) -> Vec<String> {
        self.details.items.iter().flat_map(|detail| [vec![detail.text.clone()], detail.texts()].concat()).collect()
    }
}

impl Node {
    /// `class` is this node, or the one that it is a method of.
    fn as_test(&self, class: &Node, method: &str) -> Test {
        // That there are no tests is said by the list being empty.
        let alerts = self.alerts.items.iter().filter(|alert| alert.kind != "noTestClasses").map(|alert| Alert {
            is_tolerable: matches!(alert.severity.as_str(), "tolerable" | "tolerant"),
            title: alert.title.clone(),
            details: alert.texts(),
            gist: alert.gist(),
            place: alert.stack.items.iter().find_map(|entry| Place::parse(&entry.uri)),
        });
        Test {
            class: class.name.clone(),
            method: method.into(),
            uri: self.uri.clone(),
            start: Place::parse(&self.navigation_uri).or_else(|| Place::parse(&self.uri)),
            risk: Risk::named(&class.risk_level).unwrap_or_default(),
            alerts: alerts.collect(),
        }
    }

    /// An alert outside any method, such as a risk level that the system forbids, counts as one test.
    fn tests(&self) -> Vec<Test> {
        let own = Some(self.as_test(self, "")).filter(|own| !own.alerts.is_empty());
        let methods = self.test_methods.items.iter().map(|method| method.as_test(self, &method.name));
        let nested = self.program.iter().chain(&self.test_classes.items).flat_map(Node::tests);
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
    /// The tests of every duration, up to this risk level.
    pub fn up_to(risk: Risk) -> Self {
        let (dangerous, critical) = (risk >= Risk::Dangerous, risk >= Risk::Critical);
        Self { harmless: true, dangerous, critical, short: true, medium: true, long: true }
    }

    pub fn highest_risk(self) -> Risk {
        Risk::ALL.into_iter().rfind(|risk| self.takes(*risk)).unwrap_or_default()
    }

    pub fn takes_all(self) -> bool {
        Risk::ALL.into_iter().all(|risk| self.takes(risk))
    }

    pub fn takes(self, risk: Risk) -> bool {
        match risk {
            Risk::Harmless => self.harmless,
            Risk::Dangerous => self.dangerous,
            Risk::Critical => self.critical,
        }
    }
}

/// The URI of the coverage that a run's result names.
pub fn measurement_in(result: &super::Verbatim) -> Option<String> {
    let uri = result.root().at("external/coverage").first()?.attribute("uri").to_owned();
    super::coverage::is_of_coverage(&uri).then_some(uri)
}

/// `uri` is an object's, or a test's.
pub fn run(uri: &str, selection: Selection, coverage: bool) -> Call<Vec<Test>> {
    let Selection { harmless, dangerous, critical, short, medium, long } = selection;
    let reference =
        quick_xml::se::to_string_with_root("adtcore:objectReference", &ObjectReference { uri }).unwrap_or_default();
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<aunit:runConfiguration xmlns:aunit="http://www.sap.com/adt/aunit" xmlns:adtcore="http://www.sap.com/adt/core">
  <external><coverage active="{coverage}"/></external>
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
    request.reading(|response| Ok(response.xml::<Node>("runResult")?.tests())).explained(|tests| summary(tests))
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
