//! How often an explanation finds a planted bug. It runs on the project's own ABAP, or on the folder in `ABAPDBG_BUGS`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::mutations::{Bug, bugs_in};
use crate::support::*;

const OWN_ABAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/abap");
const SEED: u64 = 1;
const BUGS_OF_A_CLASS: usize = 8;
/// Most changes fail no test or all of them, so more are tried.
const TRIES_OF_A_CLASS: usize = 40;
const PASSED_TESTS_OF_A_CLASS: usize = 6;
/// A bug may make a loop endless.
const PATIENCE_SECONDS: u32 = 3;

/// How often something was so, and of how many.
#[derive(Default, Clone, Copy)]
struct Share(usize, usize);

impl Share {
    fn add(&mut self, is_so: bool) {
        *self = Self(self.0 + usize::from(is_so), self.1 + 1);
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:.0}% ({} of {})", 100.0 * self.0 as f64 / self.1 as f64, self.0, self.1)
    }
}

#[derive(Default)]
struct Figures {
    in_explanation: Share,
    in_first_three: Share,
    by_kind: BTreeMap<&'static str, Share>,
    red_on_passed: Share,
}

/// A copy of the folder that a class with tests is in.
struct Class {
    name: String,
    copy: User,
}

pub fn measure() {
    let folder = std::env::var("ABAPDBG_BUGS").unwrap_or(OWN_ABAP.into());
    let mut figures = Figures::default();
    for file in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        if let Some(name) = file.file_name().to_str().unwrap().strip_suffix(".clas.testclasses.abap") {
            Class::copied(name, file.path().parent().unwrap()).measure(&mut figures);
        }
    }

    let kinds: Vec<String> =
        figures.by_kind.iter().map(|(kind, Share(hits, all))| format!("{kind} {hits}/{all}")).collect();
    println!("| A changed line is in the explanation | {} | |", figures.in_explanation);
    println!(
        "| The guilty line is among the first three suspects | {}: {} | |",
        figures.in_first_three,
        kinds.join(", ")
    );
    println!("| Passed tests whose origin has a red mark | {} | |", figures.red_on_passed);
}

fn tests_with<'a>(result: &'a Value, state: &str) -> Vec<&'a Value> {
    result["tests"].as_array().into_iter().flatten().filter(|test| test["state"] == state).collect()
}

fn explain(client: &mut Client, test: &Value) -> Value {
    let name = format!("{}=>{}", test["class"].as_str().unwrap(), test["method"].as_str().unwrap());
    client.attempt("history", json!({"origin": name})).unwrap_or_else(|failure| failure)
}

impl Class {
    fn copied(name: &str, folder: &Path) -> Self {
        let copy = User::new();
        for file in folder.read_dir().unwrap().flatten().filter(|file| file.path().is_file()) {
            copy.write(&format!("abap/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
        Self { name: name.into(), copy }
    }

    fn file(&self, include: &str) -> PathBuf {
        self.copy.home().join(format!("abap/{}.clas{include}.abap", self.name))
    }

    fn run_tests(&self) -> (Client, Value) {
        let mut client = self.copy.client(&["--sandbox", "--source", "abap"]);
        let result = client.attempt("run", json!({"tests": self.name.replace('#', "/"), "wait_s": PATIENCE_SECONDS}));
        (client, result.unwrap_or_default())
    }

    fn measure(&self, figures: &mut Figures) {
        let (mut client, right) = self.run_tests();
        if tests_with(&right, "passed").len() < 2 || !tests_with(&right, "failed").is_empty() {
            return;
        }
        for test in tests_with(&right, "passed").into_iter().take(PASSED_TESTS_OF_A_CLASS) {
            let result = explain(&mut client, test);
            let marked = marked(&result);
            if result["origin"].is_object() {
                figures.red_on_passed.add(!marked.is_empty());
            }
            if let Some(node) = marked.first() {
                eprintln!("red: {} {}: {} {}", self.name, test["method"], node["name"], node["note"]);
            }
        }
        drop(client);

        let mut random = fastrand::Rng::with_seed(SEED);
        let mut bugs = Vec::new();
        for (suffix, include) in [("", None), (".locals_imp", Some("implementations"))] {
            let text = std::fs::read_to_string(self.file(suffix)).unwrap_or_default();
            bugs.extend(
                bugs_in(&text, &mut random).into_iter().enumerate().map(|(turn, bug)| (turn, suffix, include, bug)),
            );
        }
        bugs.sort_by_key(|(turn, ..)| *turn);

        let mut counted = 0;
        for (_, suffix, include, bug) in bugs.iter().take(TRIES_OF_A_CLASS) {
            let text = std::fs::read_to_string(self.file(suffix)).unwrap();
            std::fs::write(self.file(suffix), bug.planted_in(&text)).unwrap();
            counted += usize::from(self.explain_bug(bug, *include, figures));
            std::fs::write(self.file(suffix), text).unwrap();
            if counted == BUGS_OF_A_CLASS {
                break;
            }
        }
    }

    /// Tells whether the bug counts, which it does if it fails some tests and passes others.
    fn explain_bug(&self, bug: &Bug, include: Option<&str>, figures: &mut Figures) -> bool {
        let (mut client, result) = self.run_tests();
        let failed = tests_with(&result, "failed");
        if failed.is_empty() || tests_with(&result, "passed").is_empty() {
            return false;
        }

        let explanation = explain(&mut client, failed[0]);
        let is_guilty = |node: &&Value| {
            let is_in_source =
                node["object"] == self.name.replace('#', "/").to_uppercase() && node["include"].as_str() == include;
            is_in_source && bug.guilty.iter().any(|lines| lines.contains(&(node["line"].as_u64().unwrap() as usize)))
        };
        let suspects: Vec<&Value> = explanation["suspects"].as_array().into_iter().flatten().collect();
        let rank = suspects.iter().position(is_guilty);
        let is_shown = rank.is_some() || nodes(&explanation).iter().any(is_guilty);

        if !bug.is_missing_statement() {
            figures.in_explanation.add(is_shown);
        }
        figures.in_first_three.add(rank.is_some_and(|rank| rank < 3));
        figures.by_kind.entry(bug.kind).or_default().add(rank.is_some_and(|rank| rank < 3));

        let place = rank
            .map_or(if is_shown { "in the tree" } else { "not shown" }.into(), |rank| format!("suspect {}", rank + 1));
        eprintln!("{}:{} {} `{}`: {place}", self.name, bug.line, bug.kind, bug.text.trim());
        true
    }
}
