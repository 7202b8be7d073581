//! Speaks ADT to a sandbox directly, so that no fault of the client hides or mimics one of the sandbox.

use reqwest::Method;

use crate::support::{Sandbox, http};

pub struct Adt {
    client: reqwest::blocking::Client,
    url: String,
    token: String,
    /// Whether requests ask for a context that outlives them.
    pub is_stateful: bool,
}

/// A test method, with the texts of its alerts.
pub struct Test {
    pub name: String,
    pub alerts: Vec<String>,
}

impl Adt {
    pub fn of(sandbox: &Sandbox) -> Self {
        Self::as_user(sandbox, "DEVELOPER")
    }

    pub fn as_user(sandbox: &Sandbox, user: &str) -> Self {
        let (client, url) = (http(), format!("{}/sap/bc/adt", sandbox.url));
        let request = client.get(format!("{url}/core/discovery")).basic_auth(user, Some("sandbox"));
        let answer = request.header("x-csrf-token", "fetch").send().unwrap();
        Self { token: answer.headers()["x-csrf-token"].to_str().unwrap().into(), client, url, is_stateful: false }
    }

    pub fn post(&self, path: &str, body: String) -> String {
        self.send(path, &body).1
    }

    /// Posts, and gives the status and the body.
    pub fn send(&self, path: &str, body: &str) -> (u16, String) {
        self.call(Method::POST, path, body)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.call(Method::GET, path, "")
    }

    pub fn call(&self, method: Method, path: &str, body: &str) -> (u16, String) {
        let request = self.client.request(method, format!("{}{path}", self.url)).header("x-csrf-token", &self.token);
        let request = request.header("x-sap-adt-sessiontype", if self.is_stateful { "stateful" } else { "stateless" });
        let answer = request.body(body.to_owned()).send().unwrap();
        (answer.status().as_u16(), answer.text().unwrap())
    }

    /// `object` is a path such as `oo/classes/zcl_x`.
    pub fn unit_tests(&self, object: &str) -> Vec<Test> {
        let request =
            format!(r#"<objectReference xmlns:c="http://www.sap.com/adt/core" c:uri="/sap/bc/adt/{object}"/>"#);
        let answer = self.post("/abapunit/testruns", request);
        let document = roxmltree::Document::parse(&answer).unwrap();
        let test = |method: roxmltree::Node| {
            let core =
                |node: roxmltree::Node, name| node.attribute(("http://www.sap.com/adt/core", name)).map(String::from);
            let text = |node: roxmltree::Node| match node.tag_name().name() {
                "title" => node.text().map(String::from),
                "stackEntry" => core(node, "uri"),
                _ => node.attribute("text").map(String::from),
            };
            Test { name: core(method, "name").unwrap(), alerts: method.descendants().filter_map(text).collect() }
        };
        document.descendants().filter(|node| node.has_tag_name("testMethod")).map(test).collect()
    }
}

/// Of each element of that name, the attribute's value or, for an empty attribute name, the text.
pub fn all(xml: &str, element: &str, attribute: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let value = |node: roxmltree::Node| match node.attributes().find(|found| found.name() == attribute) {
        Some(found) => found.value().to_owned(),
        None if attribute.is_empty() => node.text().unwrap_or_default().to_owned(),
        None => String::new(),
    };
    document.descendants().filter(|node| node.tag_name().name() == element).map(value).collect()
}
