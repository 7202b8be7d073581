use std::env::var;
use std::process::Command;

/// The first glibc that loads packed relocations.
const PACKING_GLIBC: (u32, u32) = (2, 36);

fn main() {
    // `include_dir!` cannot tell Cargo about files that are added or removed.
    println!("cargo::rerun-if-changed=assets/abap");
    println!("cargo::rerun-if-changed=assets/database");

    // Packed relocations take a fiftieth of the room, and so the program starts sooner.
    let is_for_this_machine = var("TARGET") == var("HOST");
    if is_for_this_machine && glibc_version().is_some_and(|version| version >= PACKING_GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

/// `None` on a machine without glibc.
fn glibc_version() -> Option<(u32, u32)> {
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let answer = String::from_utf8(answer.stdout).ok()?;
    let mut numbers = answer.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
