//! libgcrypt's SM4. Calls work in place, and panic if the library reports an error.

use super::library::{c_functions, tool_path};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

type Handle = *mut c_void;

c_functions!(Api {
    gcry_control: fn(c_int, ...) -> c_uint;
    gcry_check_version: fn(*const c_char) -> *const c_char;
    gcry_get_config: fn(c_int, *const c_char) -> *const c_char;
    gcry_cipher_open: fn(*mut Handle, c_int, c_int, c_uint) -> c_uint;
    gcry_cipher_close: fn(Handle);
    gcry_cipher_ctl: fn(Handle, c_int, *mut c_void, usize) -> c_uint;
    gcry_cipher_setkey: fn(Handle, *const u8, usize) -> c_uint;
    gcry_cipher_setiv: fn(Handle, *const u8, usize) -> c_uint;
    gcry_cipher_setctr: fn(Handle, *const u8, usize) -> c_uint;
    gcry_cipher_authenticate: fn(Handle, *const u8, usize) -> c_uint;
    gcry_cipher_checktag: fn(Handle, *const u8, usize) -> c_uint;
    gcry_cipher_gettag: fn(Handle, *mut u8, usize) -> c_uint;
    gcry_cipher_encrypt: fn(Handle, *mut u8, usize, *const u8, usize) -> c_uint;
    gcry_cipher_decrypt: fn(Handle, *mut u8, usize, *const u8, usize) -> c_uint;
});

const GCRY_CIPHER_SM4: c_int = 318;
const GCRYCTL_INITIALIZATION_FINISHED: c_int = 38;
const GCRYCTL_DISABLE_HWF: c_int = 63;
const GCRYCTL_SET_CCM_LENGTHS: c_int = 69;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ecb = 1,
    Cbc = 3,
    Ctr = 6,
    Ccm = 8,
    Gcm = 9,
    XtsIeee = 13,
}

pub struct Gcrypt {
    api: &'static Api,
    pub version: String,
    /// The hardware features in use.
    pub features: Vec<String>,
    /// False for conda-forge's build, whose C code is not optimised.
    pub optimised: bool,
}

impl Gcrypt {
    /// Prefers the build of `tools/build-libgcrypt`. `disabled` names hardware features to leave
    /// unused, such as `intel-avx512`; only the first load in a process can set them.
    pub fn load(disabled: &[&CStr]) -> Result<Self, String> {
        let own_build = tool_path("libgcrypt/lib/libgcrypt.so.20");
        let optimised = own_build.exists();
        let path = if optimised {
            own_build
        } else {
            tool_path("peers/lib/libgcrypt.so.20")
        };
        let api = Api::bind(&path)?;
        // SAFETY: the documented start-up sequence; both texts are C strings that are never freed.
        let [version, features] = unsafe {
            for feature in disabled {
                // Older versions refuse newer names. `features` tells what came of it.
                (api.gcry_control)(GCRYCTL_DISABLE_HWF, feature.as_ptr(), null::<u8>());
            }
            let version = (api.gcry_check_version)(null());
            check((api.gcry_control)(GCRYCTL_INITIALIZATION_FINISHED, 0));
            [version, (api.gcry_get_config)(0, c"hwflist".as_ptr())]
                .map(|text| CStr::from_ptr(text).to_string_lossy().into_owned())
        };
        let features = features
            .split_terminator(':')
            .skip(1)
            .map(String::from)
            .collect();
        Ok(Self {
            api,
            version,
            features,
            optimised,
        })
    }

    pub fn cipher(&self, mode: Mode, key: &[u8]) -> Cipher {
        let (api, mut handle) = (self.api, null_mut());
        // SAFETY: `handle` is valid for the write.
        check(unsafe { (api.gcry_cipher_open)(&mut handle, GCRY_CIPHER_SM4, mode as c_int, 0) });
        let mut cipher = Cipher { api, handle, mode };
        cipher.set_key(key);
        cipher
    }
}

pub struct Cipher {
    api: &'static Api,
    handle: Handle,
    mode: Mode,
}

impl Cipher {
    pub fn set_key(&mut self, key: &[u8]) {
        check(self.pass(self.api.gcry_cipher_setkey, key));
    }

    /// Starts a message with its IV, counter, nonce or tweak.
    pub fn set_iv(&mut self, iv: &[u8]) {
        check(match self.mode {
            Mode::Ctr => self.pass(self.api.gcry_cipher_setctr, iv),
            _ => self.pass(self.api.gcry_cipher_setiv, iv),
        });
    }

    /// Starts a GCM or CCM message. Only CCM needs the lengths.
    pub fn start_aead(&mut self, nonce: &[u8], aad: &[u8], data_len: usize, tag_len: usize) {
        self.set_iv(nonce);
        if self.mode == Mode::Ccm {
            let mut lengths = [data_len, aad.len(), tag_len].map(|len| len as u64);
            let (size, lengths) = (size_of_val(&lengths), lengths.as_mut_ptr().cast());
            // SAFETY: the handle is open, and this command reads three `u64`.
            check(unsafe {
                (self.api.gcry_cipher_ctl)(self.handle, GCRYCTL_SET_CCM_LENGTHS, lengths, size)
            });
        }
        check(self.pass(self.api.gcry_cipher_authenticate, aad));
    }

    /// Continues the message.
    pub fn crypt(&mut self, encrypt: bool, data: &mut [u8]) {
        let crypt = if encrypt {
            self.api.gcry_cipher_encrypt
        } else {
            self.api.gcry_cipher_decrypt
        };
        // SAFETY: the handle is open, and a null input asks for `data` to be processed in place.
        check(unsafe { crypt(self.handle, data.as_mut_ptr(), data.len(), null(), 0) });
    }

    pub fn write_tag(&mut self, tag: &mut [u8]) {
        // SAFETY: the handle is open, and `tag` is valid for its length.
        check(unsafe { (self.api.gcry_cipher_gettag)(self.handle, tag.as_mut_ptr(), tag.len()) });
    }

    #[must_use]
    pub fn tag_matches(&mut self, tag: &[u8]) -> bool {
        self.pass(self.api.gcry_cipher_checktag, tag) == 0
    }

    fn pass(
        &mut self,
        function: unsafe extern "C" fn(Handle, *const u8, usize) -> c_uint,
        bytes: &[u8],
    ) -> c_uint {
        // SAFETY: the handle is open, and each function of this shape only reads `bytes`.
        unsafe { function(self.handle, bytes.as_ptr(), bytes.len()) }
    }
}

impl Drop for Cipher {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { (self.api.gcry_cipher_close)(self.handle) }
    }
}

#[track_caller]
fn check(status: c_uint) {
    assert_eq!(status, 0, "libgcrypt reported an error");
}
