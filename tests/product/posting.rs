//! `:post` sends a body once for each yes, and nothing else sends it again.

use crate::support::key::ESC;
use crate::support::*;

const SERVICE: &str = "/sap/opu/odata/sap/zcl_service/Orders";
const SENT: &str = "POST /sap/opu/";

fn service() -> (Sandbox, Proxy, User) {
    let source = class("zcl_service", "DATA(lv_id) = 7.\nlv_id = lv_id + 1.\nout->write( lv_id ).");
    sources_behind_proxy(&[("zcl_service.clas.abap", &source)], &[])
}

#[test]
fn a_body_is_sent_once_for_each_yes() {
    let (_sandbox, proxy, user) = service();
    user.write("an order.json", r#"{"Net":1.10}"#);
    let mut screen = user.screen(&["zcl_service:8"]);
    let command = format!(":post {SERVICE}('A B') ~/an order.json\r");
    screen.see("8/11").press("b").press(&command).see("It may change data").see("12 bytes, application/json");
    screen.press("n").see_no("It may change data").press(&command).see("It may change data").press("y").stands_at(8);
    screen.press("c").see("HTTP 201").see(r#""received": "{\"Net\":1.10}""#);
    let sent = proxy.requests(SENT);
    assert_eq!((sent.len(), &*sent[0].body), (1, r#"{"Net":1.10}"#));
    assert!(sent[0].has("Orders('A%20B')") && sent[0].header("content-type") == Some("application/json"));

    user.write("an order.json", "<order/>");
    screen.press("r").see("8 bytes, application/xml").press("\r").press(ESC).see_no("It may change data");
    screen.press("r").see("It may change data").press("y").stands_at(8).press("c").see(r#""received": "<order/>""#);
    screen.quit();
    assert_eq!(proxy.count(SENT), 2);
}

#[test]
fn neither_a_trace_nor_an_ai_repeats_it() {
    let (_sandbox, proxy, user) = service();
    user.write("order.json", "{}");
    let mut screen = user.screen(&["zcl_service:9", "--mcp-listen", "127.0.0.1:0"]);
    screen
        .see("out->write( lv_id )")
        .see("MCP bridge is at")
        .press(&format!("b:post {SERVICE} ~/order.json\r"))
        .see("It may change data")
        .press("y");
    screen.stands_at(9).press(":origin lv_id\r").see("Origin").press("S");
    screen.see("The last run was a POST").stands_at(9).press(":allow change\r");
    let mut client = user.client(&["--allow", "change"]);
    screen.press("c").see("FINISHED");
    assert!(client.fails("run", json!({}), "refused").contains("POST"));
    assert_eq!(proxy.count(SENT), 1);
}

#[test]
fn a_lost_or_refused_post_is_not_sent_again() {
    let (_sandbox, proxy, user) = service();
    user.write("order.json", "{}");
    let mut screen = user.screen(&["zcl_service"]);
    let refusal = Answer::new(403, "text/plain", "CSRF token validation failed").with("x-csrf-token: Required");
    proxy.next(SENT, vec![Verdict::DropAnswer, Verdict::Answer(refusal)]);
    screen.press(&format!(":post {SERVICE} ~/order.json\r")).see("It may change data").press("y").see("is lost");
    assert_eq!(proxy.count(SENT), 1);
    screen.press("r").see("It may change data").press("y").see("HTTP 403").quit();
    assert_eq!(proxy.count(SENT), 2);
}

#[test]
fn files_are_read_as_people_save_them_and_bad_ones_send_nothing() {
    let (_sandbox, proxy, user) = service();
    user.write("latin.json", b"{\"a\":\"\xe4\"}");
    user.write("large.json", " ".repeat(5 << 20));
    let mut screen = user.screen(&["zcl_service"]);
    for (arguments, complaint) in [
        (SERVICE.into(), "Name the file"),
        (format!("{SERVICE} ~/none.json"), "cannot read"),
        (format!("{SERVICE} ~/latin.json"), "Save it as UTF-8"),
        (format!("{SERVICE} ~/large.json"), "limit of 4 MiB"),
        (format!("{}{SERVICE} ~/latin.json", proxy.url), "and no host"),
    ] {
        screen.press(&format!(":post {arguments}\r")).see(complaint);
    }
    assert_eq!(proxy.count(SENT), 0);

    let text = "{\"a\":\"ä\"}";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (index, (bytes, body, media_type)) in [
        (format!("\u{feff}{text}").into_bytes(), text, "application/json"),
        (utf16, text, "application/json"),
        (b"--b_1\n\n--b_1--\n".into(), "--b_1\r\n\r\n--b_1--\r\n", "multipart/mixed; boundary=b_1"),
    ]
    .into_iter()
    .enumerate()
    {
        user.write("body.txt", bytes);
        screen.press(&format!(":post {SERVICE} \"~/body.txt\"\r")).see("It may change data").press("y");
        let sent = eventually(|| "the POST".into(), || proxy.requests(SENT).into_iter().nth(index));
        assert_eq!((&*sent.body, sent.header("content-type")), (body, Some(media_type)));
        screen.see_no("It may change data").see("FINISHED");
    }
}
