//! The recordings that differ from what a client would assume.

use super::reading::Unread;
use crate::adt::unit::{self, Selection, Verdict};
use crate::adt::variables::{self, Shape};
use crate::adt::{Identity, debuggee, dumps};

pub fn check(unread: &mut Unread) {
    tests_that_did_not_run(unread);
    old_dumps(unread);
    references(unread);
    places(unread);
}

fn tests_that_did_not_run(unread: &mut Unread) {
    let none = unread.read("field/aunit-no-test-classes", unit::run("", Selection::up_to(Default::default()), false));
    assert_eq!((unit::summary(&none).as_str(), unit::verdict(&none)), ("no tests ran", Verdict::Skipped));
    let risky =
        unread.read("field/aunit-risk-level-skipped", unit::run("", Selection::up_to(Default::default()), false));
    assert_eq!((unit::summary(&risky).as_str(), unit::verdict(&risky)), ("1 skipped", Verdict::Skipped));
    assert_eq!(risky[0].class, "LCL_ICF_ACTIVATOR");
    assert!(risky[0].alerts[0].text().starts_with("No execution, risk level of test class exceeds upper limit"));
}

fn old_dumps(unread: &mut Unread) {
    let feed = unread.read("field/dumps-feed-750-trimmed", dumps::feed("", 1));
    let dump = &feed.dumps[0];
    assert_eq!(
        [&feed.time, &dump.error, &dump.text],
        ["2026-10-24T08:19:08Z", "COMPUTE_INT_ZERODIVIDE", "Division by zero."]
    );
    assert_eq!(dump.client(), Some("001"));
    let place = dump.place.as_ref().unwrap();
    assert_eq!((place.source.name(), place.line()), ("ZARC1_E2E_DUMP", Some(8)));
    assert!(
        dump.summary.starts_with("What happened?\nError in the ABAP application program.\n\nThe current"),
        "{}",
        dump.summary
    );
    let target = dumps::detail(dump.clone()).request.target;
    assert!(target.ends_with("DEVELOPER%20%20%20001%20%20%20%20%20%20%2012"), "{target}");
    assert_eq!(dumps::id_in(&target), dump.id);
}

fn references(unread: &mut Unread) {
    let named = unread.read("field/variables-by-name-with-sy", variables::by_id(&[]));
    let shown: Vec<_> = named.iter().map(|variable| [variable.type_text(), variable.text()].join(" ")).collect();
    let me = "ZCL_CV_DBG_MEASURE {O:126 ZCL_CV_DBG_MEASURE}";
    assert_eq!(shown, ["STRING CVDBG-7Q4", "I 0", "TT_ROWS [120 rows]", "TY_ROW {…}", "SYST_SUBRC 0", me]);

    let parts = unread.read("field/variables-initial-refs-and-dereferenced", variables::children(&[])).variables;
    let shown = |id_end: &str| {
        let variable = parts.iter().find(|variable| variable.id.ends_with(id_end)).unwrap();
        (variable.shape, variable.type_text(), variable.text())
    };
    assert_eq!(shown("-MR_NUMBER->*"), (Shape::Elementary, "I".into(), "42".into()));
    assert_eq!(shown("-MR_NUMBER"), (Shape::Reference, "data reference".into(), "(initial)".into()));
    assert_eq!(shown("-MO_CHILD"), (Shape::Object, "ZCL_CV_DBG_MEASURE".into(), "(initial)".into()));
}

fn places(unread: &mut Unread) {
    let arrival = unread.read("breakpoint-exception-hit", debuggee::attach(&Identity::default(), ""));
    let exception = arrival.exception.unwrap();
    let place = exception.raised_at.unwrap();
    assert_eq!(
        (&*exception.class, place.source.name(), place.line()),
        ("CX_SY_ZERODIVIDE", "ZCL_CV_DBG_MEASURE", Some(59))
    );

    let screen = unread.read("frame-stack-after-switch", debuggee::stack()).remove(2);
    assert_eq!((screen.place(), &*screen.include, screen.line()), (None, "1000", Some(6)));
}
