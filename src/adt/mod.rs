//! The ADT wire protocol, and the only place that knows its XML.
//!
//! Each resource has functions that build a [`Call`]: a request and the way to read its answer. A [`Session`] sends it.

mod advice;
pub mod batch;
pub mod breakpoints;
mod call;
#[cfg(test)]
mod captures;
pub mod checkup;
mod connection;
mod cookies;
pub mod coverage;
pub mod debuggee;
pub mod dictionary;
pub mod dump_text;
pub mod dumps;
pub mod editing;
mod error;
pub mod extras;
mod feed;
pub mod gateway;
pub mod har;
mod html;
pub mod listener;
pub mod logon;
pub mod navigation;
pub mod preview;
pub mod profiler;
pub mod repository;
pub mod runs;
mod secrets;
mod session;
pub mod soap;
mod thinning;
pub mod traffic;
mod transport;
pub mod unit;
mod uri;
pub mod variables;
mod verbatim;
pub mod versions;
pub mod watchpoints;
pub mod webgui;
mod xml;

pub use call::{Call, Query, encode};
pub use connection::{Connection, Credentials, Endpoint};
pub use error::{Error, ErrorKind, Result};
pub use listener::Identity;
pub use secrets::hide_in_dump;
pub use session::{Lane, Session};
pub use transport::Transport;
pub use uri::{ObjectKind, Place, Position, SourceUri, name_in};
pub use verbatim::{Element, Verbatim};
pub use xml::indent;
