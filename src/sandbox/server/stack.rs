//! The call stack, with SAP's three forms of frame URI.

use super::SERVER_NAME;
use super::http::{ADT, Response};
use super::xml::element;
use crate::sandbox::runtime::{Frame, Machine};

pub fn describe(machine: &Machine, selected: usize, is_old: bool) -> Response {
    let frames = machine.frames.borrow();
    let entries = frames.iter().enumerate().rev().map(|(index, frame)| {
        let (spot, procedure) = (frame.spot(), &frame.procedure);
        let (include, line) = spot.file.technical_position(procedure, spot.line);
        let uri = frame_uri(frame, line, index + 1 == frames.len());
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

/// `line_in_include` counts from the start of the technical include, which for a method is its first line.
fn frame_uri(frame: &Frame, line_in_include: u32, is_innermost: bool) -> String {
    let spot = frame.spot();
    if is_innermost {
        format!("{},0", spot.uri())
    } else if spot.file.kind == "CLAS/OC" && spot.file.include == "main" {
        let name = frame.procedure.name.replace('~', "%7e").replace('/', "%2f");
        format!("{}#type=CLAS%2FOM;name={name};start={line_in_include}", spot.file.uri())
    } else {
        spot.uri()
    }
}
