//! The call stack, with SAP's three forms of frame URI.

use super::SERVER_NAME;
use super::http::{ADT, Response};
use super::xml::element;
use crate::sandbox::runtime::Machine;

pub fn describe(machine: &Machine, selected: usize, is_old: bool) -> Response {
    let frames = machine.frames.borrow();
    let entries = frames.iter().enumerate().rev().map(|(index, frame)| {
        let (spot, procedure) = (frame.spot(), &frame.procedure);
        let (include, line) = spot.file.technical_position(procedure, spot.line);
        let uri = if index + 1 == frames.len() {
            format!("{},0", spot.uri())
        } else if spot.file.kind == "CLAS/OC" && spot.file.include == "main" {
            let name = procedure.name.replace('~', "%7e").replace('/', "%2f");
            format!("{}#type=CLAS%2FOM;name={name};start={line}", spot.file.uri())
        } else {
            spot.uri()
        };
        element("stackEntry")
            .with("stackPosition", index + 1)
            .with_some("stackUri", (!is_old).then(|| format!("{ADT}/debugger/stack/type/ABAP/position/{}", index + 1)))
            .with_some("isActive", (!is_old).then_some(index == selected))
            .with_fixed("stackType=ABAP sourceType=ABAP isVit=false")
            .with("programName", spot.file.program())
            .with("includeName", include)
            .with("line", line)
            .with("eventType", procedure.event)
            .with("eventName", &procedure.name)
            .with("systemProgram", spot.file.object == "SAPMHTTP")
            .with("adtcore:uri", uri)
    });
    let root = element("dbg:stack").with_fixed("isRfc=false isSameSystem=true").with("serverName", SERVER_NAME);
    Response::xml(root.with("debugCursorStackIndex", frames.len() - 1 - selected).children(entries))
}
