mod client;
mod eclipse;
mod editor;
mod origins;
mod picture;
mod proxy;
mod schema;
mod screen;
mod tls;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use client::{Client, names_and_values};
pub use eclipse::Eclipse;
pub use origins::*;
pub use picture::Picture;
pub use proxy::{Answer, Proxy, Request, Verdict};
pub use screen::{FRAME_END, FRAME_START, Screen, key};
pub use serde_json::{Value, json};
pub use tls::Tls;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_abapdbg");
pub const DEMO: &str = "/sap/bc/adt/oo/classes/ycl_demo01/source/main";
/// Only a failing test waits this long. Built with `ABAPDBG_IMPATIENT` set, it fails sooner.
pub const PATIENCE: Duration = Duration::from_secs(if option_env!("ABAPDBG_IMPATIENT").is_some() { 30 } else { 240 });

/// Asks until the condition gives a value.
#[track_caller]
pub fn eventually<T>(what: impl Fn() -> String, mut condition: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {}", what());
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[cfg(unix)]
pub fn send_signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]).status().unwrap().success());
}

pub fn http() -> reqwest::blocking::Client {
    // Only the first call installs it.
    drop(tls::provider().install_default());
    reqwest::blocking::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .cookie_store(true)
        .timeout(PATIENCE)
        .build()
        .unwrap()
}

/// A user with a home folder of their own, and nothing of this machine's environment.
pub struct User {
    home: tempfile::TempDir,
    pub variables: Vec<(String, String)>,
    /// The words that start abapdbg.
    pub program: Vec<String>,
}

impl User {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().to_str().unwrap().to_owned();
        Self { home, variables: Vec::new(), program: vec![PROGRAM.into()] }
            .with("HOME", &path)
            .with("TERM", "xterm-256color")
            .with("PATH", "/usr/bin:/bin")
    }

    /// Logs on to the system at `url` by the SAP_* variables.
    pub fn of(url: &str) -> Self {
        Self::new().logging_on_to(url)
    }

    pub fn logging_on_to(self, url: &str) -> Self {
        self.with("SAP_URL", url)
            .with("SAP_USER", "developer")
            .with("SAP_PASSWORD", "sandbox")
            .with("SAP_CLIENT", "001")
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.retain(|(known, _)| known != name);
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Writes a config whose one system is marked as production, and gives its path.
    pub fn production_config(&self, url: &str, allow: &str) -> String {
        let profile =
            format!("url = \"{url}\"\nclient = 1\nuser = \"developer\"\nproduction = true\nallow = \"{allow}\"");
        self.write(&format!("production-{allow}.toml"), format!("[systems.prd]\n{profile}\n"))
    }

    /// The texts of all files in the home folder whose path has `part` in it.
    pub fn texts(&self, part: &str) -> Vec<String> {
        let files = walkdir::WalkDir::new(self.home()).into_iter().flatten();
        let files = files.filter(|file| file.file_type().is_file() && file.path().to_str().unwrap().contains(part));
        files.map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into()).collect()
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        let path = self.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().into()
    }

    /// A file that the program has made, wherever this platform keeps it.
    pub fn file(&self, ending: &str) -> Option<PathBuf> {
        let files = walkdir::WalkDir::new(self.home()).into_iter().flatten().map(|entry| entry.path().to_owned());
        files.into_iter().find(|path| path.to_str().unwrap().ends_with(ending))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program[0]);
        command
            .args(&self.program[1..])
            .args(arguments)
            .env_clear()
            .envs(self.variables.clone())
            .current_dir(self.home());
        command
    }

    /// The exit status, and all that was printed.
    pub fn run(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.command(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn screen(&self, arguments: &[&str]) -> Screen {
        Screen::open(self, arguments, (160, 45))
    }

    pub fn client(&self, arguments: &[&str]) -> Client {
        Client::start(self.command(&[&["mcp"], arguments].concat()))
    }
}

/// `abapdbg sandbox`, in a process of its own.
pub struct Sandbox {
    pub url: String,
    process: Child,
}

impl Sandbox {
    pub fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(PROGRAM);
        let mut process =
            command.arg("sandbox").args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }

    /// With further files, given by name and text.
    pub fn with_sources(files: &[(&str, &str)], arguments: &[&str]) -> (Self, User) {
        let folder = User::new();
        for (name, text) in files {
            folder.write(name, text);
        }
        (Self::start(&[&["--source", folder.home().to_str().unwrap()], arguments].concat()), folder)
    }

    /// With one runnable class, made by `class`.
    pub fn with_class(name: &str, body: &str) -> (Self, User) {
        Self::with_sources(&[(&format!("{name}.clas.abap"), &class(name, body))], &[])
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&http().get(format!("{}/sandbox/status", self.url)).send().unwrap().text().unwrap())
            .unwrap()
    }

    #[track_caller]
    pub fn await_status(&self, condition: impl Fn(&Value) -> bool) {
        eventually(
            || format!("the sandbox, which is at {}", self.status()),
            || condition(&self.status()).then_some(()),
        );
    }

    #[track_caller]
    pub fn await_nothing_left(&self) {
        self.await_status(|status| {
            status["breakpoints"] == json!([])
                && status["locks"] == json!([])
                && ["listeners", "runs", "sessions", "contexts", "profiles", "profile_requests"]
                    .iter()
                    .all(|count| status[count] == 0)
        });
    }

    /// As it is on the system, byte for byte. `path` is below /sap/bc/adt.
    pub fn source(&self, path: &str, version: &str) -> String {
        let (reader, url) = (http(), format!("{}/sap/bc/adt/{path}?version={version}", self.url));
        let text = reader.get(url).basic_auth("developer", Some("sandbox")).send().unwrap().text().unwrap();
        reader.get(format!("{}/sap/public/bc/icf/logoff", self.url)).send().unwrap();
        text
    }

    /// Another user replaces `old` by `new` in an object's main source, and activates it.
    pub fn colleague_activates(&self, object: &str, old: &str, new: &str) {
        let colleague = User::of(&self.url).with("SAP_USER", "tester");
        let mut client = colleague.client(&["--allow", "edit"]);
        assert_eq!(client.call("edit_source", json!({"object": object, "old": old, "new": new}))["activated"], true);
        client.end();
    }

    /// Runs a class as a browser would. The thread gives the answer.
    pub fn call_odata(&self, class: &str, user: &'static str) -> std::thread::JoinHandle<String> {
        let url = self.url.clone();
        let path = format!("/sap/opu/odata/sap/{class}");
        std::thread::spawn(move || {
            let browser = http();
            let answer =
                browser.get(url.clone() + &path).basic_auth(user, Some("sandbox")).send().unwrap().text().unwrap();
            browser.get(url + "/sap/public/bc/icf/logoff").send().unwrap();
            answer
        })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// A sandbox, and a user who reaches it through a proxy that can play faults.
pub fn behind_proxy(arguments: &[&str]) -> (Sandbox, Proxy, User) {
    let sandbox = Sandbox::start(arguments);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    (sandbox, proxy, user)
}

/// As `behind_proxy`, with further files. They lie in the user's home folder.
pub fn sources_behind_proxy(files: &[(&str, &str)], arguments: &[&str]) -> (Sandbox, Proxy, User) {
    let (sandbox, folder) = Sandbox::with_sources(files, arguments);
    let proxy = Proxy::to(&sandbox.url);
    let user = folder.logging_on_to(&proxy.url);
    (sandbox, proxy, user)
}

/// A class that can be run, with `body` from line 7 on.
pub fn class(name: &str, body: &str) -> String {
    format!(
        "CLASS {name} DEFINITION PUBLIC.\n  PUBLIC SECTION.\n    INTERFACES if_oo_adt_classrun.\nENDCLASS.\n\
         CLASS {name} IMPLEMENTATION.\n  METHOD if_oo_adt_classrun~main.\n{body}\n  ENDMETHOD.\nENDCLASS.\n"
    )
}

/// ZBIG. Its event block starts at line 2,003, and its form at line 2,304.
pub fn report_with_2000_globals() -> String {
    let declarations: String = (0..2_000).map(|number| format!("DATA gv_{number} TYPE i.\n")).collect();
    let statements: String = (0..300).map(|number| format!("gv_{number} = {}.\n", number + 1)).collect();
    format!(
        "REPORT zbig.\n{declarations}START-OF-SELECTION.\n{statements}PERFORM far.\nFORM far.\ngv_1999 = 7.\nENDFORM.\n"
    )
}

/// The most memory that a process has held, in MiB.
#[cfg(target_os = "linux")]
pub fn peak_memory(process: u32) -> u64 {
    memory(process, "VmHWM:")
}

/// One of the sizes in a process's status, in MiB.
#[cfg(target_os = "linux")]
pub fn memory(process: u32, label: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<u64>()
        .unwrap()
        / 1024
}
