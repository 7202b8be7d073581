//! Running ABAP Unit tests.

use serde::Deserialize;

use super::breakpoints::ObjectReference;
use super::call::{Call, Request};
use super::uri::Place;
use super::xml::List;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Test {
    pub class: String,
    /// Empty for a failure of the class as a whole.
    pub method: String,
    /// Runs this test alone.
    pub uri: String,
    pub start: Option<Place>,
    pub failures: Vec<Failure>,
}

impl Test {
    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub title: String,
    pub details: Vec<String>,
    pub place: Option<Place>,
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
    alerts: List<Alert>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Alert {
    title: String,
    #[serde(rename = "@text")]
    text: String,
    details: List<Alert>,
    stack: List<Node>,
}

impl Alert {
    fn texts(&self) -> Vec<String> {
        self.details.items.iter().flat_map(|detail| [vec![detail.text.clone()], detail.texts()].concat()).collect()
    }
}

impl Node {
    fn as_test(&self, class: &str, method: &str) -> Test {
        let failures = self.alerts.items.iter().map(|alert| Failure {
            title: alert.title.clone(),
            details: alert.texts(),
            place: alert.stack.items.iter().find_map(|entry| Place::parse(&entry.uri)),
        });
        let start = Place::parse(&self.navigation_uri).or_else(|| Place::parse(&self.uri));
        Test { class: class.into(), method: method.into(), uri: self.uri.clone(), start, failures: failures.collect() }
    }

    /// An alert outside any method, such as a risk level that the system forbids, counts as a failed test.
    fn tests(&self, class: &str) -> Vec<Test> {
        let own = Some(self.as_test(class, "")).filter(|own| !own.failures.is_empty());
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

pub fn summary(tests: &[Test]) -> String {
    match tests.iter().filter(|test| test.has_failed()).count() {
        _ if tests.is_empty() => "no tests ran".into(),
        0 => format!("{} passed", tests.len()),
        failed => format!("{failed} failed, {} passed", tests.len() - failed),
    }
}
