//! A stand-in for an SAP system: an ADT server over a small ABAP interpreter. It shares no wire code with `adt`,
//! so that each checks the other.

mod check;
mod database;
mod dictionary;
mod folder;
mod index;
mod repository;
mod runtime;
mod server;
mod signature;
mod syntax;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;

pub const CLIENT: &str = "001";
pub const USER: &str = "DEVELOPER";
pub const PASSWORD: &str = "sandbox";
pub const FIRST_SOURCE: &str = "/sap/bc/adt/oo/classes/ycl_demo01/source/main";
pub const PACKAGES: [&str; 2] = ["$DEMO", "$TMP"];

#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Release {
    #[default]
    #[value(name = "7.58")]
    R758,
    /// Has no batch, no /debugger/stack, no dump details and no free SQL
    #[value(name = "7.50")]
    R750,
}

#[derive(Default)]
pub struct Options {
    pub listen: Option<SocketAddr>,
    pub source: Option<PathBuf>,
    /// Whether an activation also writes to the file in `source`. A sandbox inside a debugger ends with that.
    pub writes_back: bool,
    pub latency: Duration,
    pub release: Release,
}

/// Serves on the current runtime until the process ends, and returns the base URL.
pub fn start(options: Options) -> Result<String> {
    let address = options.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
    let router = server::router(options)?;

    let listener = TcpListener::bind(address)
        .with_context(|| format!("the sandbox cannot listen on {address}; choose another address with --listen"))?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);

    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(async { drop(axum::serve(listener, router).await) });
    Ok(url)
}
