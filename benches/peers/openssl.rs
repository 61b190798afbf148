//! OpenSSL's SM4. Calls work in place, and panic if the library reports an error.

use super::library::{c_functions, int, tool_path};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

type Handle = *mut c_void;

c_functions!(Api {
    OpenSSL_version: fn(c_int) -> *const c_char;
    EVP_CIPHER_fetch: fn(Handle, *const c_char, *const c_char) -> Handle;
    EVP_CIPHER_free: fn(Handle);
    EVP_CIPHER_CTX_new: fn() -> Handle;
    EVP_CIPHER_CTX_free: fn(Handle);
    EVP_CIPHER_CTX_ctrl: fn(Handle, c_int, c_int, *mut u8) -> c_int;
    EVP_CIPHER_CTX_set_params: fn(Handle, *const Param) -> c_int;
    EVP_CipherInit_ex2: fn(Handle, Handle, *const u8, *const u8, c_int, *const Param) -> c_int;
    EVP_CipherUpdate: fn(Handle, *mut u8, *mut c_int, *const u8, c_int) -> c_int;
    EVP_CipherFinal_ex: fn(Handle, *mut u8, *mut c_int) -> c_int;
});

/// `OSSL_PARAM`: name, type, value, its size, and the size returned.
#[repr(C)]
struct Param(*const c_char, c_uint, *const c_void, usize, usize);

const OPENSSL_VERSION_STRING: c_int = 6;
const OSSL_PARAM_UNSIGNED_INTEGER: c_uint = 2;
const OSSL_PARAM_UTF8_STRING: c_uint = 4;
const EVP_CTRL_AEAD_SET_IVLEN: c_int = 0x9;
const EVP_CTRL_AEAD_GET_TAG: c_int = 0x10;
const EVP_CTRL_AEAD_SET_TAG: c_int = 0x11;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Ecb,
    Cbc,
    Ctr,
    Gcm { nonce_len: usize },
    Ccm { nonce_len: usize, tag_len: usize },
    XtsGb,
    XtsIeee,
}

pub struct OpenSsl {
    api: &'static Api,
    pub version: String,
}

impl OpenSsl {
    pub fn load() -> Result<Self, String> {
        let api = Api::bind(&tool_path("peers/lib/libcrypto.so.4"))?;
        // SAFETY: the version is a static C string.
        let version = unsafe { CStr::from_ptr((api.OpenSSL_version)(OPENSSL_VERSION_STRING)) };
        let version = version.to_string_lossy().into_owned();
        Ok(Self { api, version })
    }

    /// A cipher for one direction, without padding.
    pub fn cipher(&self, mode: Mode, encrypt: bool, key: &[u8]) -> Cipher {
        let (name, key_len, iv_len) = match mode {
            Mode::Ecb => (c"SM4-ECB", 16, 0),
            Mode::Cbc => (c"SM4-CBC", 16, 16),
            Mode::Ctr => (c"SM4-CTR", 16, 16),
            Mode::Gcm { nonce_len } => (c"SM4-GCM", 16, nonce_len),
            Mode::Ccm { nonce_len, .. } => (c"SM4-CCM", 16, nonce_len),
            Mode::XtsGb | Mode::XtsIeee => (c"SM4-XTS", 32, 16),
        };
        let api = self.api;
        // SAFETY: each object is checked before use. The context takes its own reference to the
        // algorithm, and reads each parameter during the call.
        let mut cipher = unsafe {
            let algorithm = (api.EVP_CIPHER_fetch)(null_mut(), name.as_ptr(), null());
            let context = (api.EVP_CIPHER_CTX_new)();
            assert!(
                !algorithm.is_null() && !context.is_null(),
                "OpenSSL has no {name:?}"
            );
            check((api.EVP_CipherInit_ex2)(
                context,
                algorithm,
                null(),
                null(),
                encrypt.into(),
                null(),
            ));
            (api.EVP_CIPHER_free)(algorithm);

            let set_length = |command, len| {
                check((api.EVP_CIPHER_CTX_ctrl)(
                    context,
                    command,
                    int(len),
                    null_mut(),
                ))
            };
            let set = |name: &CStr, kind, value: &[u8]| {
                let param = Param(name.as_ptr(), kind, value.as_ptr().cast(), value.len(), 0);
                let list = [param, Param(null(), 0, null(), 0, 0)];
                check((api.EVP_CIPHER_CTX_set_params)(context, list.as_ptr()));
            };
            match mode {
                Mode::Ecb | Mode::Cbc => set(c"padding", OSSL_PARAM_UNSIGNED_INTEGER, &[0; 4]),
                Mode::Gcm { nonce_len } => set_length(EVP_CTRL_AEAD_SET_IVLEN, nonce_len),
                Mode::Ccm { nonce_len, tag_len } => {
                    set_length(EVP_CTRL_AEAD_SET_IVLEN, nonce_len);
                    set_length(EVP_CTRL_AEAD_SET_TAG, tag_len);
                }
                Mode::XtsIeee => set(c"xts_standard", OSSL_PARAM_UTF8_STRING, c"IEEE".to_bytes()),
                Mode::Ctr | Mode::XtsGb => {}
            }
            Cipher {
                api,
                context,
                mode,
                key_len,
                iv_len,
            }
        };
        cipher.start(Some(key), None);
        cipher
    }
}

pub struct Cipher {
    api: &'static Api,
    context: Handle,
    mode: Mode,
    key_len: usize,
    iv_len: usize,
}

impl Cipher {
    /// Sets a new key, starts a message with its IV, counter, nonce or tweak, or both.
    pub fn start(&mut self, key: Option<&[u8]>, iv: Option<&[u8]>) {
        let pointer = |bytes: Option<&[u8]>, len| {
            assert!(bytes.is_none_or(|bytes| bytes.len() == len));
            bytes.map_or(null(), <[u8]>::as_ptr)
        };
        let (key, iv) = (pointer(key, self.key_len), pointer(iv, self.iv_len));
        // SAFETY: the context is live, and the key and IV are null or of the length that it reads.
        check(unsafe {
            (self.api.EVP_CipherInit_ex2)(self.context, null_mut(), key, iv, -1, null())
        });
    }

    /// Gives a started GCM or CCM message its associated data. Only CCM needs `data_len`.
    pub fn authenticate(&mut self, aad: &[u8], data_len: usize) {
        let (update, context) = (self.api.EVP_CipherUpdate, self.context);
        // SAFETY: the context is live; with a null output, only `aad` is read.
        unsafe {
            if let Mode::Ccm { .. } = self.mode {
                check(update(context, null_mut(), &mut 0, null(), int(data_len)));
            }
            check(update(
                context,
                null_mut(),
                &mut 0,
                aad.as_ptr(),
                int(aad.len()),
            ));
        }
    }

    /// Continues the message. CCM and XTS take it whole, and CCM panics here on a wrong tag.
    pub fn crypt(&mut self, data: &mut [u8]) {
        assert!(!matches!(self.mode, Mode::Ecb | Mode::Cbc) || data.len().is_multiple_of(16));
        let (len, data) = (int(data.len()), data.as_mut_ptr());
        // SAFETY: the context is live and holds back no bytes, so it writes `len` of them.
        check(unsafe { (self.api.EVP_CipherUpdate)(self.context, data, &mut 0, data, len) });
    }

    /// Ends an encryption with GCM or CCM.
    pub fn write_tag(&mut self, tag: &mut [u8]) {
        assert!(self.finish());
        // SAFETY: the context is live, and `tag` is valid for its length.
        check(unsafe {
            (self.api.EVP_CIPHER_CTX_ctrl)(
                self.context,
                EVP_CTRL_AEAD_GET_TAG,
                int(tag.len()),
                tag.as_mut_ptr(),
            )
        });
    }

    /// Gives a started decryption its tag, before `authenticate`.
    pub fn expect_tag(&mut self, tag: &[u8]) {
        // SAFETY: the context is live, and this command only reads `tag`.
        check(unsafe {
            (self.api.EVP_CIPHER_CTX_ctrl)(
                self.context,
                EVP_CTRL_AEAD_SET_TAG,
                int(tag.len()),
                tag.as_ptr().cast_mut(),
            )
        });
    }

    /// Ends the message; false if a decryption's tag was wrong.
    #[must_use]
    pub fn finish(&mut self) -> bool {
        // SAFETY: the context is live, and at most one block is written.
        unsafe { (self.api.EVP_CipherFinal_ex)(self.context, [0; 16].as_mut_ptr(), &mut 0) == 1 }
    }
}

impl Drop for Cipher {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again.
        unsafe { (self.api.EVP_CIPHER_CTX_free)(self.context) }
    }
}

#[track_caller]
fn check(status: c_int) {
    assert_eq!(status, 1, "OpenSSL reported an error");
}
