//! Private keys behind a passphrase: PKCS#12 files, and encrypted PKCS#8 keys.

use anyhow::{Context, Result, bail};
use p12_keystore::error::Error as StoreError;
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use pem::Pem;
use pkcs8::EncryptedPrivateKeyInfoRef;
use secrecy::{ExposeSecret, SecretString};

use super::certificates::CERTIFICATE;

const KEY: &str = "PRIVATE KEY";

pub fn from_pkcs8(block: &Pem, passphrase: &mut impl FnMut() -> Result<SecretString>) -> Result<Pem> {
    let sealed = EncryptedPrivateKeyInfoRef::try_from(block.contents()).ok();
    let sealed = sealed
        .context("its key is encrypted in a way that is not known here. Convert it with `openssl pkcs8 -topk8`")?;
    let key = sealed.decrypt(passphrase()?.expose_secret()).ok().context("the passphrase is wrong")?;
    Ok(Pem::new(KEY, key.as_bytes()))
}

pub fn from_pkcs12(bytes: &[u8], passphrase: &mut impl FnMut() -> Result<SecretString>) -> Result<Vec<Pem>> {
    let open = |passphrase: &str| KeyStore::from_pkcs12(bytes, passphrase, Pkcs12ImportPolicy::Relaxed);
    // Many files have an empty passphrase, so that is tried before anyone is asked.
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
