//! A terminal debugger for SAP ABAP.

mod abap;
mod adt;
mod cli;
mod clock;
mod config;
mod engine;
mod error;
mod explain;
mod log;
mod mcp;
mod recording;
mod repository;
mod sandbox;
mod secrets;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
