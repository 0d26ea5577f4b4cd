use anyhow::{Result, anyhow};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use canvas_store::sharing::Hash;
use sha2::{Digest, Sha256};

fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(bytes)
}

/// Over 256 random bits, which need no slow hash to be safe from guessing.
pub(super) fn token() -> Result<String> {
    // Chat programs leave a final `-` or `_` out of a link.
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random::<33>()?).replace('-', "A").replace('_', "B"))
}

/// A name for a link, which opens nothing.
pub(super) fn short_id() -> Result<String> {
    Ok(random::<6>()?.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub(super) fn hash(token: &str) -> Hash {
    Sha256::digest(token).into()
}
