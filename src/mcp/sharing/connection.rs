//! A connection on loopback to the owner, which carries one JSON message a line.

use std::io::{Error, ErrorKind, Result};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use subtle::ConstantTimeEq;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::Request;
use super::ownership::Address;

const MAX_GREETING_BYTES: usize = 100;
/// An answer may hold a whole source, with escapes.
const MAX_MESSAGE_BYTES: usize = 128 << 20;
const GREETING_PATIENCE: Duration = Duration::from_secs(5);
const TOKEN_PATIENCE: Duration = Duration::from_secs(30);

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// What has come of the next message is kept here, so that `receive` may be cancelled.
    partial: Vec<u8>,
}

fn frozen(address: &Address) -> Error {
    let process = address.process.map_or("Another process".into(), |id| format!("Process {id}"));
    let kind = if address.has_screen { "a screen" } else { "an MCP server" };
    let message = format!(
        "{process}, {kind} of abapdbg, has this system's session and does not answer. It may be suspended: \
         bring it back with `fg`, or end it."
    );
    Error::new(ErrorKind::TimedOut, message)
}

impl Connection {
    fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream: BufReader::new(stream), partial: Vec::new() })
    }

    /// If this fails, the owner has not got the request. `TimedOut` is for one that is frozen, and names it.
    pub async fn open(address: &Address, request: &Request) -> Result<Self> {
        let mut connection = Self::new(TcpStream::connect(address.socket).await?)?;
        let greeting = tokio::time::timeout(GREETING_PATIENCE, connection.receive_within::<String>(MAX_GREETING_BYTES));
        if greeting.await.map_err(|_| frozen(address))?? != address.instance {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        connection.send(&address.token).await?;
        connection.send(request).await?;
        Ok(connection)
    }

    pub async fn accept(stream: TcpStream, address: &Address) -> Result<(Self, Request)> {
        let mut connection = Self::new(stream)?;
        connection.send(&address.instance).await?;

        let token: String =
            tokio::time::timeout(TOKEN_PATIENCE, connection.receive_within(MAX_GREETING_BYTES)).await??;
        if !bool::from(token.as_bytes().ct_eq(address.token.as_bytes())) {
            return Err(ErrorKind::PermissionDenied.into());
        }

        let request = connection.receive().await?;
        Ok((connection, request))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut bytes = serde_json::to_vec(message)?;
        bytes.push(b'\n');
        self.stream.write_all(&bytes).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.receive_within(MAX_MESSAGE_BYTES).await
    }

    async fn receive_within<T: DeserializeOwned>(&mut self, max_bytes: usize) -> Result<T> {
        let room = max_bytes.saturating_sub(self.partial.len());
        (&mut self.stream).take(room as u64).read_until(b'\n', &mut self.partial).await?;
        if self.partial.last() != Some(&b'\n') {
            return Err(Error::from(ErrorKind::UnexpectedEof));
        }
        Ok(serde_json::from_slice(&std::mem::take(&mut self.partial))?)
    }

    /// For a connection on which the other side has nothing more to send.
    pub async fn closed(&mut self) {
        // A failure means the same as the end.
        drop(self.stream.fill_buf().await);
    }
}
