//! Counter-mode keystream, for CTR and GCM.

use super::{check_tag, xor};
use crate::arch::MOST_LANES;
use crate::backend::{MAX_PASS, with_engine};
use crate::block::{Block, ZERO};
use crate::cpu::Guard;
use crate::engine::{Counter, Direction, Engine, Feed, Sideline, piece};
use crate::ghash::{Backlog, Follower, HashKey};
use crate::sm4::Sm4;
use crate::vector::{Group, Lanes};
use aead::{Error, Result};
use arrayvec::ArrayVec;
use cipher::InOutBuf;

/// What to do with a block of keystream that precedes the data's: GCM's mask for the tag.
pub(crate) enum Head<'a> {
    Absent,
    Keep(&'a mut Block),
    /// Leave the data alone unless `hash` XOR the mask is `tag`.
    Check {
        hash: &'a Block,
        tag: &'a [u8],
    },
}

/// XORs `data` with the keystream from `first`. The head, the whole blocks and a partial one share
/// passes, and the partial one's keystream is left in `last`. It fails only if the head's check does.
#[inline(always)]
pub(crate) fn apply(
    guard: &Guard,
    sm4: &Sm4,
    first: &Counter,
    head: &mut Head,
    data: &mut InOutBuf<'_, '_, u8>,
    last: &mut Block,
) -> Result<()> {
    apply_and_hash(guard, sm4, first, head, data, last, None)
}

/// The same, while `hash` follows the output. It may end a few passes behind.
#[inline(never)]
pub(super) fn apply_and_hash(
    guard: &Guard,
    sm4: &Sm4,
    first: &Counter,
    head: &mut Head,
    data: &mut InOutBuf<'_, '_, u8>,
    last: &mut Block,
    hash: Option<(&HashKey, &mut Follower)>,
) -> Result<()> {
    let skip = usize::from(!matches!(head, Head::Absent));
    if skip == 0 && (1..=16).contains(&data.len()) {
        // A lone block has quicker rounds.
        sm4.one_block(
            guard,
            Direction::Encrypt,
            (&first.block(), &mut *last).into(),
        );
        xor_short(data.reborrow(), last);
        return Ok(());
    }
    let count = skip + data.len().div_ceil(16);

    let mut feed = Keystream {
        first,
        is_open: !matches!(head, Head::Check { .. }),
        head,
        skip,
        data,
        last,
        guard,
        hash,
    };
    sm4.run(guard, Direction::Encrypt, &mut feed, count);
    if !feed.is_open {
        return Err(Error);
    }
    let whole = feed.data.len() / 16 * 16;
    xor_short(feed.data.reborrow().split_at(whole).1, feed.last);
    Ok(())
}

/// XORs each text with keystream that was made for it, in the widest vectors of `sm4`'s backend.
#[inline(always)]
pub(crate) fn xor_each<'a>(
    guard: &Guard,
    sm4: &Sm4,
    texts: impl Iterator<Item = (&'a mut [u8], &'a [Block])>,
) {
    with_engine!(sm4.backend, |engine| engine.token().enter(
        guard,
        #[inline(always)]
        move || xor_each_in(engine.wide(), texts)
    ));
}

#[inline(always)]
fn xor_each_in<'a, S: Lanes>(simd: S, texts: impl Iterator<Item = (&'a mut [u8], &'a [Block])>) {
    // Masked stores wait here, or each would stall the load of a text that follows closely.
    let mut ends = ArrayVec::<(&mut [u8], S::Vector), 16>::new();
    let mut texts = texts.fuse();
    loop {
        while !ends.is_full()
            && let Some((mut text, mut keystream)) = texts.next()
        {
            while text.len() > 16 * S::BLOCKS {
                let blocks;
                (blocks, text) = text.split_at_mut(16 * S::BLOCKS);
                let blocks = Block::slice_as_chunks_mut(blocks).0;
                simd.store(
                    blocks,
                    simd.xor(simd.load(blocks), simd.load(&keystream[..S::BLOCKS])),
                );
                keystream = &keystream[S::BLOCKS..];
            }
            if S::MASKS_BYTES {
                let keystream = &Block::slice_as_flattened(keystream)[..text.len()];
                let end = simd.xor(simd.load_bytes(text), simd.load_bytes(keystream));
                ends.push((text, end));
            } else {
                for (piece, keystream) in text.chunks_mut(16).zip(keystream) {
                    xor_short(piece.into(), keystream);
                }
            }
        }
        if ends.is_empty() {
            return;
        }
        for (text, end) in &mut ends {
            simd.store_bytes(text, *end);
        }
        ends.clear();
    }
}

/// XORs the start of `data` with the last `unused` bytes of `last`, and moves `data` past it.
#[inline]
pub(super) fn use_up(_: &Guard, last: &Block, unused: usize, data: &mut InOutBuf<'_, '_, u8>) {
    if unused > 0 {
        xor_short(
            split_off(data, data.len().min(unused)),
            &last[16 - unused..],
        );
    }
}

/// Takes the first `len` bytes away from `data`.
#[inline]
pub(super) fn split_off<'i, 'o>(
    data: &mut InOutBuf<'i, 'o, u8>,
    len: usize,
) -> InOutBuf<'i, 'o, u8> {
    let empty = InOutBuf::new(&[], &mut []).expect("the lengths are equal");
    let start;
    (start, *data) = core::mem::replace(data, empty).split_at(len);
    start
}

/// XORs up to 16 bytes, in a piece for each bit of their length.
#[inline(always)]
pub(crate) fn xor_short(mut data: InOutBuf<'_, '_, u8>, keystream: &[u8]) {
    #[inline(always)]
    fn piece<const N: usize>(data: &mut InOutBuf<'_, '_, u8>, keystream: &[u8]) {
        if data.len() & N != 0 {
            let at = data.len() & !(2 * N - 1);
            // Not `from_fn`, which LLVM leaves out of line here.
            let mut output = [0; N];
            output.copy_from_slice(&data.get_in()[at..][..N]);
            for (byte, key) in output.iter_mut().zip(&keystream[at..][..N]) {
                *byte ^= key;
            }
            data.get_out()[at..][..N].copy_from_slice(&output);
        }
    }
    if !data.is_empty() {
        piece::<16>(&mut data, keystream);
        piece::<8>(&mut data, keystream);
        piece::<4>(&mut data, keystream);
        piece::<2>(&mut data, keystream);
        piece::<1>(&mut data, keystream);
    }
}

/// Keystream block `skip + i` is for whole block `i` of `data`. The one before them is for `head`,
/// and the one after them goes to `last`.
struct Keystream<'a, 'h, 'i, 'o> {
    first: &'a Counter,
    head: &'a mut Head<'h>,
    /// Whether `data` may be written. Were block zero ever to come late, nothing would get out early.
    is_open: bool,
    skip: usize,
    data: &'a mut InOutBuf<'i, 'o, u8>,
    last: &'a mut Block,
    guard: &'a Guard,
    hash: Option<(&'a HashKey, &'a mut Follower)>,
}

impl Feed for Keystream<'_, '_, '_, '_> {
    /// Where the engine hashes nothing, this does, while the output is still in the cache.
    #[inline(always)]
    fn begin_pass<S: Lanes>(&mut self, _: S, at: usize, _: usize) {
        let guard = self.guard;
        if let Some(backlog) = self.backlog(at).filter(|b| b.len() > MAX_PASS * 3 / 2) {
            backlog.hash_all(guard);
        }
    }

    #[inline(always)]
    fn counter(&self) -> Option<Counter> {
        Some(*self.first)
    }

    #[inline(always)]
    fn sideline(&mut self, at: usize, end: usize) -> Sideline<'_> {
        let later = Sideline::fetching(Block::slice_as_chunks(self.data.get_in()).0, end).later;
        let backlog = self.backlog(at);
        Sideline { later, backlog }
    }

    #[inline(always)]
    fn lend(&mut self, at: usize, len: usize) -> Option<impl Feed> {
        let blocks = self.data.reborrow().into_chunks().0;
        let whole = piece(blocks, at.wrapping_sub(self.skip), len)?;
        self.is_open.then_some(Xor(whole))
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, keystream: Group<S>) {
        let size = 4 * S::BLOCKS;
        if let Some(mut whole) = self.lend(at, size) {
            return whole.write(simd, 0, keystream);
        }
        if at <= self.skip + self.data.len() / 16 {
            let mut buffer = [ZERO; if MOST_LANES == 0 { 4 } else { 4 * MOST_LANES }];
            simd.store_group(&mut buffer, 0, keystream);
            self.write_end(simd, at, &buffer[..size]);
        }
    }
}

/// Whole blocks, away from the ends.
struct Xor<'a>(InOutBuf<'a, 'a, Block>);

impl Feed for Xor<'_> {
    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, keystream: Group<S>) {
        let output = simd.xor_groups(self.0.read(simd, at), keystream);
        self.0.write(simd, at, output);
    }
}

impl Keystream<'_, '_, '_, '_> {
    /// What has been written before the pass from `at`, and is not hashed yet.
    #[inline(always)]
    fn backlog(&mut self, at: usize) -> Option<Backlog<'_>> {
        let (key, hash) = self.hash.as_mut()?;
        let output = Block::slice_as_chunks(self.data.get_out()).0;
        let written = &output[..at.saturating_sub(self.skip)];
        Some(Backlog { key, hash, written })
    }

    /// Writes a group that holds an end of the data. Each load from `keystream` lies within one of
    /// the stores that filled it, since any other would wait for them to reach the cache.
    #[inline(always)]
    fn write_end<S: Lanes>(&mut self, simd: S, at: usize, keystream: &[Block]) {
        let mut i = 0;
        if at == 0 {
            match self.head {
                Head::Absent => {}
                Head::Keep(mask) => **mask = keystream[0],
                Head::Check { hash, tag } => {
                    if check_tag(&xor(hash, &keystream[0]), tag).is_err() {
                        return;
                    }
                    self.is_open = core::hint::black_box(true);
                }
            }
            i = self.skip;
        }
        if !self.is_open {
            return;
        }
        let (mut blocks, tail) = self.data.reborrow().into_chunks();
        while i < keystream.len() {
            let index = at + i - self.skip;
            let input = &blocks.get_in()[index..];
            let Some(block) = input.first() else {
                // Past the partial block, an engine may give anything.
                if !tail.is_empty() {
                    *self.last = keystream[i];
                }
                return;
            };
            if S::BLOCKS > 1 && i.is_multiple_of(S::BLOCKS) && input.len() >= S::BLOCKS {
                let output = simd.xor(simd.load(input), simd.load(&keystream[i..]));
                simd.store(&mut blocks.get_out()[index..], output);
                i += S::BLOCKS;
            } else {
                let output = simd.xor(simd.splat(&block.0), simd.splat(&keystream[i].0));
                blocks.get_out()[index] = simd.first_block(output);
                i += 1;
            }
        }
    }
}
