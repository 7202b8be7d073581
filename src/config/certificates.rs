//! A profile's certificates, in the forms in which people have them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use p12_keystore::error::Error as StoreError;
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use pem::Pem;
use pkcs8::EncryptedPrivateKeyInfoRef;
use secrecy::{ExposeSecret, SecretString};

use super::{decode, read_bytes};

const MAX_BYTES: u64 = 16 << 20;
const CERTIFICATE: &str = "CERTIFICATE";
const KEY: &str = "PRIVATE KEY";

/// Text around the blocks may be in any encoding.
fn pem_blocks(bytes: &[u8]) -> Vec<Pem> {
    pem::parse_many(decode(bytes).0.as_bytes()).unwrap_or_default()
}

/// The certificates of a PEM or DER file, as PEM.
pub fn authorities(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_BYTES).context("the ca_file cannot be used")?;
    let mut blocks = pem_blocks(&bytes);
    blocks.retain(|block| block.tag() == CERTIFICATE);
    if p12_keystore::Certificate::from_der(&bytes).is_ok() {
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
        let opened = match pem_blocks(&bytes) {
            none if none.is_empty() => from_pkcs12(&bytes, &mut passphrase),
            found => found.into_iter().map(|block| decrypted(block, &mut passphrase)).collect(),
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
    let sealed = EncryptedPrivateKeyInfoRef::try_from(block.contents()).ok();
    let sealed = sealed
        .context("its key is encrypted in a way that is not known here. Convert it with `openssl pkcs8 -topk8`")?;
    let key = sealed.decrypt(passphrase()?.expose_secret()).ok().context("the passphrase is wrong")?;
    Ok(Pem::new(KEY, key.as_bytes()))
}

fn from_pkcs12(bytes: &[u8], passphrase: &mut impl FnMut() -> Result<SecretString>) -> Result<Vec<Pem>> {
    let open = |passphrase: &str| KeyStore::from_pkcs12(bytes, passphrase, Pkcs12ImportPolicy::Relaxed);
    let store = match open("") {
        Err(StoreError::MacError(_)) => open(passphrase()?.expose_secret()),
        opened => opened,
    };
    let store = match store {
        Ok(store) => store,
        Err(StoreError::MacError(_)) => bail!("the passphrase is wrong"),
        Err(StoreError::DerError(_)) => bail!("it is neither PEM nor PKCS#12 (.pfx, .p12)"),
        Err(error) => bail!("{error}. Export it again, with AES"),
    };
    let (_, chain) = store.private_key_chain().context("it holds no private key. Export it again, with its key")?;
    let mut blocks: Vec<_> = chain.certs().iter().map(|known| Pem::new(CERTIFICATE, known.as_der())).collect();
    blocks.push(Pem::new(KEY, chain.key().as_der()));
    Ok(blocks)
}
