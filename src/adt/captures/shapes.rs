//! The sandbox answers in the shape of the recordings: the same status and media type, and no element or attribute
//! that no real system has sent.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{capture, names, recorded};
use crate::adt::batch::Batch;
use crate::adt::breakpoints::{self, Options, Row};
use crate::adt::call::{Request, Response};
use crate::adt::debuggee::{self, Move};
use crate::adt::{Call, Connection, Credentials, Element, Endpoint, Identity, Lane, Session, SourceUri, Verbatim};
use crate::adt::{dumps, listener, repository, runs, unit, variables, watchpoints};
use crate::sandbox;

/// Every path of elements, and every attribute.
fn shape(response: &Response) -> BTreeSet<String> {
    fn add(element: &Element, above: &str, paths: &mut BTreeSet<String>) {
        let path = format!("{above}/{}", element.name);
        paths.extend(element.attributes.iter().map(|(name, _)| format!("{path}@{name}")));
        for child in &element.children {
            add(child, &path, paths);
        }
        paths.insert(path);
    }
    let mut paths = BTreeSet::new();
    add(&Verbatim::from(response.body.as_str()).root(), "", &mut paths);
    paths
}

struct Comparison {
    recorded_anywhere: BTreeSet<String>,
    differences: Vec<String>,
}

impl Comparison {
    fn compare(&mut self, name: &str, live: &Response) {
        self.compare_with(name, &recorded(name), live);
    }

    fn compare_with(&mut self, name: &str, real: &Response, live: &Response) {
        let media_type = |response: &Response| response.header("content-type").split(';').next().unwrap().to_owned();
        let outline = |response: &Response| (response.status, response.body.is_empty(), shape(response).pop_first());
        if outline(live) != outline(real) || ![media_type(live), String::new()].contains(&media_type(real)) {
            self.differences.push(format!(
                "{name}: {:?} {} in place of {:?} {}",
                outline(live),
                media_type(live),
                outline(real),
                media_type(real)
            ));
        }
        self.differences.extend(
            shape(live).difference(&self.recorded_anywhere).map(|path| format!("{name}: no recording has {path}")),
        );
    }

    async fn ask<T, Effect>(&mut self, name: &str, session: &Session, call: Call<T, Effect>) -> Option<T> {
        let live = session.send(&call.request).await.unwrap();
        self.compare(name, &live);
        call.read(&live).ok()
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).into()).collect()
}

fn connect(release: sandbox::Release) -> Arc<Connection> {
    let url = sandbox::start(sandbox::Options { release, ..Default::default() }).unwrap().parse().unwrap();
    let credentials = Credentials::Basic { user: sandbox::USER.into(), password: sandbox::PASSWORD.into() };
    Connection::new(Endpoint { url, client: None, language: None, transport: Default::default() }, credentials)
}

#[tokio::test]
#[ignore = "needs the recordings"]
async fn the_sandbox_answers_in_the_shape_of_the_recordings() {
    let connection = connect(sandbox::Release::R758);
    let [control, trigger] = [(); 2].map(|()| Session::new(&connection, Lane::Stateless));
    let debug = Session::new(&connection, Lane::Debug { instance: String::new() });
    let mut all = Comparison {
        recorded_anywhere: names().iter().flat_map(|name| shape(&recorded(name))).collect(),
        differences: Vec::new(),
    };
    let demo = SourceUri::parse(sandbox::FIRST_SOURCE).unwrap();
    let identity = Identity { user: sandbox::USER.into(), ide_id: "A".into(), ..Identity::default() };
    let options = Options { identity: identity.clone(), ..Options::default() };
    let set = |row: Row| breakpoints::set(&options, vec![Row { client_id: "1".into(), ..row }], |_| true);
    let line = |line| Row { kind: "line".into(), uri: Some(demo.at(line)), ..Row::default() };

    all.ask("discovery-debugger-btp", &control, repository::discover()).await;
    all.ask("search-function-module", &control, repository::search("Z*", None, 9)).await;
    all.ask("nodestructure-subpackages", &control, repository::members("DEVC/K", "$DEMO")).await;
    all.ask("nodestructure-empty-package", &control, repository::members("DEVC/K", "$TMP")).await;
    all.ask("062-class-get-check", &control, repository::metadata(&demo)).await;
    all.ask("objectstructure-class-758", &control, repository::methods(&demo)).await;
    all.ask("072-missing-object-404", &control, repository::description("/programs/programs/none", None)).await;
    all.ask(
        "aunit-one-pass-one-failure",
        &control,
        unit::run("/sap/bc/adt/oo/classes/zcl_orders", unit::Selection::up_to(Default::default()), false),
    )
    .await;
    all.ask("016-trigger-classrun", &control, runs::class("ZCL_DUMP")).await;
    let dump = all.ask("dumps-feed-trimmed", &control, dumps::feed(sandbox::USER, 3)).await.unwrap().dumps.remove(0);
    all.ask("dumps-detail", &control, dumps::detail(dump)).await;
    all.ask("011-csrf-fetch-a", &control, breakpoints::statements()).await;
    all.ask("012-bp-reject-comment-line", &control, set(line(28))).await;
    all.ask("breakpoint-invalid-kind", &control, set(Row { kind: "badi".into(), ..Row::default() })).await;
    all.ask(
        "breakpoint-exception-set",
        &control,
        set(Row { kind: "exception".into(), exception_class: Some("CX_A".into()), ..Row::default() }),
    )
    .await;
    all.ask(
        "breakpoint-statement-set",
        &control,
        set(Row { kind: "statement".into(), statement: Some("CATCH".into()), ..Row::default() }),
    )
    .await;
    all.ask(
        "breakpoint-message-missing-type-400",
        &control,
        set(Row {
            kind: "message".into(),
            message_id: Some("A".into()),
            message_number: Some("001".into()),
            ..Row::default()
        }),
    )
    .await;
    all.ask("013-bp-set-accepted", &control, set(line(29))).await;
    all.ask("202-listener-probe-existing", &control, listener::is_registered(&identity)).await;
    all.ask("203-listener-probe-conflict", &control, listener::check_conflict(&identity)).await;
    all.ask(
        "052-listener-timeout-empty",
        &control,
        identity.named_in(Request::post("/debugger/listeners")).query("timeout", 0).meaning(""),
    )
    .await;
    all.ask(
        "error-listener-conflict-detected-409",
        &control,
        listener::poll(&Identity { ide_id: "B".into(), ..identity.clone() }, false),
    )
    .await;
    all.ask("error-no-session-stack-404", &debug, Request::get("/debugger/stack").meaning("")).await;
    all.ask("error-no-session-step-400", &debug, debuggee::step(&Move::Continue)).await;

    let debugging = async {
        let hit = all.ask("015-listener-hit", &control, listener::poll(&identity, false)).await.unwrap().remove(0);
        all.ask("017-attach", &debug, debuggee::attach(&identity, &hit.debuggee_id)).await;
        let frames = all.ask("class-stack-a4h", &debug, debuggee::stack()).await.unwrap();
        all.ask("frame-switch-returns-stack", &debug, debuggee::select_frame(&frames[0]).unwrap()).await;
        all.ask("variables-root-in-method", &debug, variables::children(&strings(&["@ROOT"]))).await;
        all.ask("table-rows-by-subscript", &debug, variables::children(&strings(&["LT_ITEMS[1]", "ME"]))).await;
        all.ask("021-vars-table-15rows", &debug, variables::children(&strings(&["LT_ITEMS"]))).await;
        all.ask("027-vars-char-and-packed", &debug, variables::by_id(&strings(&["LV_TOTAL"]))).await;
        all.ask("038-vars-unknown-name", &debug, variables::by_id(&strings(&["NONE"]))).await;
        assert_eq!(
            all.ask("variables-set-value", &debug, variables::write("LV_COUNT", "99")).await.unwrap(),
            recorded("variables-set-value").body
        );
        all.ask(
            "wrong-accept-step-406",
            &debug,
            debuggee::step(&Move::Over).with_request(|request| request.accept("application/vnd.sap.as+xml")),
        )
        .await;
        all.ask("error-detach-unknown-method-400", &debug, Request::debugger("detach").meaning("")).await;
        let watchpoint = all.ask("watchpoint-create", &debug, watchpoints::create("LV_TOTAL", None)).await.unwrap();
        all.ask("watchpoint-hit", &debug, debuggee::step(&Move::Continue)).await;
        all.ask("watchpoint-list-after-hit", &debug, watchpoints::list()).await;
        all.ask("watchpoint-delete", &debug, watchpoints::delete(&watchpoint.id)).await;
        all.ask("028-step-over-1", &debug, debuggee::step(&Move::Over)).await;
        let mut batch = Batch::default();
        drop((batch.add(debuggee::step(&Move::Over)), batch.add(debuggee::stack())));
        let parts = all.ask("batch-step-stack-variables", &debug, batch.envelope()).await.unwrap().unwrap();
        all.compare("031-stack-two-frames", &parts[1]);
        all.ask("error-debuggee-ended-500", &debug, debuggee::step(&Move::Continue)).await;
        all.ask("error-variables-after-end-500", &debug, variables::by_id(&strings(&["LV_TOTAL"]))).await;
        all.ask("044-bp-clear-all", &control, breakpoints::set(&options, Vec::new(), |_| true)).await;
        all.ask("043-listener-stop", &control, listener::delete(&identity)).await;
    };
    tokio::join!(trigger.call(runs::class(demo.name())), debugging).0.unwrap();
    assert!(all.differences.is_empty(), "{:#?}", all.differences);
}

/// Compares an answer with one recording of the workbench, and with no other.
async fn like(name: &str, session: &Session, request: Request) -> Response {
    let name = format!("workbench/{name}");
    let live = session.send(&request.accept("*/*")).await.unwrap();
    let (mut real, mut recorded_paths) = (recorded(&name), shape(&recorded(&name)));
    // No recording has a fixed value. Its elements are those that other clients read.
    recorded_paths.extend(shape(&live).into_iter().filter(|path| path.contains("fixValues/")));
    if name.ends_with("held-by-other") {
        real.status = 403;
    }
    let mut comparison = Comparison { recorded_anywhere: recorded_paths, differences: Vec::new() };
    comparison.compare_with(&name, &real, &live);
    assert!(comparison.differences.is_empty(), "{:#?}", comparison.differences);
    live
}

#[tokio::test]
#[ignore = "needs the recordings"]
async fn the_sandbox_reads_code_and_data_in_the_shape_of_the_recordings() {
    let [new, old] = [sandbox::Release::R758, sandbox::Release::R750]
        .map(|release| Session::new(&connect(release), Lane::Stateless));
    let sql = |text: &str| Request::post("/datapreview/freestyle").body("text/plain", text.into());
    let at = |path, start| {
        Request::post(path).query("uri", format!("/sap/bc/adt/oo/classes/zcl_stock/source/main#start={start}"))
    };
    let (info, usages) = ("/abapsource/codecompletion/elementinfo", "/repository/informationsystem/usageReferences");
    for (name, session, request) in [
        ("sql-select", &new, sql("SELECT mandt, cccategory FROM t000")),
        ("sql-unknown-column-400", &new, sql("SELECT fiel1 FROM t000")),
        ("navigation-definition", &new, at("/navigation/target", "43,37")),
        ("elementinfo-method", &new, at(info, "43,37")),
        ("elementinfo-structured-type", &new, at(info, "5,20")),
        ("whereused-cds-view", &new, Request::post(usages).query("uri", "/sap/bc/adt/ddic/tables/zstock_moves")),
        ("whereused-interface-method", &new, at(usages, "43,37")),
        ("ddic-dataelement-816", &new, Request::get("/ddic/dataelements/MANDT")),
        ("ddic-dataelement-750", &old, Request::get("/ddic/dataelements/MANDT")),
        ("ddic-domain-816", &new, Request::get("/ddic/domains/SHKZG")),
        ("ddic-table-source-758", &new, Request::get("/ddic/tables/T000/source/main")),
        ("ddic-table-source-750-404", &old, Request::get("/ddic/tables/T000/source/main")),
        ("ddic-structure-source-750", &old, Request::get("/ddic/structures/SYST/source/main")),
        ("cds-source-816", &new, Request::get("/ddic/ddl/sources/ZI_STOCK_MOVE/source/main")),
        ("messageclass-758-trimmed", &new, Request::get("/messageclass/00")),
    ] {
        like(name, session, request).await;
    }
}

#[tokio::test]
#[ignore = "needs the recordings"]
async fn the_sandbox_edits_in_the_shape_of_the_recordings() {
    let session = Session::new(&connect(sandbox::Release::R758), Lane::Debug { instance: String::new() });
    // The recorded request, about an object of the sandbox.
    let replay = |name: &str, path: &str, class: &str| {
        let body = capture(&format!("workbench/{name}"))["request"]["body"].as_str().unwrap().to_owned();
        let body = body
            .replace("zmcp_bld_ansch01", class)
            .replace("programs/programs/zmcp_cts_probe", &format!("oo/classes/{class}"));
        Request::post(path).body("application/xml", body)
    };
    for (name, path, class) in [
        ("check-not-processed", "/checkruns", ""),
        ("check-unsaved-source-error", "/checkruns", "zcl_stock"),
        ("transportcheck-choose-request", "/cts/transportchecks", "zcl_stock"),
        ("transportcheck-already-in-request", "/cts/transportchecks", "zcl_stock_count"),
    ] {
        let live = like(name, &session, replay(name, path, class)).await;
        assert_eq!(live.body.contains("checkMessage "), name.ends_with("error"), "{}", live.body);
    }
    let action = |action| Request::post("/oo/classes/zcl_stock_count").query("_action", action);
    let activation = || replay("activate-ok", "/activation", "zcl_stock_count");
    for (text, outcome) in [("ENDIF.", "activate-syntax-error-in-200"), ("", "activate-ok")] {
        let lock = like("lock-local-class", &session, action("LOCK")).await.body;
        let handle = lock.split("LOCK_HANDLE>").nth(1).unwrap().trim_end_matches("</");
        let write = |handle: &str, transport| {
            let request = Request::new(reqwest::Method::PUT, "/oo/classes/zcl_stock_count/source/main");
            request.query("lockHandle", handle).query("corrNr", transport).body("text/plain", text.into())
        };
        like("lock-held-by-other", &session, action("LOCK")).await;
        like("write-not-locked-423", &session, write("NONE", "SBXK900001")).await;
        like("write-wrong-transport-500", &session, write(handle, "SBXK900003")).await;
        like("write-source", &session, write(handle, "SBXK900001")).await;
        like("activate-while-locked-403", &session, activation()).await;
        like("unlock", &session, action("UNLOCK").query("lockHandle", handle)).await;
        like(outcome, &session, activation()).await;
    }
}
