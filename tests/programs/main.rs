//! The real binary against real programs on loopback: a Kerberos domain, a proxy, and Wine.
#![allow(clippy::unwrap_used)]

mod daemon;
mod domain;
mod kerberos;
#[allow(dead_code, unused_imports)]
#[path = "../product/support/mod.rs"]
mod support;
mod tunnel;
mod windows;
