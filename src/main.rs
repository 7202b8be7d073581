//! A terminal debugger for SAP ABAP.

mod abap;
mod adt;
mod cli;
mod config;
mod engine;
mod mcp;
mod sandbox;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}
