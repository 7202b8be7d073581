//! The tests that SAP leaves out for their risk level. Its answer has no word of them, so they are read from the source.

use std::collections::HashSet;
use std::sync::Arc;

use super::Launch;
use crate::adt::Position;
use crate::adt::unit::{Alert, Risk, Selection};
use crate::engine::{Engine, Error, Kind, ObjectKind, Place, Progress, Result, Source, SourceUri, Test};
use crate::repository::Contents;

impl Engine {
    /// Each is a skipped test. Where a source cannot be read, one entry says that.
    pub(super) async fn tests_left_out(&self, launch: &Launch) -> Vec<Test> {
        let (contents, selection) = match launch {
            Launch::Tests { selection, .. } | Launch::PackageTests { selection, .. } if selection.takes_all() => {
                return Vec::new();
            }
            Launch::Tests { object, only: None, selection, .. } => {
                let holder = self.holder_of_tests(object).await;
                (Ok(Contents { objects: [holder].into(), is_cut: false }), *selection)
            }
            Launch::PackageTests { name, selection, .. } => (self.repository().contents_below(name).await, *selection),
            _ => return Vec::new(),
        };

        let Contents { objects, is_cut } = match contents {
            Ok(contents) => contents,
            Err(error) => return vec![not_known("the package", &error)],
        };
        let holders: Vec<&SourceUri> = objects.iter().filter(|object| can_hold_tests(object)).collect();
        let jobs = holders.iter().map(|object| self.sources_with_tests(object)).collect();

        let mut tests = Vec::new();
        for (object, sources) in holders.iter().zip(Progress::default().run(jobs).await) {
            match sources {
                Ok(sources) => tests.extend(not_selected(&sources, selection)),
                Err(error) => tests.push(not_known(object.name(), &error)),
            }
        }
        if is_cut {
            let too_many = Error::invalid(format!("Only the first {} objects were read.", objects.len()));
            tests.push(not_known("the package", &too_many));
        }
        tests
    }

    /// A class has its tests in its test include, or is a test class itself.
    async fn sources_with_tests(&self, object: &SourceUri) -> Result<Vec<Arc<Source>>> {
        let Some((main, tests)) = object.with_include("main").zip(object.with_include("testclasses")) else {
            return self.repository().sources_of(object).await;
        };
        match tokio::join!(self.repository().source(&main), self.repository().source(&tests)) {
            (main, Err(error)) if error.kind == Kind::NotFound => Ok(vec![main?]),
            (main, tests) => Ok(vec![main?, tests?]),
        }
    }
}

/// The tests of an include or a function module are found with its program or group.
fn can_hold_tests(object: &SourceUri) -> bool {
    matches!(object.kind(), ObjectKind::Class | ObjectKind::Program | ObjectKind::FunctionGroup)
}

/// `sources` are those of one object.
fn not_selected(sources: &[Arc<Source>], selection: Selection) -> Vec<Test> {
    let classes: Vec<_> =
        sources.iter().flat_map(|source| source.test_classes().into_iter().map(move |class| (source, class))).collect();
    let named = |name: &String| classes.iter().find(|(_, class)| class.name == *name);

    let mut tests = Vec::new();
    for runnable in classes.iter().filter(|(_, class)| !class.is_abstract) {
        let risk = runnable.1.risk;
        if selection.takes(risk) {
            continue;
        }

        // A class also runs the tests that it inherits. No line of ancestors is longer than the list of classes.
        let ancestry = std::iter::successors(Some(runnable), |(_, class)| class.superclass.as_ref().and_then(named));
        for (source, owner) in ancestry.take(classes.len()) {
            for method in &owner.tests {
                let procedure = source.procedure(Some(&owner.name), method);
                let position = procedure.map(|procedure| Position::Line(procedure.first_line));
                tests.push(Test {
                    class: runnable.1.name.clone(),
                    method: method.clone(),
                    uri: String::new(),
                    start: Some(Place { source: source.uri.clone(), position }),
                    risk,
                    alerts: vec![skipped(how_to_run(risk))],
                });
            }
        }
    }
    tests
}

fn how_to_run(risk: Risk) -> String {
    let level = risk.name();
    let unnamed = if risk == Risk::Critical { ", as is a class that names none" } else { "" };
    format!(
        "Not run: the risk level is {level}{unnamed}. `:tests {level}` runs them, as does run with risk: \"{level}\"."
    )
}

fn not_known(object: &str, cause: &Error) -> Test {
    let title = format!("It is not known whether SAP has left out tests of {object} for their risk level. {cause}");
    Test { class: object.to_uppercase(), alerts: vec![skipped(title)], ..Test::default() }
}

fn skipped(title: String) -> Alert {
    Alert { gist: title.clone(), title, details: Vec::new(), place: None, is_tolerable: true }
}

/// Adds those that SAP has not reported after all, by themselves or with their class.
pub(super) fn add_left_out(tests: &mut Vec<Test>, mut left_out: Vec<Test>) {
    let object_of = |test: &Test| test.start.as_ref().map(|start| start.source.object_uri().to_owned());
    let reported: HashSet<_> = tests.iter().map(|test| (object_of(test), test.class.clone())).collect();
    left_out.retain(|test| !reported.contains(&(object_of(test), test.class.clone())));
    tests.extend(left_out);
}
