//! Methods by name: reading them, breaking in them, and the line that is offered after a refusal.

use crate::support::*;

const INTERFACE: &str = "INTERFACE zif_shape PUBLIC.
  METHODS: name RETURNING VALUE(rv_name) TYPE string,
    \"! In square metres
    area
      RETURNING VALUE(rv_area) TYPE i.
ENDINTERFACE.
";

fn local_class(name: &str) -> String {
    format!(
        "CLASS {name} DEFINITION.\nPUBLIC SECTION.\nCLASS-METHODS work.\nENDCLASS.\n\
         CLASS {name} IMPLEMENTATION.\nMETHOD work.\nDATA lv_own TYPE string.\nlv_own = `{name}`.\nENDMETHOD.\nENDCLASS.\n"
    )
}

fn shapes() -> (Sandbox, User) {
    let files = [
        ("zif_shape.intf.abap", INTERFACE),
        ("zif_empty.intf.abap", "INTERFACE zif_empty PUBLIC.\nENDINTERFACE.\n"),
        ("zcl_two.clas.abap", &class("zcl_two", "lcl_a=>work( ).\nlcl_b=>work( ).")),
        ("zcl_two.clas.locals_imp.abap", &(local_class("lcl_a") + &local_class("lcl_b"))),
    ];
    let (sandbox, folder) = Sandbox::with_sources(&files, &[]);
    let user = folder.logging_on_to(&sandbox.url);
    (sandbox, user)
}

#[test]
fn an_interface_s_method_gives_its_declaration_and_a_shared_name_offers_both() {
    let (_sandbox, user) = shapes();
    let mut client = user.client(&[]);
    let read = |object: &str, method: &str| json!({"object": object, "method": method});
    assert_eq!(
        client.call("read_source", read("zif_shape", "Area"))["text"],
        "3:     \"! In square metres\n4:     area\n5:       RETURNING VALUE(rv_area) TYPE i."
    );
    assert!(client.fails("read_source", read("zif_shape", "size"), "not_found").ends_with("It has: NAME, AREA."));
    assert!(client.fails("read_source", read("zif_empty", "size"), "not_found").ends_with("no methods or forms."));

    let offer = client.fails("read_source", read("zcl_two", "work"), "invalid_arguments");
    assert!(offer.ends_with("LCL_A=>WORK (implementations, line 6), LCL_B=>WORK (implementations, line 16)."));
    assert!(client.call("read_source", read("zcl_two", "lcl_b->work"))["text"].as_str().unwrap().contains("`lcl_b`"));
}

#[test]
fn a_breakpoint_by_method_stands_at_its_first_statement() {
    let (_sandbox, user) = shapes();
    let mut client = user.client(&[]);
    let refused = [
        (json!({"object": "zcl_two", "method": "work"}), "LCL_B=>WORK"),
        (json!({"object": "zif_shape", "method": "area"}), "only declares AREA"),
        (json!({"object": "zcl_two", "method": "main", "line": 7}), "in place of `line`"),
        (json!({"exception": "cx_root", "method": "main"}), "goes with `object`"),
    ];
    for (breakpoint, reason) in refused {
        let message = client.fails("set_breakpoints", json!({"breakpoints": [breakpoint]}), "invalid_arguments");
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(client.set(json!({"object": "zcl_two", "method": " Main "}))["at"], "ZCL_TWO:7");
    assert_eq!(client.set(json!({"object": "zcl_two", "method": "lcl_b=>work"}))["state"], "armed");
    assert_eq!(client.run("zcl_two")["location"]["line"], 7);
    let place = client.step("continue")["location"].clone();
    assert_eq!((&place["include"], &place["line"]), (&json!("implementations"), &json!(18)));

    let user = User::new();
    user.screen(&[]).press(":breakpoint ycl_demo01=>net\r").see("armed").press(":run ycl_demo01\r").stands_at(46);
}

#[test]
fn each_refused_line_offers_one_that_is_armed() {
    let user = User::new();
    let mut client = user.client(&[]);
    for (line, nearest) in [(2, 26), (22, 26), (25, 26), (28, 29), (9_000, 0)] {
        let refused = client.set(json!({"object": "ycl_demo01", "line": line}));
        assert_eq!(refused["state"], "refused");
        assert!(nearest == 0 || refused["nearest_line"] == nearest, "{refused}");
        let armed = client.set(json!({"object": "ycl_demo01", "line": refused["nearest_line"]}));
        assert_eq!((&armed["state"], &armed["nearest_line"]), (&json!("armed"), &Value::Null));
    }
}
