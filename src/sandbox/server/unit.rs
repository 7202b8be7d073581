//! ABAP Unit.

use std::rc::Rc;
use std::sync::Arc;

use super::Server;
use super::browse::identified;
use super::coverage::{Measurement, measurement_uri};
use super::http::{Answer, Request, Response, not_found};
use super::runs::OnDump;
use super::xml::{Element, core_uri, element, named};
use crate::sandbox::repository::{ALL_PACKAGES, SourceFile, package_uri, plain};
use crate::sandbox::runtime::{Abort, Counts, Env, Failure, Machine, Object, Outcome, quoted};
use crate::sandbox::syntax::{ClassDefinition, Name, Program, Signature, Spot};

const RISK_LEVELS: [&str; 3] = ["harmless", "dangerous", "critical"];

/// Which tests a request asks for.
struct TestFilter {
    /// Empty, or the fragment of a test class's or test method's URI.
    fragment: String,
    risk_levels: Vec<&'static str>,
}

impl Server {
    pub(super) async fn run_tests(self: &Arc<Self>, request: &Request) -> Answer {
        let document = request.document()?;
        let wanted = named(document.root(), "objectReference").find_map(core_uri).unwrap_or_default();
        let (uri, filter) = wanted.split_once('#').unwrap_or((wanted, ""));

        let repository = self.repository();
        let objects: Vec<_> = match ALL_PACKAGES.into_iter().find(|name| plain(&package_uri(name)) == plain(uri)) {
            Some(package) => repository.objects().filter(|main| main.package == package).cloned().collect(),
            None => vec![repository.object_at(uri).cloned().ok_or_else(|| not_found(uri))?],
        };

        let levels = named(document.root(), "testRiskLevels").next();
        let is_wanted = |level: &&str| levels.is_none_or(|levels| levels.attribute(*level) == Some("true"));
        let filter =
            TestFilter { fragment: filter.into(), risk_levels: RISK_LEVELS.into_iter().filter(is_wanted).collect() };

        let is_measured = named(document.root(), "coverage").any(|node| node.attribute("active") == Some("true"));
        let server = self.clone();
        self.launch(request, OnDump::CarryOn, move |machine| {
            machine.catches_all.set(true);
            machine.counts.replace(is_measured.then(Counts::default));
            let mut result = element("aunit:runResult")
                .children(objects.iter().filter_map(|main| test_program(machine, main, &filter)));
            if result.is_empty() {
                let alert = tolerable("noTestClasses", "The task definition does not refer to any test");
                result = result.child(element("alerts").child(alert));
            }

            if let Some(counts) = machine.counts.take() {
                let measurements = &mut server.shared().measurements;
                let link = element("coverage").with("adtcore:uri", measurement_uri(measurements.len()));
                measurements.push(Measurement { repository: machine.repository.clone(), counts }.into());
                result = result.child(element("external").child(link));
            }
            Ok(Response::xml(result))
        })
        .await
    }
}

/// `None` if the object has no tests.
fn test_program(machine: &Machine, main: &SourceFile, filter: &TestFilter) -> Option<Element> {
    let compiled = machine.repository.program(&main.object).unwrap_or_default();
    let mut classes = element("testClasses");
    for class in compiled.classes.values().filter(|class| !class.is_abstract) {
        classes = classes.children(test_class(machine, main, &compiled, class, filter));
    }
    let program = identified(element("program"), &main.home, main).with("uriType", "semantic");
    (!classes.is_empty()).then(|| program.child(classes))
}

/// The test methods of a class, with those that it inherits from local classes.
fn tests_of<'a>(program: &'a Program, class: &'a ClassDefinition) -> Vec<(&'a Name, &'a Signature)> {
    let lineage = std::iter::successors(Some(class), |class| program.classes.get(class.parent.as_ref()?));
    let methods = lineage.take(program.classes.len()).flat_map(|class| &class.signatures);
    methods.filter(|(_, signature)| signature.for_testing).collect()
}

/// `None` if none of its tests is asked for. SAP leaves a class of another risk level out without a word.
fn test_class(
    machine: &Machine,
    main: &SourceFile,
    program: &Program,
    class: &ClassDefinition,
    filter: &TestFilter,
) -> Option<Element> {
    if !filter.risk_levels.contains(&class.risk_level) {
        return None;
    }

    let mut tests = tests_of(program, class);
    let file = tests.first()?.1.spot.file.clone();
    let class_fragment = format!("testclass={}", class.name);
    let fragment = |name: &str| format!("{class_fragment};testmethod={name}");
    tests.retain(|(name, _)| [&class_fragment, &fragment(name), ""].contains(&filter.fragment.as_str()));
    let last = tests.len().checked_sub(1)?;

    let target = format!("{}#type=CLAS%2FOCL;name={}", file.uri(), class.name);
    let tag = test_node("testClass", "CLAS/OL", &class.name, &format!("{}#{class_fragment}", main.home), &target);
    let tag = tag.with("durationCategory", "short").with("riskLevel", class.risk_level);

    let mut methods = element("testMethods");
    for (index, (name, _)) in tests.iter().enumerate() {
        let started = std::time::Instant::now();
        machine.restart_clock();
        let outcome = test_method(machine, &main.object, &class.name, name, (index == 0, index == last));
        let alerts = alerts_of(machine, outcome);

        let name_in_uri = format!("{:30}{name}", class.name).replace(' ', "%20");
        let target = format!("{}#type=CLAS%2FOLD;name={name_in_uri}", file.uri());
        let method = test_node("testMethod", "CLAS/OLI", name, &format!("{}#{}", main.home, fragment(name)), &target);
        let method = method.with("executionTime", format!("{:.2}", started.elapsed().as_secs_f64())).with("unit", "s");
        methods = methods.child(if alerts.is_empty() { method } else { method.child(alerts) });
    }
    Some(tag.child(methods))
}

/// A test class or a test method in the result. `uri` runs it again, and `navigation_uri` leads to its code.
fn test_node(tag: &'static str, kind: &str, name: &str, uri: &str, navigation_uri: &str) -> Element {
    element(tag)
        .with("adtcore:uri", uri)
        .with("adtcore:type", kind)
        .with("adtcore:name", name)
        .with("uriType", "semantic")
        .with("navigationUri", navigation_uri)
}

/// The failed assertions of the test that has just run, and what else has ended it.
fn alerts_of(machine: &Machine, outcome: Outcome<()>) -> Element {
    let alerts = element("alerts").children(machine.failures.take().into_iter().map(failed_assertion));
    match outcome {
        Ok(()) | Err(Abort::AssertionFailed) => alerts,
        Err(abort) => alerts.child(abort_alert(machine, abort)),
    }
}

fn test_method(
    machine: &Machine,
    program: &str,
    class: &str,
    name: &str,
    (is_first, is_last): (bool, bool),
) -> Outcome<()> {
    let class = machine.class(&machine.pool(program)?, class)?;
    let env = Env::of_class(&class, None);
    let fixture = machine.instantiate(&env, &class, &[])?;

    if is_first {
        run_fixture(machine, &env, &fixture, "CLASS_SETUP")?;
    }
    run_fixture(machine, &env, &fixture, "SETUP")?;

    let outcome = machine.call_method(&env, &class, Some(fixture.clone()), name, (&[], &[])).map(drop);

    if matches!(outcome, Ok(()) | Err(Abort::AssertionFailed | Abort::Raised(_))) {
        run_fixture(machine, &env, &fixture, "TEARDOWN")?;
        if is_last {
            run_fixture(machine, &env, &fixture, "CLASS_TEARDOWN")?;
        }
    }
    outcome
}

/// Each class of the lineage has its own private fixture methods. Those of the root set up first and tear down last.
fn run_fixture(machine: &Machine, env: &Env, fixture: &Rc<Object>, method: &str) -> Outcome<()> {
    let mut owners: Vec<_> =
        fixture.class.lineage().filter(|owner| owner.definition().methods.contains_key(method)).collect();
    if method.ends_with("SETUP") {
        owners.reverse();
    }

    for owner in owners {
        machine.call_method(env, owner, Some(fixture.clone()), method, (&[], &[]))?;
    }
    Ok(())
}

fn tolerable(kind: &str, title: &str) -> Element {
    element("alert").with("kind", kind).with("severity", "tolerable").field("title", title)
}

fn detail(text: &str) -> Element {
    element("detail").with("text", text)
}

fn failed_assertion(Failure { message, heading, detail: values, is_tolerable, spot }: Failure) -> Element {
    let (severity, word) = if is_tolerable { ("tolerable", "Tolerable") } else { ("critical", "Critical") };
    let values = (!values.is_empty()).then(|| element("details").child(detail(&values)));
    let tag = element("alert").with("kind", "failedAssertion").with("severity", severity);
    with_details(
        tag,
        &format!("{word} Assertion Error: '{message}'"),
        vec![detail(&heading).children(values)],
        Some(spot),
    )
}

fn abort_alert(machine: &Machine, abort: Abort) -> Element {
    let alert = |kind: &str, severity: &str| element("alert").with("kind", kind).with("severity", severity);
    match abort {
        Abort::Raised(_) if let Some(escaped) = machine.escaped.take() => {
            let title = format!("Exception Error <{}>", escaped.error);
            with_details(alert("exception", "critical"), &title, vec![detail(&escaped.text)], Some(escaped.spot))
        }
        Abort::Dumped(dump) => {
            let title = format!("Runtime Error <{}>", dump.error);
            with_details(alert("runtimeAbortion", "fatal"), &title, vec![detail(&dump.text)], Some(dump.spot))
        }
        // What the sandbox cannot run says nothing about the code, so the test counts as not run.
        Abort::Refused(refused) => {
            let (spot, reason) = *refused;
            let title = format!("The sandbox cannot run this test: {reason}.");
            with_details(alert("warning", "tolerable"), &title, vec![detail(&quoted(&spot))], Some(spot))
        }
        Abort::Unsupported(reason) => tolerable("warning", &format!("The sandbox cannot run this test: {reason}.")),
        other => {
            let details = machine.reason(other).lines().map(detail).collect();
            with_details(alert("runtimeAbortion", "critical"), "The test was aborted", details, None)
        }
    }
}

fn with_details(alert: Element, title: &str, details: Vec<Element>, spot: Option<Spot>) -> Element {
    let entry = spot.map(|spot| {
        identified(element("stackEntry"), &format!("{},0", spot.uri()), &spot.file)
            .with("adtcore:description", spot.text)
    });
    alert.field("title", title).child(element("details").children(details)).child(element("stack").children(entry))
}
