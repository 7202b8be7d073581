//! A profile's certificates, in the forms in which people have them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pem::Pem;
use rustls::RootCertStore;
use secrecy::SecretString;

#[cfg(feature = "pkcs12")]
use super::sealed_keys;
use super::{decode, read_bytes};

const MAX_BYTES: u64 = 16 << 20;
pub(super) const CERTIFICATE: &str = "CERTIFICATE";

/// Text around the blocks may be in any encoding.
fn pem_blocks(bytes: &[u8]) -> Vec<Pem> {
    pem::parse_many(decode(bytes).0.as_bytes()).unwrap_or_default()
}

/// The certificates of a PEM or DER file, as PEM.
pub fn authorities(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_BYTES).context("the ca_file cannot be used")?;
    let mut blocks = pem_blocks(&bytes);
    blocks.retain(|block| block.tag() == CERTIFICATE);
    if RootCertStore::empty().add(bytes.as_slice().into()).is_ok() {
        blocks.push(Pem::new(CERTIFICATE, bytes));
    }

    ensure!(!blocks.is_empty(), "the ca_file {} holds no PEM certificate, and is no DER one (.cer)", path.display());
    Ok(pem::encode_many(&blocks))
}

/// The certificates and the key in these files, as PEM with the key unencrypted. `passphrase` is called only if needed.
pub fn identity(paths: &[PathBuf], mut passphrase: impl FnMut() -> Result<SecretString>) -> Result<SecretString> {
    let mut blocks = Vec::new();
    for path in paths {
        let bytes = read_bytes(path, MAX_BYTES).context("the client_cert cannot be used")?;
        let found = pem_blocks(&bytes);
        let opened = if found.is_empty() {
            sealed_keys::from_pkcs12(&bytes, &mut passphrase)
        } else {
            found.into_iter().map(|block| decrypted(block, &mut passphrase)).collect()
        };
        blocks.extend(opened.with_context(|| format!("the client_cert {} cannot be used", path.display()))?);
    }
    Ok(pem::encode_many(&blocks).into())
}

fn decrypted(block: Pem, passphrase: &mut impl FnMut() -> Result<SecretString>) -> Result<Pem> {
    if block.headers().get("DEK-Info").is_some() {
        bail!("its key is encrypted in OpenSSL's old way. Convert it with `openssl pkcs8 -topk8`");
    }
    if block.tag() != "ENCRYPTED PRIVATE KEY" {
        return Ok(block);
    }
    sealed_keys::from_pkcs8(&block, passphrase)
}

#[cfg(not(feature = "pkcs12"))]
mod sealed_keys {
    use super::{Pem, Result, SecretString, bail};

    const LEFT_OUT: &str =
        "this abapdbg was built without PKCS#12 and encrypted keys. Build it with its default features";

    pub fn from_pkcs8(_: &Pem, _: &mut impl FnMut() -> Result<SecretString>) -> Result<Pem> {
        bail!(LEFT_OUT)
    }

    pub fn from_pkcs12(_: &[u8], _: &mut impl FnMut() -> Result<SecretString>) -> Result<Vec<Pem>> {
        bail!(LEFT_OUT)
    }
}
