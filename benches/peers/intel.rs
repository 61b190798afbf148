//! SM4 in Intel Cryptography Primitives, which has no GCM or XTS for a single message. Calls work
//! in place, and panic if the library reports an error.

use super::library::{c_functions, int, tool_path};
use std::ffi::{CStr, c_char, c_int};

c_functions!(Api {
    ippcpInit: fn() -> c_int;
    ippcpGetLibVersion: fn() -> *const Version;
    ippsSMS4GetSize: fn(*mut c_int) -> c_int;
    ippsSMS4Init: fn(*const u8, c_int, *mut Line, c_int) -> c_int;
    ippsSMS4SetKey: fn(*const u8, c_int, *mut Line) -> c_int;
    ippsSMS4EncryptECB: fn(*const u8, *mut u8, c_int, *const Line) -> c_int;
    ippsSMS4DecryptECB: fn(*const u8, *mut u8, c_int, *const Line) -> c_int;
    ippsSMS4EncryptCBC: fn(*const u8, *mut u8, c_int, *const Line, *const u8) -> c_int;
    ippsSMS4DecryptCBC: fn(*const u8, *mut u8, c_int, *const Line, *const u8) -> c_int;
    ippsSMS4EncryptCTR: fn(*const u8, *mut u8, c_int, *const Line, *mut u8, c_int) -> c_int;
    ippsSMS4_CCMGetSize: fn(*mut c_int) -> c_int;
    ippsSMS4_CCMInit: fn(*const u8, c_int, *mut Line, c_int) -> c_int;
    ippsSMS4_CCMMessageLen: fn(u64, *mut Line) -> c_int;
    ippsSMS4_CCMTagLen: fn(c_int, *mut Line) -> c_int;
    ippsSMS4_CCMStart: fn(*const u8, c_int, *const u8, c_int, *mut Line) -> c_int;
    ippsSMS4_CCMEncrypt: fn(*const u8, *mut u8, c_int, *mut Line) -> c_int;
    ippsSMS4_CCMDecrypt: fn(*const u8, *mut u8, c_int, *mut Line) -> c_int;
    ippsSMS4_CCMGetTag: fn(*mut u8, c_int, *const Line) -> c_int;
});

/// The start of `IppLibraryVersion`.
#[repr(C)]
struct Version {
    numbers: [c_int; 4],
    target_cpu: [c_char; 4],
    name: *const c_char,
    version: *const c_char,
}

/// Contexts are made of whole cache lines.
#[derive(Clone)]
#[repr(C, align(64))]
struct Line([u8; 64]);

pub struct Intel {
    api: &'static Api,
    /// Names the code chosen for this CPU too: `y8` is SSE4.2, `l9` AVX2, `k0` and `k1` AVX-512.
    pub version: String,
}

impl Intel {
    pub fn load() -> Result<Self, String> {
        let api = Api::bind(&tool_path("peers/lib/libippcp.so.13"))?;
        // SAFETY: the calls take no arguments, and the version and its C strings are static.
        let version = unsafe {
            // A positive status is a warning, such as that the CPU is not Intel's.
            assert!((api.ippcpInit)() >= 0);
            let version = &*(api.ippcpGetLibVersion)();
            let [name, version] =
                [version.name, version.version].map(|text| CStr::from_ptr(text).to_string_lossy());
            format!("{name} {version}")
        };
        Ok(Self { api, version })
    }

    pub fn cipher(&self, key: &[u8; 16]) -> Cipher {
        let api = self.api;
        let context = context(api.ippsSMS4GetSize, api.ippsSMS4Init, key);
        Cipher { api, context }
    }

    pub fn ccm(&self, key: &[u8; 16]) -> Ccm {
        let api = self.api;
        let mut context = context(api.ippsSMS4_CCMGetSize, api.ippsSMS4_CCMInit, key);
        // SAFETY: the context is initialised.
        check(unsafe { (api.ippsSMS4_CCMTagLen)(16, context.as_mut_ptr()) });
        Ccm { api, context }
    }
}

fn context(
    get_size: unsafe extern "C" fn(*mut c_int) -> c_int,
    init: unsafe extern "C" fn(*const u8, c_int, *mut Line, c_int) -> c_int,
    key: &[u8; 16],
) -> Vec<Line> {
    let mut size = 0;
    // SAFETY: the context has at least the size that the library asks for.
    unsafe {
        check(get_size(&mut size));
        let mut context = vec![Line([0; 64]); (size as usize).div_ceil(size_of::<Line>())];
        check(init(key.as_ptr(), 16, context.as_mut_ptr(), size));
        context
    }
}

pub struct Cipher {
    api: &'static Api,
    context: Vec<Line>,
}

impl Cipher {
    pub fn set_key(&mut self, key: &[u8; 16]) {
        // SAFETY: the context is initialised, and the key has 16 bytes.
        check(unsafe { (self.api.ippsSMS4SetKey)(key.as_ptr(), 16, self.context.as_mut_ptr()) });
    }

    pub fn ecb(&self, encrypt: bool, data: &mut [u8]) {
        let ecb = if encrypt {
            self.api.ippsSMS4EncryptECB
        } else {
            self.api.ippsSMS4DecryptECB
        };
        let (len, data) = (int(data.len()), data.as_mut_ptr());
        // SAFETY: the context is initialised, and `data` is valid for `len` bytes.
        check(unsafe { ecb(data, data, len, self.context.as_ptr()) });
    }

    pub fn cbc(&self, encrypt: bool, iv: &[u8; 16], data: &mut [u8]) {
        let cbc = if encrypt {
            self.api.ippsSMS4EncryptCBC
        } else {
            self.api.ippsSMS4DecryptCBC
        };
        let (len, data) = (int(data.len()), data.as_mut_ptr());
        // SAFETY: as in `ecb`; the IV is one block.
        check(unsafe { cbc(data, data, len, self.context.as_ptr(), iv.as_ptr()) });
    }

    pub fn ctr(&self, mut counter: [u8; 16], data: &mut [u8]) {
        let (len, data) = (int(data.len()), data.as_mut_ptr());
        // SAFETY: as in `ecb`; the counter is one block.
        check(unsafe {
            (self.api.ippsSMS4EncryptCTR)(
                data,
                data,
                len,
                self.context.as_ptr(),
                counter.as_mut_ptr(),
                128,
            )
        });
    }
}

pub struct Ccm {
    api: &'static Api,
    context: Vec<Line>,
}

impl Ccm {
    /// Returns the tag in both directions: the library leaves comparing it to the caller.
    pub fn crypt(&mut self, encrypt: bool, nonce: &[u8], aad: &[u8], data: &mut [u8]) -> [u8; 16] {
        let (api, context) = (self.api, self.context.as_mut_ptr());
        let crypt = if encrypt {
            api.ippsSMS4_CCMEncrypt
        } else {
            api.ippsSMS4_CCMDecrypt
        };
        let (len, data, mut tag) = (data.len(), data.as_mut_ptr(), [0; 16]);
        // SAFETY: the context is initialised, and each pointer is valid for the length beside it.
        unsafe {
            check((api.ippsSMS4_CCMMessageLen)(len as u64, context));
            check((api.ippsSMS4_CCMStart)(
                nonce.as_ptr(),
                int(nonce.len()),
                aad.as_ptr(),
                int(aad.len()),
                context,
            ));
            check(crypt(data, data, int(len), context));
            check((api.ippsSMS4_CCMGetTag)(tag.as_mut_ptr(), 16, context));
        }
        tag
    }
}

#[track_caller]
fn check(status: c_int) {
    assert_eq!(status, 0, "Intel's library reported an error");
}
