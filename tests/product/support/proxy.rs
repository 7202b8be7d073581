//! Stands between the debugger and the sandbox on loopback: notes each request, and plays the faults that it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: String,
}

pub enum Verdict {
    Pass,
    /// Without asking the sandbox.
    Answer(Answer),
    Raw(Vec<u8>),
    /// Sends this request in its place.
    Forward(Request),
    Rewrite(Box<dyn FnOnce(&mut Answer) + Send>),
    /// Both of the last two.
    Translate(Request, Box<dyn FnOnce(&mut Answer) + Send>),
    /// The connection breaks before the sandbox has the request, after it has acted, or halfway through its answer.
    DropRequest,
    DropAnswer,
    HalfAnswer,
    /// The sandbox never gets the request, and the client never an answer.
    Hang,
}

type Rule = Arc<dyn Fn(&Request) -> Verdict + Send + Sync>;

#[derive(Default)]
struct Shared {
    upstream: String,
    rule: Option<Rule>,
    requests: Vec<Request>,
    /// Those that were not turned away by a made-up CSRF failure, which tells the client that nothing has run.
    executable: Vec<Request>,
    /// From each request's arrival to its answer's last byte.
    exchanges: Vec<Range<Instant>>,
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Request {
    pub fn has(&self, text: &str) -> bool {
        self.head.contains(text) || self.body.contains(text)
    }

    /// With the sandbox's password in place of whatever it carried.
    pub fn logged_on(&self) -> Self {
        let head = self.head.lines().filter(|line| !line.is_empty() && !line.starts_with("authorization:"));
        let head: String = head.map(|line| format!("{line}\r\n")).collect();
        Self { head: head + "authorization: Basic REVWRUxPUEVSOnNhbmRib3g=\r\n\r\n", body: self.body.clone() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.split_once(": ").filter(|(known, _)| known.eq_ignore_ascii_case(name)))
            .map(|(_, value)| value)
    }
}

impl Answer {
    pub fn new(status: u16, media_type: &str, body: &str) -> Self {
        Self { status, headers: vec![format!("content-type: {media_type}")], body: body.into() }
    }

    pub fn page(status: u16, title: &str) -> Self {
        Self::new(
            status,
            "text/html",
            &format!("<!DOCTYPE html><html><head><title>{title}</title></head><body></body></html>"),
        )
    }

    /// One of ADT's exceptions.
    pub fn exception(status: u16, subtype: &str, message: &str) -> Self {
        let entry = format!("<entry key=\"com.sap.adt.communicationFramework.subType\">{subtype}</entry>");
        let body = format!(
            "<exc:exception xmlns:exc=\"urn:x\"><message>{message}</message><properties>{entry}</properties></exc:exception>"
        );
        Self::new(status, "application/xml", &body)
    }

    pub fn with(mut self, header: &str) -> Self {
        self.headers.push(header.into());
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let headers: String = self.headers.iter().map(|header| format!("{header}\r\n")).collect();
        format!(
            "HTTP/1.1 {} X\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n{}",
            self.status,
            self.body.len(),
            self.body
        )
        .into()
    }
}

impl Verdict {
    pub fn replace(from: &'static str, to: &'static str) -> Self {
        Self::Rewrite(Box::new(move |answer| answer.body = answer.body.replace(from, to)))
    }
}

impl Proxy {
    pub fn to(upstream: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { url: format!("http://{}", listener.local_addr().unwrap()), shared: Arc::default() };
        proxy.turn_to(upstream);
        let shared = proxy.shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(stream, &shared));
            }
        });
        proxy
    }

    pub fn turn_to(&self, upstream: &str) {
        self.shared.lock().upstream = upstream.trim_start_matches("http://").into();
    }

    pub fn rule(&self, rule: impl Fn(&Request) -> Verdict + Send + Sync + 'static) {
        self.shared.lock().rule = Some(Arc::new(rule));
    }

    /// For every request that has `text` in it.
    pub fn on(&self, text: &'static str, verdict: impl Fn() -> Verdict + Send + Sync + 'static) {
        self.rule(move |request| if request.has(text) { verdict() } else { Verdict::Pass });
    }

    /// For the next requests that have `text` in them, one each.
    pub fn next(&self, text: &'static str, verdicts: Vec<Verdict>) {
        let verdicts = Mutex::new(verdicts.into_iter());
        self.on(text, move || verdicts.lock().next().unwrap_or(Verdict::Pass));
    }

    pub fn forget(&self) {
        self.shared.lock().requests.clear();
    }

    pub fn forget_all_but(&self, text: &str) {
        self.forget();
        self.shared.lock().executable.retain(|request| request.has(text));
    }

    pub fn executable(&self, text: &str) -> Vec<Request> {
        self.shared.lock().executable.iter().filter(|request| request.has(text)).cloned().collect()
    }

    pub fn requests(&self, text: &str) -> Vec<Request> {
        self.shared.lock().requests.iter().filter(|request| request.has(text)).cloned().collect()
    }

    pub fn count(&self, text: &str) -> usize {
        self.requests(text).len()
    }

    /// Those that have ended since the last call.
    #[allow(dead_code, reason = "the benchmarks use it")]
    pub fn take_exchanges(&self) -> Vec<Range<Instant>> {
        std::mem::take(&mut self.shared.lock().exchanges)
    }
}

/// The answer to a HEAD has a length and no body.
fn read_message(stream: impl Read, has_body: bool) -> Option<Request> {
    let (mut reader, mut message) = (BufReader::new(stream), Request { head: String::new(), body: String::new() });
    while !message.head.ends_with("\r\n\r\n") {
        reader.read_line(&mut message.head).ok().filter(|count| *count > 0)?;
    }
    let length = message.header("content-length").filter(|_| has_body).map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut message.body).ok()?;
    Some(message)
}

fn forward(request: &Request, upstream: &str) -> Option<Answer> {
    let mut stream = TcpStream::connect(upstream).ok()?;
    // A client that knows it talks to a proxy names the host in the request line.
    let (method, rest) = request.head.split_once(' ')?;
    let rest =
        rest.strip_prefix("http://").map_or(Some(rest), |absolute| absolute.find('/').map(|path| &absolute[path..]))?;
    stream.write_all(format!("{method} {rest}{}", request.body).as_bytes()).ok()?;
    let Request { head, body } = read_message(&stream, method != "HEAD")?;
    let headers = head.lines().skip(1).filter(|line| !line.is_empty() && !line.starts_with("content-length"));
    Some(Answer { status: head.split(' ').nth(1)?.parse().ok()?, headers: headers.map(String::from).collect(), body })
}

fn serve(mut stream: TcpStream, shared: &Mutex<Shared>) -> Option<()> {
    let arrival = Instant::now();
    let request = read_message(&stream, true)?;
    let (rule, upstream) = {
        let mut shared = shared.lock();
        shared.requests.push(request.clone());
        (shared.rule.clone(), shared.upstream.clone())
    };
    let verdict = rule.map_or(Verdict::Pass, |rule| rule(&request));
    if !matches!(&verdict, Verdict::Answer(answer) if answer.status == 403) {
        shared.lock().executable.push(request.clone());
    }
    let rewritten = |request: &Request, rewrite: Box<dyn FnOnce(&mut Answer) + Send>| {
        let mut answer = forward(request, &upstream)?;
        rewrite(&mut answer);
        Some(answer.bytes())
    };
    let bytes = match verdict {
        Verdict::Pass => forward(&request, &upstream)?.bytes(),
        Verdict::Forward(other) => forward(&other, &upstream)?.bytes(),
        Verdict::Raw(bytes) => bytes,
        Verdict::Answer(answer) => answer.bytes(),
        Verdict::Rewrite(rewrite) => rewritten(&request, rewrite)?,
        Verdict::Translate(other, rewrite) => rewritten(&other, rewrite)?,
        Verdict::DropRequest => return None,
        Verdict::Hang => return stream.read(&mut [0]).ok().map(drop),
        Verdict::DropAnswer => return forward(&request, &upstream).map(drop),
        Verdict::HalfAnswer => {
            let answer = forward(&request, &upstream)?;
            let whole = answer.bytes();
            whole[..whole.len() - answer.body.len() / 2 - 1].into()
        }
    };
    // The last byte is held back, so that the exchange is noted before the client can act on it.
    let (most, last) = bytes.split_at(bytes.len().saturating_sub(1));
    stream.set_nodelay(true).ok()?;
    stream.write_all(most).ok()?;
    shared.lock().exchanges.push(arrival..Instant::now());
    stream.write_all(last).ok()
}
