use std::env::var;
use std::io::Write;
use std::process::{Command, Stdio};

/// The first makes relocations a fiftieth of their size, so the program also starts sooner. It needs glibc 2.36 or musl.
/// The second keeps one of each set of equal functions. It needs a linker other than GNU's own.
const LINKER_FLAGS: [&str; 2] = ["-Wl,-z,pack-relative-relocs", "-Wl,--icf=all"];

fn main() {
    // `include_dir!` cannot tell Cargo about files that are added or removed.
    println!("cargo::rerun-if-changed=assets/abap");
    println!("cargo::rerun-if-changed=assets/database");

    let is = |name, value| var(name).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("PROFILE", "release") {
        for flag in LINKER_FLAGS {
            if links_and_runs(flag) == Some(true) {
                println!("cargo::rustc-link-arg-bins={flag}");
            }
        }
    }
}

/// Tries the flag on an empty program that is built as ours will be.
fn links_and_runs(flag: &str) -> Option<bool> {
    let program = format!("{}/empty", var("OUT_DIR").ok()?);
    let mut rustc = Command::new(var("RUSTC").ok()?);
    rustc.args(["-", "-o", &program, "--target", &var("TARGET").ok()?, &format!("-Clink-arg={flag}")]);
    rustc.args(var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    if let Ok(linker) = var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let mut building = rustc.stdin(Stdio::piped()).spawn().ok()?;
    building.stdin.take()?.write_all(b"fn main() {}").ok()?;
    Some(building.wait().ok()?.success() && Command::new(program).status().ok()?.success())
}
