//! Requests that run ABAP. Each hangs for as long as its run is stopped.

use super::call::{Call, Request, encode};

fn console(path: &str, name: &str) -> Call<String> {
    let request = Request::post(&format!("{path}/{}", encode(name))).accept("text/plain").once().deadline(None);
    let call = request.reading(|response| Ok(response.text()?.replace("\r\n", "\n")));
    call.explained(|output| format!("ran, with {} lines of output", output.lines().count()))
}

pub fn class(name: &str) -> Call<String> {
    console("/oo/classrun", name)
}

pub fn program(name: &str) -> Call<String> {
    console("/programs/programrun", name)
}

/// Any path on the same system.
pub fn http_get(target: &str) -> Call<String> {
    http(target, Request::get("").accept("*/*"))
}

pub fn http_post(target: &str, media_type: &str, body: &str) -> Call<String> {
    // OData V2 answers in XML unless it is asked otherwise, and a POST may carry no $format.
    let accepted = if media_type == "application/json" { "application/json, */*;q=0.5" } else { "*/*" };
    http(target, Request::post("").accept(accepted).body(media_type, body.into()))
}

fn http(target: &str, request: Request) -> Call<String> {
    let request = Request { target: target.into(), takes_any_answer: true, ..request }.once().deadline(None);
    let call = request.reading(|response| {
        Ok(format!("HTTP {} {}\n{}", response.status, response.header("content-type"), response.body))
    });
    call.explained(|_| "ran".into())
}
