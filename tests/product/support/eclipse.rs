//! Another IDE, which speaks to the sandbox by itself.

use reqwest::Method;

use super::{Sandbox, http};

pub struct Eclipse {
    http: reqwest::blocking::Client,
    url: String,
    user: &'static str,
    token: String,
}

impl Eclipse {
    pub fn of(sandbox: &Sandbox, user: &'static str) -> Self {
        let mut eclipse =
            Self { http: http(), url: format!("{}/sap/bc/adt", sandbox.url), user, token: "fetch".into() };
        let greeting = eclipse.send(Method::GET, "/core/discovery", "");
        eclipse.token = greeting.headers()["x-csrf-token"].to_str().unwrap().into();
        eclipse
    }

    fn send(&self, method: Method, path: &str, body: &str) -> reqwest::blocking::Response {
        let request = self.http.request(method, format!("{}{path}", self.url)).basic_auth(self.user, Some("sandbox"));
        let request = request.header("x-csrf-token", &self.token).header("x-sap-adt-sessiontype", "stateful");
        request.header("accept", "*/*").body(body.to_owned()).send().unwrap().error_for_status().unwrap()
    }

    pub fn set_breakpoint(&self, uri: &str) {
        let user = self.user.to_uppercase();
        let body = format!(
            r#"<breakpoints xmlns:adtcore="http://www.sap.com/adt/core" scope="external" debuggingMode="user"
                requestUser="{user}" ideId="ECLIPSE"><breakpoint kind="line" adtcore:uri="{uri}"/></breakpoints>"#
        );
        self.send(Method::POST, "/debugger/breakpoints", &body);
    }

    /// Makes the text a class's inactive main source.
    pub fn save(&self, class: &str, text: &str) {
        let object = format!("/oo/classes/{class}");
        let lock = self.send(Method::POST, &format!("{object}?_action=LOCK&accessMode=MODIFY"), "").text().unwrap();
        let handle = lock.split("<LOCK_HANDLE>").nth(1).unwrap().split('<').next().unwrap();
        self.send(Method::PUT, &format!("{object}/source/main?lockHandle={handle}"), text);
        self.send(Method::POST, &format!("{object}?_action=UNLOCK&lockHandle={handle}"), "");
    }
}
