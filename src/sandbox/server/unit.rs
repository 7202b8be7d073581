//! ABAP Unit.

use std::rc::Rc;
use std::sync::Arc;

use super::Server;
use super::browse::identified;
use super::http::{Answer, Request, Response, not_found};
use super::runs::{OnDump, reason};
use super::xml::{Element, core_uri, element, named};
use crate::sandbox::repository::SourceFile;
use crate::sandbox::runtime::{Abort, Class, Env, Machine, Outcome};

impl Server {
    pub(super) async fn run_tests(self: &Arc<Self>, request: &Request) -> Answer {
        let document = request.document()?;
        let wanted = named(document.root(), "objectReference").find_map(core_uri).unwrap_or_default();
        let (uri, filter) = wanted.split_once('#').unwrap_or((wanted, ""));
        let main = self.repository().object_at(uri).cloned().ok_or_else(|| not_found(uri))?;
        let filter = filter.to_owned();
        self.launch(request, OnDump::CarryOn, move |machine| {
            let pool = machine.pool(&main.object)?;
            let mut classes = element("testClasses");
            for name in pool.program.classes.keys() {
                classes = classes.children(test_class(machine, &main, &machine.class(&pool, name)?, &filter));
            }
            let program = identified(element("program"), &main.home, &main).with("uriType", "semantic");
            let result = if classes.is_empty() {
                element("alerts").child(tolerable("noTestClasses", "The task definition does not refer to any test"))
            } else {
                program.child(classes)
            };
            Ok(Response::xml(element("aunit:runResult").child(result)))
        })
        .await
    }
}

/// `filter` is empty, or the fragment of a test class's or test method's URI.
fn test_class(machine: &Machine, main: &SourceFile, class: &Rc<Class>, filter: &str) -> Option<Element> {
    let node = |tag, kind: &str, name: &str, fragment: &str, file: &SourceFile, target: String| {
        let tag = element(tag).with("adtcore:uri", format!("{}#{fragment}", main.home)).with("adtcore:type", kind);
        tag.with("adtcore:name", name)
            .with("uriType", "semantic")
            .with("navigationUri", format!("{}#type=CLAS%2F{target}", file.uri()))
    };
    let own = format!("testclass={}", class.name);
    let mut tests = class.definition().signatures.iter().filter(|(_, signature)| signature.for_testing).peekable();
    let file = tests.peek()?.1.spot.file.clone();
    let risk = class.definition().risk_level;
    let tag = node("testClass", "CLAS/OL", &class.name, &own, &file, format!("OCL;name={}", class.name));
    let tag = tag.with("durationCategory", "short").with("riskLevel", risk);
    // The sandbox's client allows harmless tests only, whatever the request asks for.
    if risk != "harmless" {
        let is_wanted = filter.is_empty() || filter.split(';').next() == Some(&own);
        let alert = tolerable("warning", "No execution, risk level of test class exceeds upper limit");
        return is_wanted.then(|| tag.child(element("alerts").child(alert)));
    }
    let methods = tests.filter_map(|(name, _)| {
        let fragment = format!("{own};testmethod={name}");
        [&own, &fragment, ""].contains(&filter).then(|| {
            let started = std::time::Instant::now();
            let alerts = test_method(machine, class, name).err().map(|abort| element("alerts").child(alert(abort)));
            let target = format!("OLD;name={:30}{name}", class.name).replace(' ', "%20");
            let tag = node("testMethod", "CLAS/OLI", name, &fragment, &file, target);
            tag.with("executionTime", format!("{:.2}", started.elapsed().as_secs_f64()))
                .with("unit", "s")
                .children(alerts)
        })
    });
    let methods = Some(element("testMethods").children(methods)).filter(|methods| !methods.is_empty())?;
    Some(tag.child(methods))
}

fn tolerable(kind: &str, title: &str) -> Element {
    element("alert").with("kind", kind).with("severity", "tolerable").field("title", title)
}

fn test_method(machine: &Machine, class: &Rc<Class>, name: &str) -> Outcome<()> {
    let env = Env::of_class(class, None);
    let fixture = machine.instantiate(&env, class, &[])?;
    let mut present =
        ["SETUP", name, "TEARDOWN"].into_iter().filter(|method| class.definition().methods.contains_key(*method));
    present.try_for_each(|method| machine.call_method(&env, class, Some(fixture.clone()), method, &[]).map(drop))
}

fn alert(abort: Abort) -> Element {
    let detail = |text: &str| element("detail").with("text", text);
    let (kind, title, details, spot) = match abort {
        Abort::AssertionFailed(failed) => {
            let values =
                element("details").child(detail(&format!("Expected [{}] Actual [{}]", failed.expected, failed.actual)));
            let title = format!("Critical Assertion Error: '{}'", failed.message);
            ("failedAssertion", title, detail("Different Values:").child(values), Some(failed.spot))
        }
        Abort::Dumped(dump) => {
            ("runtimeAbortion", format!("Runtime Error <{}>", dump.error), detail(&dump.text), Some(dump.spot))
        }
        other => ("runtimeAbortion", "The test was aborted".into(), detail(&reason(other)), None),
    };
    let entry = spot.map(|spot| {
        identified(element("stackEntry"), &format!("{},0", spot.uri()), &spot.file)
            .with("adtcore:description", spot.text)
    });
    let tag = element("alert").with("kind", kind).with("severity", "critical").field("title", title);
    tag.child(element("details").child(details)).child(element("stack").children(entry))
}
