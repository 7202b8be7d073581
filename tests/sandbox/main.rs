//! The ABAP that the sandbox runs, through the real binary.
#![allow(clippy::unwrap_used)]

mod adt;
mod debugging;
mod editing;
mod language;
mod limits;
mod navigation;
mod sql;
#[allow(dead_code, unused_imports, reason = "these tests need only a part of it")]
#[path = "../product/support/mod.rs"]
mod support;
