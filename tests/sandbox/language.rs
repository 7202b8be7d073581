//! Runs the ABAP Unit tests in `tests/abap`.

use std::path::Path;

use crate::adt::Adt;
use crate::support::Sandbox;

/// Every test method in the folder has to run, and to pass.
fn all_pass(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/abap").join(folder);
    let sandbox = Sandbox::start(&["--source", folder.to_str().unwrap()]);
    let adt = Adt::of(&sandbox);
    let (mut failures, mut objects) = (Vec::new(), 0);
    for file in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        let name = file.file_name().to_str().unwrap();
        let source = std::fs::read_to_string(file.path()).unwrap_or_default().to_uppercase();
        let in_methods = source.lines().filter(|line| !line.trim_start().starts_with("CLASS "));
        let declared: usize = in_methods.map(|line| line.matches("FOR TESTING").count()).sum();
        if declared == 0 || !name.ends_with(".abap") {
            continue;
        }
        let collection = if name.contains(".prog.") { "programs/programs" } else { "oo/classes" };
        let tests = adt.unit_tests(&format!("{collection}/{}", name.split('.').next().unwrap()));
        assert_eq!(tests.len(), declared, "the tests of {name}");
        for test in tests.iter().filter(|test| !test.alerts.is_empty()) {
            failures.push(format!("{name} {}: {}", test.name, test.alerts.join("\n    ")));
        }
        objects += 1;
    }
    assert!(objects > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_rules_of_the_language_hold() {
    all_pass("language");
}

#[test]
fn the_puzzles_are_solved() {
    all_pass("puzzles");
}

#[test]
fn the_business_programs_add_up() {
    all_pass("business");
}

#[test]
fn the_stock_demo_reads_its_movements_and_sends_its_message() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let output = adt.post("/oo/classrun/zcl_stock", String::new());
    assert_eq!(output.lines().collect::<Vec<_>>(), ["Only 45 of 50.000 are in stock", "In stock: 55.000"]);
    let quantity = |number: i32| if number % 3 == 0 { -1 } else { 1 } * (number % 20 + 1);
    let stock: i32 = (1..10_000).step_by(100).map(quantity).sum();
    assert_eq!(adt.post("/oo/classrun/zcl_stock_dpc_ext", String::new()).trim(), format!("M-001: {stock}.000"));
}
