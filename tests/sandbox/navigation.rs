//! Definitions, descriptions, usages and the dictionary.

use crate::adt::{Adt, all};
use crate::support::Sandbox;

const STOCK: &str = "/oo/classes/zcl_stock/source/main";
const RULE: &str = "/oo/interfaces/zif_stock_rule/source/main";
const USAGES: &str = "/repository/informationsystem/usageReferences";

/// Asks about the place that `^` marks in a piece of the source.
fn ask(adt: &Adt, resource: &str, source: &str, marked: &str) -> (u16, String) {
    let text = adt.get(source).1;
    let before = &text[..text.find(&marked.replace('^', "")).unwrap() + marked.find('^').unwrap()];
    let (line, column) = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().len());
    let joint = if resource.contains('?') { '&' } else { '?' };
    let uri = format!("/sap/bc/adt{}%23start={line},{column}", source.replace('%', "%25"));
    adt.send(&format!("{resource}{joint}uri={uri}"), &text)
}

/// The object that a URI is of, and the text from its position on.
fn text_at(adt: &Adt, uri: &str) -> String {
    let (source, start) = uri.trim_start_matches("/sap/bc/adt").split_once("#start=").unwrap();
    let (line, column) = start.split_once(',').unwrap();
    let text = adt.get(source).1;
    let line = text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
    let words: Vec<_> = line[column.parse().unwrap()..].split_whitespace().take(3).collect();
    format!("{}: {}", source.rsplit('/').nth(2).unwrap(), words.join(" "))
}

#[test]
fn a_name_leads_to_its_definition_or_is_refused() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let report = "/programs/programs/zdemo_open_items/source/main";
    for (filter, source, marked, expected) in [
        ("definition", STOCK, "io_rule->^reserve", "zif_stock_rule: reserve IMPORTING iv_stock"),
        ("definition", STOCK, "=>^correct", "zcl_stock_count: correct IMPORTING io_stock"),
        ("implementation", STOCK, "=>^correct", "zcl_stock_count: correct."),
        ("definition", STOCK, "me ^iv_counted", "zcl_stock_count: iv_counted TYPE menge_d."),
        ("definition", STOCK, "FROM ^zstock_moves", "zstock_moves: zstock_moves {"),
        ("definition", STOCK, "mblnr, ^shkzg", "zstock_moves: shkzg : shkzg;"),
        ("definition", report, "FOR bsid-^blart", "bsid: blart : blart;"),
        ("definition", "/oo/classes/zcl_orders/source/main", "->^find", "zcl_orders: find IMPORTING iv_quantity"),
        (
            "implementation",
            "/oo/interfaces/%2fdemo%2fif_rates/source/main",
            "METHODS ^rate",
            "%2fdemo%2fcl_rates: /demo/if_rates~rate.",
        ),
    ] {
        let (_, answer) = ask(&adt, &format!("/navigation/target?filter={filter}"), source, marked);
        let found: Vec<_> = all(&answer, "objectReference", "uri").iter().map(|uri| text_at(&adt, uri)).collect();
        assert_eq!(found, [expected], "{answer}");
    }
    for (filter, source, marked, expected) in [
        ("definition", STOCK, "TYPE ^shkzg", "/ddic/dataelements/shkzg"),
        ("definition", STOCK, "e001(^zstock", "/messageclass/zstock"),
        ("definition", RULE, "METHODS ^reserve", ">263<"),
        ("definition", STOCK, "^ENDLOOP", "NavigationFailure"),
        ("implementation", STOCK, "io_rule->^reserve", "several implementations"),
    ] {
        let (_, answer) = ask(&adt, &format!("/navigation/target?filter={filter}"), source, marked);
        assert!(answer.contains(expected), "{answer}");
    }
}

#[test]
fn a_method_and_a_type_are_described_with_their_parts() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let describe = |marked| ask(&adt, "/abapsource/codecompletion/elementinfo", STOCK, marked).1;
    let method = describe("io_rule->^reserve");
    assert_eq!(all(&method, "elementInfo", "name"), ["RESERVE", "IV_STOCK", "RV_RESERVE"]);
    assert_eq!(all(&method, "documentation", ""), ["The quantity that may not be issued"]);
    let facts = "instance public importing false false false TYPE MENGE_D returning true true false TYPE MENGE_D";
    assert_eq!(all(&method, "entry", "").join(" "), facts);
    assert_eq!(all(&describe("TABLE OF ^ty_move"), "elementInfo", "name"), ["TY_MOVE", "MBLNR", "SHKZG", "MENGE"]);
    assert_eq!(describe("^ENDLOOP"), "");
}

/// The names of the rows that have lines, and those lines.
fn usages(adt: &Adt, answer: &str) -> (Vec<String>, Vec<String>) {
    let identifiers = all(answer, "objectIdentifier", "");
    let asked: String = identifiers.iter().map(|name| format!("<objectIdentifier>{name}</objectIdentifier>")).collect();
    let snippets = adt.post("/repository/informationsystem/usageSnippets", format!("<all>{asked}</all>"));
    let mut places = all(&snippets, "codeSnippet", "uri");
    places.sort();
    let places = places
        .iter()
        .map(|uri| uri.replace("/sap/bc/adt/oo/classes/", "").replace("/source/main#type=CLAS%2FOM;name=", " "));
    (all(answer, "adtObject", "name"), places.collect())
}

#[test]
fn usages_are_those_of_the_thing_and_not_of_its_name() {
    let other = "CLASS zcl_other DEFINITION PUBLIC. PUBLIC SECTION. DATA mv_quantity TYPE i. METHODS reserve. ENDCLASS.
CLASS zcl_other IMPLEMENTATION. METHOD reserve. mv_quantity = 1. reserve( ). ENDMETHOD. ENDCLASS.";
    let (sandbox, _user) = Sandbox::with_sources(&[("zcl_other.clas.abap", other)], &[]);
    let adt = Adt::of(&sandbox);
    let (_, places) = usages(&adt, &ask(&adt, USAGES, STOCK, "DATA ^mv_quantity").1);
    let expected = [
        "zcl_stock IF_OO_ADT_CLASSRUN%7eMAIN;start=6,29",
        "zcl_stock ISSUE;start=4,14",
        "zcl_stock ISSUE;start=4,46",
        "zcl_stock ISSUE;start=9,4",
        "zcl_stock LOAD;start=16,4",
        "zcl_stock_count CORRECT;start=2,17",
        "zcl_stock_count CORRECT;start=3,16",
        "zcl_stock_dpc_ext STOCKSET_GET_ENTITY;start=4,28",
    ];
    assert_eq!(places, expected);
    let (names, _) = usages(&adt, &ask(&adt, USAGES, RULE, "METHODS ^reserve").1);
    let code = "ZIF_STOCK_RULE~RESERVE";
    assert_eq!(names, ["ZCL_STOCK", "ISSUE", "ZCL_STOCK_FIXED", code, "ZCL_STOCK_SHARE", code, "ZSTOCK"]);
    let (names, _) = usages(&adt, &adt.send(&format!("{USAGES}?uri=/sap/bc/adt/ddic/tables/zstock_moves"), "").1);
    let main = "IF_OO_ADT_CLASSRUN~MAIN";
    assert_eq!(names, ["ZCL_STOCK", "LOAD", "ZCL_STOCK_LARGE", main, "IS_LARGE", "ZI_STOCK_MOVE", "ZSTOCK"]);
}

#[test]
fn the_dictionary_is_found_and_read_as_far_as_the_release_allows() {
    let (new, old) = (Sandbox::start(&[]), Sandbox::start(&["--release", "7.50"]));
    let (new, old) = (Adt::of(&new), Adt::of(&old));
    for (path, expected, is_in_750) in [
        ("/ddic/tables/T000/source/main", "key mandt        : mandt not null;", false),
        ("/ddic/tables/%2fiwbep%2fi_mgw_srh/source/main", "class_name", false),
        ("/ddic/structures/syst/source/main", "subrc            : syst_subrc;", true),
        ("/ddic/ddl/sources/zi_stock_move/source/main", "select from zstock_moves\r\n", true),
        ("/bo/behaviordefinitions/zi_stock_move/source/main", "in class zbp_i_stock_move", false),
        ("/ddic/srvd/sources/zui_stock/source/main", "expose ZI_STOCK_MOVE", false),
        ("/businessservices/bindings/zui_stock_o4", "adtcore:name=\"ZUI_STOCK\"", false),
        ("/ddic/dataelements/shkzg", "<dtel:typeName>SHKZG<", true),
        ("/ddic/domains/shkzg", "<doma:low>S</doma:low><doma:high/><doma:text>Debit<", false),
        ("/messageclass/zstock", "Only &amp;1 of &amp;2 are in stock", true),
        ("/ddic/elementinfo?path=zstock_moves", ">menge_d<", true),
        ("/ddic/ddl/elementinfo?path=zi_stock_move", "\"side\"", true),
    ] {
        assert!(new.get(path).1.contains(expected), "{path}: {:?}", new.get(path));
        assert_eq!(old.get(path).0, if is_in_750 { 200 } else { 404 }, "{path}");
    }
    assert!(old.get("/ddic/structures/t000/source/main").1.contains("define type t000"));
    assert_eq!(new.get("/ddic/dataelements/nothing").0, 404);
    let found = new.get("/repository/informationsystem/search?query=shkzg").1;
    assert_eq!(all(&found, "objectReference", "type"), ["DOMA/DD", "DTEL/DE"]);
}
