//! Several debugger requests in one envelope.

use std::sync::Arc;

use axum::http::StatusCode;

use super::Server;
use super::http::{Answer, Request, Response, SUBTYPE, failure, fresh_id, invalid_data};
use super::logon::Context;

impl Server {
    pub(super) async fn batch(self: &Arc<Self>, envelope: &Request, context: &mut Context) -> Answer {
        let requests = read_parts(envelope)?;

        let boundary = format!("batch_{}", fresh_id());
        let mut body = String::new();
        for request in requests {
            let has_accept = request.headers.contains_key("accept");
            let answer =
                if has_accept { self.answer(&request, context).await } else { invalid_data("Accept header missing") };
            body += &write_part(&answer, &boundary);
        }

        Ok(Response::new(
            202,
            &format!("multipart/mixed; boundary={boundary}; charset=utf-8"),
            format!("{body}--{boundary}--"),
        ))
    }
}

fn read_parts(envelope: &Request) -> Result<Vec<Request>, Response> {
    let media_type: mime::Mime = envelope.header("content-type").parse().map_err(invalid_data)?;
    let boundary = media_type.get_param(mime::BOUNDARY).ok_or_else(|| invalid_data("Boundary expected"))?;
    let (body, delimiter) = (format!("\r\n{}", envelope.body), format!("\r\n--{boundary}"));

    let parts = body.split(&delimiter).skip(1).take_while(|part| !part.starts_with("--"));
    let requests: Option<Vec<Request>> = parts.map(|part| read_part(part, &envelope.user)).collect();
    requests
        .ok_or_else(|| failure(400, "ExceptionInvalidData", "Invalid header line", &[(SUBTYPE, "invalidHeaderLine")]))
}

fn read_part(part: &str, user: &str) -> Option<Request> {
    let message = part.split_once("\r\n\r\n")?.1.as_bytes();
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut head = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(length) = head.parse(message).ok()? else { return None };
    let headers = head.headers.iter().map(|header| (header.name, header.value));
    Some(Request { user: user.into(), ..Request::new(head.method?, head.path?, headers, &message[length..]) })
}

fn write_part(answer: &Response, boundary: &str) -> String {
    let reason =
        StatusCode::from_u16(answer.status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();

    let mut part =
        format!("--{boundary}\r\ncontent-type: application/http\r\ncontent-transfer-encoding: binary\r\n\r\n");
    part += &format!("HTTP/1.1 {}  {reason}\r\n~server_protocol: HTTP/1.1\r\n", answer.status);
    for (name, value) in &answer.headers {
        part += &format!("{name}: {value}\r\n");
    }

    part += "\r\n";
    if !answer.body.is_empty() {
        part += &answer.body;
        part += "\r\n";
    }
    part
}
