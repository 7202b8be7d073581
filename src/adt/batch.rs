//! Several debugger requests in one round trip.

use reqwest::header::{HeaderName, HeaderValue};

use super::call::{Call, Request, Response};
use super::error::{Error, ErrorKind, Result};
use super::session::Session;
use super::traffic::{ExchangeId, Traffic};

#[derive(Default)]
pub struct Batch {
    requests: Vec<Request>,
}

/// A call that has been put in a batch, and knows which answer is its own.
pub struct Part<T> {
    index: usize,
    call: Call<T>,
}

pub struct Answers {
    traffic: Traffic,
    responses: Vec<Result<Response>>,
    /// Set if the system has refused the batch as a whole, or has not answered it as a batch.
    pub refusal: Option<Error>,
    explanations: Vec<Explanation>,
}

/// What the parts of one exchange have meant so far, for its row in the traffic log.
struct Explanation {
    exchange: ExchangeId,
    meanings: Vec<String>,
    has_failed: bool,
}

impl Batch {
    pub fn add<T, Effect>(&mut self, call: Call<T, Effect>) -> Part<T> {
        self.requests.push(call.request.clone());
        Part { index: self.requests.len() - 1, call: call.with_effect() }
    }

    /// How many of its requests must not be sent twice.
    pub fn moves(&self) -> usize {
        self.requests.iter().filter(|request| !request.repeatable).count()
    }

    pub fn len(&self) -> usize {
        self.requests.len()
    }

    pub async fn send_at_once(&self, session: &Session) -> Answers {
        let mut answers = Answers::of(session);
        let (parts, failure) = match session.call(self.envelope()).await {
            Ok(Ok(parts)) if parts.len() >= self.len() => (parts, None),
            Ok(Ok(parts)) => (parts, answers.refuse(Error::unreadable("a part of the batch is missing"))),
            Ok(Err(malformed)) => (Vec::new(), answers.refuse(malformed)),
            Err(error) if error.is_refusal() => (Vec::new(), answers.refuse(error)),
            Err(error) => (Vec::new(), Some(error)),
        };

        answers.responses.extend(parts.into_iter().map(Ok));
        if let Some(failure) = failure {
            answers.responses.resize(self.len(), Err(failure));
        }
        answers
    }

    /// For a system with no batch. Once the run or the connection is gone, the rest is not sent.
    pub async fn send_one_by_one(&self, session: &Session) -> Answers {
        let mut answers = Answers::of(session);
        for request in &self.requests {
            let last_failure = answers.responses.last().and_then(failure);
            let response = match last_failure.filter(|error| error.kind == ErrorKind::Ended || error.is_passing()) {
                Some(error) => Err(error),
                None => session.send(request).await,
            };
            answers.responses.push(response);
        }
        answers
    }

    /// The inner result fails if the answer is the system's own, and yet no batch.
    pub(super) fn envelope(&self) -> Call<Result<Vec<Response>>> {
        let boundary = format!("batch_{}", uuid::Uuid::new_v4().simple());
        let mut body = String::new();
        for Request { method, target, headers, body: content, .. } in &self.requests {
            body +=
                &format!("--{boundary}\r\nContent-Type: application/http\r\ncontent-transfer-encoding: binary\r\n\r\n");
            body += &format!("{method} {target} HTTP/1.1\r\n");
            body.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
            body += &format!("\r\n{content}\r\n");
        }

        let request = Request::post("/debugger/batch").accept("multipart/mixed");
        let mut request =
            request.body(&format!("multipart/mixed; boundary={boundary}"), format!("{body}--{boundary}--\r\n"));
        request.repeatable = self.requests.iter().all(|part| part.repeatable);
        if self.requests.iter().any(|part| part.deadline.is_none()) {
            request.deadline = None;
        }
        request.reading(|response| response.text().map(|_| split(response)))
    }
}

fn failure(response: &Result<Response>) -> Option<Error> {
    response.as_ref().map_or_else(|error| Some(error.clone()), Error::in_answer)
}

impl Answers {
    fn of(session: &Session) -> Self {
        let traffic = session.connection().traffic.clone();
        Self { traffic, responses: Vec::new(), refusal: None, explanations: Vec::new() }
    }

    /// Keeps the refusal, and gives it as the failure of each part. After a fault of the server's, any of them may have run.
    fn refuse(&mut self, refusal: Error) -> Option<Error> {
        let kind = if refusal.status >= Some(500) { ErrorKind::ServerPage } else { refusal.kind };
        Some(Error { kind, ..self.refusal.insert(refusal).clone() })
    }

    pub fn first_failure(&self) -> Option<Error> {
        self.responses.iter().find_map(failure)
    }

    pub fn bytes(&self) -> usize {
        self.responses.iter().flatten().map(|response| response.body.len()).sum()
    }

    pub fn take<T>(&mut self, Part { index, call }: Part<T>) -> Result<T> {
        let response = self.responses[index].as_ref().map_err(Clone::clone)?;
        let outcome = call.read(response);

        if self.explanations.last().is_none_or(|last| last.exchange != response.exchange) {
            self.explanations.push(Explanation {
                exchange: response.exchange,
                meanings: Vec::new(),
                has_failed: false,
            });
        }
        if let Some(Explanation { meanings, has_failed, .. }) = self.explanations.last_mut() {
            let meaning = call.explain(&outcome);
            if !meaning.is_empty() && !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
            *has_failed |= outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::Ended);
        }
        outcome
    }
}

impl Drop for Answers {
    fn drop(&mut self) {
        for Explanation { exchange, meanings, has_failed } in &self.explanations {
            self.traffic.explain(*exchange, meanings.join(", "), *has_failed);
        }
    }
}

/// What stands before each part of an answer of this type.
pub(super) fn delimiter(media_type: &str) -> Result<String> {
    let media_type: mime::Mime = media_type.parse().map_err(Error::unreadable)?;
    let boundary =
        media_type.get_param(mime::BOUNDARY).ok_or_else(|| Error::unreadable("the batch has no boundary"))?;
    Ok(format!("\r\n--{boundary}"))
}

fn split(envelope: &Response) -> Result<Vec<Response>> {
    let body = format!("\r\n{}", envelope.text()?);
    let delimiter = delimiter(envelope.header("content-type"))?;
    let (parts, _) =
        body.rsplit_once(&format!("{delimiter}--")).ok_or_else(|| Error::unreadable("the batch is cut off"))?;

    let mut responses = Vec::new();
    for part in parts.split(&delimiter).skip(1) {
        let response = read_part(part, envelope.exchange);
        responses.push(response.ok_or_else(|| Error::unreadable("a part of the batch is malformed"))?);
    }
    Ok(responses)
}

fn read_part(part: &str, exchange: ExchangeId) -> Option<Response> {
    let message = part.split_once("\r\n\r\n")?.1;
    // A part with no body may lack the empty line too.
    let (head, body) = message.split_once("\r\n\r\n").unwrap_or((message, ""));

    let head = format!("{}\r\n\r\n", head.trim_end());
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Response::new(&mut headers);
    httparse::ParserConfig::default()
        .allow_multiple_spaces_in_response_status_delimiters(true)
        .parse_response(&mut parsed, head.as_bytes())
        .ok()?;

    let headers = parsed.headers.iter().filter_map(read_header).collect();
    Some(Response { status: parsed.code?, headers, body: body.into(), exchange })
}

fn read_header(header: &httparse::Header) -> Option<(HeaderName, HeaderValue)> {
    Some((header.name.parse().ok()?, HeaderValue::from_bytes(header.value).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn parts_come_back_whole_and_a_cut_batch_is_refused(bodies in proptest::collection::vec("(\r\n|--|<a>|\\PC){0,8}", 1..4), cut in 3..60usize) {
            let part = |body| format!("--edge\r\ncontent-type: application/http\r\n\r\nHTTP/1.1 200  OK\r\n~server_protocol: HTTP/1.1\r\n\r\n{body}\r\n");
            let whole = bodies.iter().map(part).collect::<String>() + "--edge--\r\n";
            let headers: reqwest::header::HeaderMap = [(reqwest::header::CONTENT_TYPE, HeaderValue::from_static("multipart/mixed; boundary=edge"))].into_iter().collect();
            let read = |body: &str| split(&Response { status: 202, headers: headers.clone(), body: body.into(), exchange: 0 });
            assert_eq!(read(&whole).unwrap().into_iter().map(|part| part.body).collect::<Vec<_>>(), bodies);
            assert!(read(&whole[..whole.floor_char_boundary(whole.len() - cut)]).is_err());
        }
    }
}
