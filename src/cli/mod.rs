//! From the arguments to one command.

mod debug;
mod doctor;
mod lifetime;
mod login;
mod mcp;
mod model;
mod replay;
mod sandbox;
mod sap_logon;
mod system;
mod trial;

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};
use futures_util::future::LocalBoxFuture;

use crate::config::{Level, ToolSet, loopback_address, typed_path};

const EXAMPLES: &str = "\
Examples:
  abapdbg                       With nothing configured: try it on the built-in sandbox
  abapdbg login                 Add a system
  abapdbg doctor                Find out why a system cannot be debugged
  abapdbg --system dev ZCL_X:42 Open a class of a configured system at a line
  abapdbg --mcp                 Also let an AI join the session
  abapdbg replay bad.abaprun    Go through a saved run again
  abapdbg mcp                   Serve an AI on stdio; it joins an open debugger if there is one

The system is the first of: --sandbox, --system, SAP_URL, the config's default, the sandbox.
With SAP_URL go SAP_USER, SAP_PASSWORD, SAP_CLIENT and SAP_LANGUAGE.

Exit status: 0 success, 1 failure, 2 wrong use.";

/// A terminal debugger for SAP ABAP, with an MCP bridge to the same live session
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The class, program or function module to open
    #[arg(value_name = "OBJECT[:LINE]", value_parser = object)]
    object: Option<String>,
    /// Also start the MCP bridge, so that an AI can share the session
    #[arg(long)]
    mcp: bool,
    /// Where the bridge listens; loopback only [default: 127.0.0.1:7707, or a free port]
    #[arg(long, value_name = "ADDR", value_parser = loopback_address)]
    mcp_listen: Option<SocketAddr>,
    #[command(flatten)]
    shared: Shared,
}

/// Options that may stand before or after a command.
#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
struct Shared {
    /// Use this system of the config
    #[arg(long, global = true, value_name = "NAME")]
    system: Option<String>,
    /// Use the built-in sandbox, whatever is configured
    #[arg(long, global = true)]
    sandbox: bool,
    /// Read this config, and not the usual one
    #[arg(long, global = true, value_name = "FILE", value_parser = path())]
    config: Option<PathBuf>,
    /// Add a folder of abapGit-named files to the sandbox
    #[arg(long, global = true, value_name = "DIR", value_parser = path())]
    source: Option<PathBuf>,
    /// The MCP tools to offer [default: core]
    #[arg(long, global = true, ignore_case = true, value_name = "SET")]
    tools: Option<ToolSet>,
    /// What an AI may do [default: drive; look on a production system]
    #[arg(long, global = true, ignore_case = true, value_name = "LEVEL")]
    allow: Option<Level>,
    /// Add a log to this file, for a bug report; it holds no secret and no value
    #[arg(long, global = true, value_name = "FILE", value_parser = path())]
    log: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on stdio: join an open debugger on the same system, or else run alone
    Mcp {
        /// Serve this recording, and no system
        #[arg(long, value_name = "FILE", value_parser = path())]
        replay: Option<PathBuf>,
    },
    /// Open a recording, with no system
    Replay {
        /// A file that :save has made
        #[arg(value_parser = path())]
        file: PathBuf,
    },
    /// Serve the sandbox alone, for other clients and tests
    Sandbox(sandbox::Arguments),
    /// Ask for a system's details, prove them, and save the profile; the secret goes to the OS keyring
    Login(Box<login::Arguments>),
    /// Check step by step whether a system can be debugged; with --try, debug an object once
    Doctor(doctor::Arguments),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print how ABAP files are understood, as one line of JSON each; the form may change with any release
    #[command(hide = true)]
    Model {
        #[arg(required = true, value_parser = path())]
        files: Vec<PathBuf>,
    },
}

/// An MCP client has no shell that would take off quotes or know `~`.
fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match path.to_str() {
        Some(typed) if !path.exists() => typed_path(typed),
        _ => path,
    })
}

/// Refuses what looks like a misspelt command, which would log on and look for an object of that name. A customer's
/// object starts with Y or Z, and is never taken for one.
fn object(text: &str) -> Result<String, String> {
    let word = text.trim().to_lowercase();
    if word.starts_with(['y', 'z']) || word.contains(':') {
        return Ok(text.into());
    }

    for command in Arguments::command().get_subcommands() {
        let name = command.get_name();
        if !command.is_hide_set() && strsim::osa_distance(name, &word) <= 1 {
            return Err(format!("did you mean `abapdbg {name}`? For an object of this name, add a line: {word}:1"));
        }
    }
    Ok(text.into())
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let logging = arguments.shared.log.as_deref().map_or(Ok(()), crate::log::start);

    match logging.and_then(|()| lifetime::run(command(arguments))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("abapdbg ends with a failure, which standard error names");
            lifetime::report(&format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// The commands are boxed, so that a start touches only the stack that its own command needs.
fn command(mut arguments: Arguments) -> LocalBoxFuture<'static, Result<()>> {
    match arguments.command.take() {
        None => Box::pin(debug::run(arguments)),
        Some(Command::Mcp { replay }) => Box::pin(mcp::run(replay, arguments.shared)),
        Some(Command::Replay { file }) => Box::pin(async move { replay::run(&file, arguments.shared).await }),
        Some(Command::Sandbox(own)) => Box::pin(sandbox::run(own, arguments.shared)),
        Some(Command::Login(own)) => Box::pin(login::run(*own, arguments.shared)),
        Some(Command::Doctor(own)) => Box::pin(doctor::run(own, arguments.shared)),
        Some(Command::Model { files }) => Box::pin(async move { model::run(&files) }),
        Some(Command::Completions { shell }) => Box::pin(async move { print_completions(shell) }),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "abapdbg", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
