//! "It worked last week": versions, blame, and the marks of the latest transport.

use crate::support::*;

const GUILTY: &str = "SBXK899931";

#[test]
fn blame_names_the_transport_of_the_bug_and_keeps_what_it_has_read() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "look"]);
    let versions = client.call("read_source", json!({"object": "zcl_stock", "versions": true}))["versions"].clone();
    let numbers: Vec<_> = versions.as_array().unwrap().iter().map(|version| &version["version"]).collect();
    assert_eq!(numbers, ["00000", "00003", "00002", "00001"]);
    assert_eq!(
        [&versions[1]["transport"], &versions[1]["author"], &versions[1]["text"]],
        [GUILTY, "TESTER", "Stock: tidy up"]
    );

    let blamed = client.call("read_source", json!({"object": "zcl_stock", "blame": true}))["text"].clone();
    let lines_of = |transport: &str| -> Vec<&str> {
        let lines = blamed.as_str().unwrap().lines().filter(|line| line.contains(transport));
        lines.map(|line| line.split(':').next().unwrap()).collect()
    };
    assert_eq!((lines_of(GUILTY), lines_of("SBXK899874")), (vec!["43"], vec!["27"]));

    let diff = client.call("read_source", json!({"object": "zcl_stock", "diff": "2"}))["text"].to_string();
    assert!(diff.contains("-     lv_free = floor(") && diff.contains("+     lv_free = mv_quantity"), "{diff}");
    let old = client.call("read_source", json!({"object": "zcl_stock", "version": "sbxk899802", "from": 27, "to": 27}));
    assert_eq!(old["text"], "27:       WHERE matnr = @iv_material");
    assert_eq!(proxy.count("/content"), 3);
}

#[test]
fn what_has_no_versions_or_cannot_be_read_says_so() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let message = client.fails("read_source", json!({"object": "zcl_orders", "blame": true}), "not_found");
    assert!(message.contains("it is local"), "{message}");
    assert!(client.fails("read_source", json!({"object": "zcl_stock", "version": "9"}), "not_found").contains("00003"));

    proxy.on("/00001/content", || Verdict::Answer(Answer::exception(403, "", "No authorization")));
    let partial = client.call("read_source", json!({"object": "zcl_stock", "blame": true, "from": 27, "to": 27}));
    assert!(
        partial["text"].to_string().contains("[≤SBXK899874") && partial["note"].to_string().contains("were not read"),
        "{partial}"
    );

    proxy.on("/versions?", || Verdict::replace("src=\"/sap/bc/adt/oo/classes/zcl_stock/", "src=\"/sap/bc/soap/"));
    assert_eq!(
        client.call("read_source", json!({"object": "zcl_stock", "versions": true}))["versions"][1],
        Value::Null
    );
}

#[test]
fn a_stack_and_the_suspects_mark_what_the_latest_transport_changed() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.stop_in("zcl_stock", 43);
    let frames = client.call("stack", json!({}))["frames"].clone();
    assert_eq!([&frames[0]["changed_in"], &frames[1]["changed_in"]], [&json!(GUILTY), &Value::Null]);

    client.step("over");
    let suspects = client.call("history", json!({"origin": "lv_free"}))["suspects"].clone();
    let marked: Vec<_> =
        suspects.as_array().unwrap().iter().filter(|suspect| suspect["changed_in"] == GUILTY).collect();
    assert_eq!((marked.len(), &marked[0]["line"]), (1, &json!(43)));
}

#[test]
fn the_screen_has_blame_in_the_margin_and_each_versions_change() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&["zcl_stock:43"]);
    screen
        .see("lv_free = mv_quantity")
        .press(":blame\r")
        .see("SBXK899931    43")
        .press("jk")
        .see("TESTER Stock: tidy up");
    screen.press(":blame\r").see_no(GUILTY).press(":versions\r").see("as transported").press("00003\r");
    screen
        .see("-     lv_free = floor(")
        .press("q")
        .press("bR")
        .stands_at(43)
        .see("Δ")
        .press("bc")
        .see("FINISHED")
        .quit();
}
