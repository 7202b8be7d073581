//! The client reads every recording to the right values.

use std::collections::BTreeSet;

use super::{capture, field, names, recorded};
use crate::adt::batch::Batch;
use crate::adt::breakpoints::{self, Options, Row};
use crate::adt::debuggee::{self, Move};
use crate::adt::variables::{self, Shape, Variable};
use crate::adt::{
    Call, ErrorKind, Identity, Place, Position, SourceUri, Verbatim, dumps, listener, repository, unit, watchpoints,
};

/// Keeps track of the recordings that no check has read yet.
pub struct Unread(BTreeSet<String>);

impl Unread {
    #[track_caller]
    pub fn read<T, Effect>(&mut self, name: &str, call: Call<T, Effect>) -> T {
        self.0.remove(name);
        call.read(&recorded(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Answers the rows that were sent in the recording.
    fn armed(&mut self, name: &str) -> Vec<Row> {
        let request = Verbatim::from(capture(name)["request"]["body"].as_str().unwrap()).root();
        let rows = request.at("breakpoint").into_iter().enumerate().map(|(index, row)| {
            let given = |name| Some(row.attribute(name).to_owned()).filter(|value| !value.is_empty());
            let client_id = given("clientId").unwrap_or(index.to_string());
            Row {
                kind: row.attribute("kind").into(),
                client_id,
                uri: given("uri"),
                exception_class: given("exceptionClass"),
                ..Row::default()
            }
        });
        self.read(name, breakpoints::set(&Options::default(), rows.collect(), |_| true))
    }

    fn positions(&mut self, name: &str) -> Vec<String> {
        let entries = self.read(name, debuggee::stack());
        entries
            .iter()
            .map(|entry| format!("{} {:?}", entry.procedure, entry.place().and_then(|place| place.line())))
            .collect()
    }
}

fn values(variables: &[Variable]) -> Vec<&str> {
    variables.iter().map(|variable| variable.value.as_str()).collect()
}

#[test]
#[ignore = "needs the recordings"]
fn every_recording_is_read_to_the_right_values() {
    let mut unread = Unread(names().into_iter().collect());
    for check in [failures, browsing, arming, moving, reading_variables, watching, tests_and_dumps, field::check] {
        check(&mut unread);
    }
    assert!(unread.0.is_empty(), "no check reads {:?}", unread.0);
}

fn failures(unread: &mut Unread) {
    use ErrorKind::*;
    let cases: [(ErrorKind, &str, &[&str]); 13] = [
        (Ended, "ended", &["040-terminate-debuggee", "041-stack-after-terminate", "042-step-after-terminate"]),
        (Ended, "ended", &["error-debuggee-ended-500", "error-variables-after-end-500"]),
        (NotAttached, "no run attached", &["error-no-session-stack-404", "error-no-session-step-400"]),
        (ServerPage, "Application Server Error", &["016-trigger-classrun"]),
        (SessionLost, "", &["error-session-timed-out-400", "error-logon-401"]),
        (Conflict, "Another session already exists", &["error-listener-conflict-detected-409"]),
        (Displaced, "taken over", &["error-listener-displaced-409"]),
        (Refused, "CSRF token validation failed", &["071-csrf-required-403"]),
        (NotFound, "does not exist", &["072-missing-object-404", "error-missing-resource-750"]),
        (NotFound, "Watchpoint not found", &["watchpoint-unknown-id-404"]),
        (Refused, "not acceptable", &["wrong-accept-attach-406", "wrong-accept-stack-406", "wrong-accept-step-406"]),
        (Refused, "could not be found", &["step-run-to-line-no-uri-400", "watchpoint-missing-name-400"]),
        (Refused, "SAP answered 400", &["error-detach-unknown-method-400", "breakpoint-message-missing-type-400"]),
    ];
    for (kind, words, names) in cases {
        for name in names {
            unread.0.remove(*name);
            let error = debuggee::detach().read(&recorded(name)).unwrap_err();
            assert!(error.kind == kind && error.message.contains(words), "{name}: {:?} {error}", error.kind);
        }
    }
}

fn browsing(unread: &mut Unread) {
    let class = |name: &str| SourceUri::parse(&format!("/sap/bc/adt/oo/classes/{name}")).unwrap();
    let old = unread.read("discovery-debugger-740", repository::discover());
    assert!(old.has("/debugger/listeners") && !old.has("/debugger/batch"));
    assert!(unread.read("discovery-debugger-btp", repository::discover()).has("/debugger/batch"));

    let module = unread.read("search-function-module", repository::search("", None, 1)).remove(0);
    assert_eq!(
        module.source().unwrap().to_string(),
        "/sap/bc/adt/functions/groups/buda/fmodules/bup_roles_get_all/source/main"
    );
    assert_eq!(
        [module.kind, module.package, module.description],
        ["FUGR/FF", "S_BUPA_GENERAL", "GP-Rollen mit Texten lesen"]
    );
    let tables = unread.read("search-wildcard-shifted-descriptions", repository::search("", None, 5));
    assert!(tables.len() == 5 && tables[4].name == "T000");
    assert_eq!(tables[4].source().unwrap().to_string(), "/sap/bc/adt/ddic/tables/t000/source/main");
    assert_eq!(tables[0].source(), None, "a data element has no source");

    assert_eq!(unread.read("nodestructure-empty-package", repository::members("", "")), []);
    let members = unread.read("nodestructure-subpackages", repository::members("", ""));
    assert_eq!((members.len(), members[3].name.as_str()), (4, "SABP_UNIT_SHARED_2_PRV"));

    let metadata = unread.read("062-class-get-check", repository::metadata(&class("a")));
    assert_eq!(
        metadata.includes.iter().map(SourceUri::include).collect::<Vec<_>>(),
        ["main", "definitions", "implementations", "macros"]
    );
    assert!(metadata.has_draft && metadata.package == "$TMP");
    for (name, object, lines) in [
        ("objectstructure-class-750", "cl_abap_typedescr", &[182, 198, 292][..]),
        ("objectstructure-class-758", "zcl_arc1_probe303", &[14, 18]),
    ] {
        let methods = unread.read(name, repository::methods(&class(object)));
        assert_eq!(methods.iter().map(|method| method.implementation.line().unwrap()).collect::<Vec<_>>(), lines);
        assert!(methods.iter().all(|method| method.implementation.source == class(object) && !method.name.is_empty()));
    }
}

fn arming(unread: &mut Unread) {
    const NO_POSITION: Option<&str> = Some("Cannot create a breakpoint at this position");
    assert_eq!(unread.read("011-csrf-fetch-a", breakpoints::statements())[..3], ["A", "E", "I"]);
    assert_eq!(unread.armed("012-bp-reject-comment-line")[0].refusal(), NO_POSITION);
    assert_eq!(unread.armed("breakpoint-invalid-kind")[0].refusal(), Some("Invalid breakpoint kind  badi"));
    assert_eq!(
        unread.armed("breakpoint-conditional-and-refused").iter().map(Row::refusal).collect::<Vec<_>>(),
        [None, NO_POSITION]
    );
    assert_eq!(unread.armed("044-bp-clear-all"), []);
    let accepted = [
        ("013-bp-set-accepted", "LINE_NR=93"),
        ("098-np-bp-set", "LINE_NR=84"),
        ("breakpoint-class-line-add-while-stopped", "CM001.LINE_NR=15"),
        ("breakpoint-exception-set", "KIND=5.EXCEPTION_CLASS=CX_SY_ZERODIVIDE"),
        ("breakpoint-exception-condition-not-echoed", "CX_SY_ZERODIVIDE"),
        ("breakpoint-exception-unknown-class", "ZCX_DOES_NOT_EXIST_7Q4"),
        ("breakpoint-message-set", "KIND=12.MSGID=SY.MSGNO=530.MSGTY=E"),
        ("breakpoint-statement-set", "KIND=1.STATEMENT=CATCH"),
    ];
    for (name, id) in accepted {
        let row = unread.armed(name).pop().unwrap();
        assert!(row.refusal().is_none() && row.id.as_ref().unwrap().ends_with(id), "{name}: {row:?}");
    }
    assert!(unread.armed("breakpoint-class-line-add-while-stopped")[0].uri.as_ref().unwrap().ends_with("#start=21"));
    unread.read("breakpoint-delete-while-stopped", breakpoints::delete(&Options::default(), ""));

    let identity = Identity::default();
    assert!(!unread.read("202-listener-probe-existing", listener::is_registered(&identity)));
    unread.read("203-listener-probe-conflict", listener::check_conflict(&identity));
    unread.read("043-listener-stop", listener::delete(&identity));
    assert!(unread.read("052-listener-timeout-empty", listener::poll(&identity, false)).is_empty());
    let hit = unread.read("015-listener-hit", listener::poll(&identity, false)).remove(0);
    assert!(hit.can_attach() && !hit.is_post_mortem() && hit.uri.ends_with("zmcp_dbg_demo/source/main#start=84"));
    assert_eq!(
        [hit.debuggee_id, hit.debuggee_user, hit.instance_name],
        ["1A2263E0A4E31FE1A3A74D40077B3650", "DEVELOPER", "a4hsandbox_A4H_00"]
    );
}

fn moving(unread: &mut Unread) {
    for (name, id) in [
        ("017-attach", "LINE_NR=84"),
        ("breakpoint-exception-hit", "CX_SY_ZERODIVIDE"),
        ("breakpoint-message-hit", "MSGNO=777.MSGTY=S"),
    ] {
        let arrival = unread.read(name, debuggee::attach(&Identity::default(), ""));
        assert!(
            arrival.breakpoints.len() == 1
                && arrival.breakpoints[0].id.ends_with(id)
                && !arrival.breakpoints[0].has_broken_condition(),
            "{name}"
        );
        assert!(!arrival.is_post_mortem && !arrival.is_non_exclusive && arrival.may_change == Some(true));
    }
    for (name, hits) in [("028-step-over-1", 0), ("030-step-into", 0), ("step-run-to-line", 0), ("035-step-return", 1)]
    {
        assert_eq!(unread.read(name, debuggee::step(&Move::Over)).breakpoints.len(), hits, "{name}");
    }
    assert_eq!(unread.positions("018-stack-one-frame"), ["START-OF-SELECTION Some(84)"]);
    assert_eq!(unread.positions("031-stack-two-frames"), ["LINE_VALUE Some(42)", "START-OF-SELECTION Some(87)"]);
    assert_eq!(
        unread.positions("frame-stack-after-switch"),
        ["DOUBLE Some(9)", "START-OF-SELECTION Some(26)", "1000 None"]
    );
    assert_eq!(unread.read("frame-stack-after-switch", debuggee::selected_frame()), Some(1));
    let frames = unread.read("class-stack-a4h", debuggee::stack());
    let place = |index: usize| frames[index].place().unwrap();
    assert_eq!((place(0).line(), place(6).line(), place(6).source.include()), (Some(11), Some(19), "implementations"));
    assert_eq!(
        place(3).position,
        Some(Position::InMethod { class: None, method: "IF_REST_HANDLER~HANDLE".into(), line: 24 })
    );
    assert!(!frames[8].is_system && frames[9].is_system);
    for name in ["frame-switch-empty-answer", "frame-switch-returns-stack"] {
        unread.read(name, debuggee::select_frame(&frames[1]).unwrap());
    }
    assert_eq!(
        debuggee::select_frame(&frames[1]).unwrap().request.target,
        capture("frame-switch-empty-answer")["request"]["path"].as_str().unwrap().split('?').next().unwrap()
    );

    let parts = unread.read("batch-step-stack-variables", Batch::default().envelope()).unwrap();
    assert!(debuggee::step(&Move::Over).read(&parts[0]).unwrap().breakpoints.is_empty());
    assert_eq!(debuggee::stack().read(&parts[1]).unwrap()[0].place().unwrap().line(), Some(19));
    assert_eq!(values(&variables::children(&[]).read(&parts[2]).unwrap().variables)[..2], ["7", "0"]);
}

fn reading_variables(unread: &mut Unread) {
    for name in ["021-vars-table-15rows", "022-vars-table-empty", "026-vars-table-row-past-end"] {
        assert!(unread.read(name, variables::children(&[])).links.is_empty());
    }
    for name in ["037-vars-out-of-range-row", "038-vars-unknown-name"] {
        assert_eq!(unread.read(name, variables::by_id(&[])), []);
    }
    let scopes: [(&str, &[&str]); 3] = [
        ("019-vars-root-scopes", &["@GLOBALS"]),
        ("032-vars-root-scopes-in-method", &["@GLOBALS", "@PARAMETERS", "@LOCALS"]),
        ("variables-root-in-method", &["ME", "@PARAMETERS", "@LOCALS"]),
    ];
    for (name, expected) in scopes {
        assert_eq!(
            unread.read(name, variables::children(&[])).links.iter().map(|link| &link.child_id).collect::<Vec<_>>(),
            expected
        );
    }
    let children: [(&str, &[&str]); 4] = [
        ("023-vars-row-components", &["001", "A001", "Laptop Sleeve", "ACCESSORY", "15", "12.50", "20260111"]),
        ("033-vars-parameters-scope", &["15", "12.50", "0.00"]),
        ("034-vars-locals-scope", &["0.00"]),
        ("table-rows-by-subscript", &["1", "first", "2", "second"]),
    ];
    for (name, expected) in children {
        assert_eq!(values(&unread.read(name, variables::children(&[])).variables), expected);
    }
    let by_id: [(&str, &[&str]); 5] = [
        ("024-vars-table-rows-synthesised", &["A001", "A002", "A003", "A004", "A005", "H001"]),
        ("027-vars-char-and-packed", &["A001", "Laptop Sleeve", "ACCESSORY", "12.50", "0.00", "0.0000", "0", ""]),
        ("102-np-vars-negative", &["0.00", "12.50"]),
        ("223-np-vars-negative", &["-123.45", "-42", "0.00", "12.50"]),
        ("variables-by-abap-path", &["parent", "child", "42", "1", "[2x1(8)]Standard Table", "\\TYPE=I"]),
    ];
    for (name, expected) in by_id {
        assert_eq!(&values(&unread.read(name, variables::by_id(&[])))[..expected.len()], expected);
    }
    let globals = unread.read("020-vars-globals-scope", variables::children(&[])).variables;
    assert_eq!(
        (globals.len(), globals[6].row_id(2).as_str(), globals[6].text().as_str()),
        (11, "LT_ITEMS[2]", "[15 rows]")
    );
    let attributes = unread.read("variables-object-attributes-trimmed", variables::children(&[])).variables;
    let shapes =
        [Shape::Structure, Shape::Table, Shape::Reference, Shape::Elementary, Shape::Object, Shape::Elementary];
    assert_eq!(attributes.iter().map(|attribute| attribute.shape).collect::<Vec<_>>(), shapes);
    assert_eq!(
        [attributes[0].type_text(), attributes[2].text(), attributes[4].text()],
        ["TY_CFG", "42", "{O:127 ZCL_CV_DBG_MEASURE}"]
    );
    assert_eq!(unread.read("variables-set-value", variables::write("", "")), "99 ");
}

fn watching(unread: &mut Unread) {
    let created = unread.read("watchpoint-create", watchpoints::create("", None));
    assert_eq!([created.id, created.variable], ["1", "LV_TOTAL"]);
    assert_eq!(unread.read("watchpoint-modify-condition", watchpoints::list())[0].id, "3");
    let hit = unread.read("watchpoint-hit", debuggee::step(&Move::Continue)).watchpoints.remove(0);
    assert_eq!((&*hit.id, &*hit.current_value, hit.is_expired), ("1", "1 ", false));
    assert_eq!(unread.read("watchpoint-list-after-hit", watchpoints::list())[0].old_value, "0 ");
    unread.read("watchpoint-delete", watchpoints::delete(""));
}

fn tests_and_dumps(unread: &mut Unread) {
    let tests =
        unread.read("aunit-one-pass-one-failure", unit::run("", unit::Selection::up_to(Default::default()), false));
    assert_eq!(unit::summary(&tests), "1 failed, 1 passed");
    let (start, failure) = (tests[0].start.clone().unwrap(), &tests[0].alerts[0]);
    assert_eq!(
        start.position,
        Some(Position::InMethod { class: Some("LTCL_PROBE".into()), method: "TEST_FAILS".into(), line: 1 })
    );
    assert_eq!(
        (failure.details[1].as_str(), failure.place.as_ref().and_then(Place::line)),
        ("Expected [43] Actual [42]", Some(17))
    );

    let listed = unread.read("dumps-feed-trimmed", dumps::feed("", 3)).dumps.remove(0);
    assert_eq!(
        [&listed.error, &listed.user, &listed.time],
        ["SAPSQL_PARSE_ERROR", "DEVELOPER", "2026-08-11T12:34:47Z"]
    );
    let detail = dumps::detail(listed);
    assert!(capture("dumps-detail")["request"]["path"].as_str().unwrap().starts_with(&detail.request.target));
    let dump = unread.read("dumps-detail", detail);
    assert_eq!(
        (dump.exception.as_str(), dump.place.unwrap().source.at(17).as_str()),
        ("CX_SY_DYNAMIC_OSQL_SEMANTICS", "/sap/bc/adt/oo/classes/zcl_zmcp_dmp_sql/source/main#start=17")
    );
}
