//! How a batch operation cuts its data into ragged messages. Tags and padding lie in the data too.

use super::{Block, Form, Operation};
use core::ops::Range;

/// Text lengths. The two long ones are too wide to take a key for each block.
const FIRST: &[usize] = &[20, 0, 33, 5, 150, 170];
const THEN: &[usize] = &[16, 47, 1, 0, 31, 64, 9];
/// From this total on, the chains are long enough for their keys to be laid out once.
pub const LONG_CHAINS: usize = 4800;
const LONG: &[usize] = &[250, 230, 280];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Batch {
    OneKey,
    /// No message has its neighbour's key: the two keys take turns.
    KeyEach,
    /// One key, and PKCS#7.
    Padded,
}

/// One message of a batch.
pub struct Record {
    pub index: usize,
    /// Which of the two keys it has.
    pub key: usize,
    /// Where it lies in the data: its text, and then its tag or padding.
    pub span: Range<usize>,
    pub text_len: usize,
}

impl Record {
    /// Its nonce is the first 12 bytes.
    #[inline(always)]
    pub fn iv(&self, shared: &Block) -> Block {
        let mut iv = *shared;
        iv[0] ^= self.index as u8;
        iv
    }

    #[inline(always)]
    pub fn aad<'a>(&self, shared: &'a [u8]) -> &'a [u8] {
        &shared[..shared.len().min([13, 0, 40, 14][self.index % 4])]
    }
}

impl Operation {
    pub fn is_batch(&self) -> bool {
        matches!(self.form, Form::Batch(_))
    }

    /// The messages in `total` bytes of data, the last cut short to fit. Only a batch has any.
    pub fn records(&self, total: usize) -> impl Iterator<Item = Record> + use<> {
        let (form, has_tag, mut end) = (self.form, self.mode.has_tag(), 0);
        let then = if total < LONG_CHAINS { THEN } else { LONG };
        let lengths = FIRST.iter().chain(then.iter().cycle()).enumerate();
        lengths.map_while(move |(index, &len)| {
            let (Form::Batch(batch), start, room @ 16..) = (form, end, total - end) else {
                return None;
            };
            let (text_len, size) = match batch {
                _ if has_tag => (len.min(room - 16), (len + 16).min(room)),
                Batch::Padded => (len.min(room - 1), (len / 16 * 16 + 16).min(room)),
                _ => [len.next_multiple_of(16).min(room); 2].into(),
            };
            end += size;
            let key = index % 2 * usize::from(batch == Batch::KeyEach);
            Some(Record {
                index,
                key,
                span: start..end,
                text_len,
            })
        })
    }
}
