//! All that a case works on, in one place, so that every sample is used at the same addresses.

use crate::catalogue::{Block, Form, Keys, Message, Mode, OPERATIONS, Operation, Record};
use crate::secrets::{MAX_AAD_LEN, Secrets};
use core::mem::MaybeUninit;
use sm4_simd::{Backend, cipher::InOutBuf};

const SECTORS: usize = 5;
/// The longest of the buffer-to-buffer cases.
pub const MAX_OUTPUT_LEN: usize = 1024;

#[derive(Clone)]
pub struct State {
    pub inputs: Inputs,
    pub object: Slot,
    /// Whether the call returned `Ok`. This is the one public result.
    pub accepted: bool,
}

#[derive(Clone)]
pub struct Inputs {
    pub secrets: Secrets,
    pub backend: Backend,
    pub operation: &'static Operation,
    /// Of the message, of each sector, or of a whole batch.
    pub len: usize,
    pub buffer_to_buffer: bool,
    pub output: [u8; MAX_OUTPUT_LEN],
    pub tag: Block,
    pieces: [usize; 3],
}

impl State {
    pub fn new(secrets: Secrets, backend: Backend) -> Self {
        let inputs = Inputs {
            secrets,
            backend,
            operation: &OPERATIONS[0],
            len: 0,
            buffer_to_buffer: false,
            output: [0; MAX_OUTPUT_LEN],
            tag: Block::default(),
            pieces: [0; 3],
        };
        assert_eq!(inputs.keys().cipher().backend(), backend);
        Self {
            inputs,
            object: Slot(MaybeUninit::zeroed()),
            accepted: true,
        }
    }
}

impl Inputs {
    #[inline(always)]
    pub fn keys(&self) -> Keys<'_> {
        Keys {
            both: &self.secrets.keys,
            backend: self.backend,
        }
    }

    pub fn data_len(&self) -> usize {
        match self.operation.form {
            Form::Sectors => SECTORS * self.len,
            _ => self.operation.mode.fit(self.len),
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Record> + use<> {
        self.operation.records(self.data_len())
    }

    /// Those that a partly refused batch has wrong. Which they are is public.
    pub fn records_to_forge(&self) -> impl Iterator<Item = Record> + use<> {
        self.records().step_by(3)
    }

    /// Out of line, or each of the many steps would have a copy.
    #[inline(never)]
    pub fn message(&mut self) -> Message<'_> {
        let (len, mode) = (self.data_len(), self.operation.mode);
        let secrets = &mut self.secrets;
        let data = &mut secrets.data[..len];
        self.pieces = [5, 21, len / 3 + 1];
        Message {
            keys: Keys {
                both: &secrets.keys,
                backend: self.backend,
            },
            iv: (&secrets.iv).into(),
            restart: true,
            nonce: match self.operation.nonce_len {
                16 => &secrets.long_nonce,
                nonce_len => &secrets.iv[..nonce_len],
            },
            aad: &secrets.aad[..len % MAX_AAD_LEN],
            data: match self.buffer_to_buffer {
                true => InOutBuf::new(data, &mut self.output[..len]).unwrap(),
                false => data.into(),
            },
            tag: &mut self.tag,
            pieces: match mode {
                Mode::GcmIncremental => &self.pieces,
                _ => &[],
            },
            // Sector numbers are positions, and so public.
            first_sector: 254,
            sector_size: self.len,
        }
    }
}

/// Room for an object of any type, which is never dropped.
#[derive(Clone)]
#[repr(align(64))]
pub struct Slot(MaybeUninit<[u8; 4096]>);

impl Slot {
    pub fn put<T>(&mut self, object: T) -> &mut T {
        const { assert!(size_of::<T>() <= size_of::<Self>() && align_of::<T>() <= align_of::<Self>()) };
        // SAFETY: a `T` fits, and the slot is borrowed for as long as the result.
        unsafe { &mut *self.0.as_mut_ptr().cast::<MaybeUninit<T>>() }.write(object)
    }

    /// # Safety
    /// The last `put` must have been of a `T`.
    #[inline(always)]
    pub unsafe fn get<T>(&mut self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }
}
