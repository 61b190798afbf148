//! Copying and padding for short values. Their lengths are as good as random, so a branch on one, as
//! `memcpy` and `Pkcs7` have, would cost more than the cipher.

/// Copies `from` to the start of `to`.
#[inline(always)]
pub(super) fn copy(from: &[u8], to: &mut [u8]) {
    let to = &mut to[..from.len()];
    match from.len() {
        // Pieces that would pass the end overlap the last instead.
        len @ 4..=24 => {
            for at in [0, 4, 8, 12, 16, 20] {
                let at = at.min(len - 4);
                to[at..at + 4].copy_from_slice(&from[at..at + 4]);
            }
        }
        _ => to.copy_from_slice(from),
    }
}

/// Fills `stored` with `text` and its padding.
#[inline(always)]
pub(super) fn pad(text: &[u8], stored: &mut [u8]) {
    let count = (stored.len() - text.len()) as u8;
    *stored.last_chunk_mut().expect("there is always padding") = [count; 16];
    copy(text, stored);
}
