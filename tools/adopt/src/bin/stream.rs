//! SM4 in counter mode, as `openssl enc -sm4-ctr` computes it.

use sm4::Sm4;
use sm4::cipher::{KeyIvInit, StreamCipher};

fn main() -> adopt::Result {
    adopt::filter(|key, iv, data| {
        ctr::Ctr128BE::<Sm4>::new(&key.into(), &iv.into()).apply_keystream(data);
        Ok(())
    })
}
