//! Calls on an incremental GCM object that lives elsewhere. Nothing moves it, so nothing may be left.

use crate::cases::{Case, Step};
use crate::catalogue::{Message, Operation};
use crate::state::State;
use sm4_simd::{GcmDecryptor, GcmEncryptor, Sm4Gcm};

struct Started {
    gcm: Sm4Gcm,
    both: Option<(GcmEncryptor<'static>, GcmDecryptor<'static>)>,
}

/// This one moves the object, but one that holds no secret yet. It is the shallowest call that
/// hashes, so no deeper frame has what the hash leaves wiped for it.
pub const FINISH: &str = "gcm-finish";

pub fn all() -> impl Iterator<Item = Case> {
    let finish = Case {
        operation: Operation::named("gcm-seal"),
        lengths: &[&[0, 13]],
        set_up: crate::cases::make::<Sm4Gcm>,
        ..Case::custom(FINISH, |s| {
            // SAFETY: `set_up` has run.
            let (gcm, m) = (unsafe { s.object.get::<Sm4Gcm>() }, s.inputs.message());
            let mut encryptor = gcm.encryptor(m.nonce).unwrap();
            encryptor.update_aad(m.aad).unwrap();
            *m.tag = encryptor.finish();
        })
    };
    let updates: [(_, Step); 3] = [
        ("gcm-update-aad", |s| {
            with(s, |encryptor, _, m| encryptor.update_aad(m.data.get_in()))
        }),
        ("gcm-update", |s| {
            with(s, |encryptor, _, m| encryptor.update(m.data.into_out()))
        }),
        ("gcm-update-unverified", |s| {
            with(s, |_, decryptor, m| {
                decryptor.update_unverified(m.data.into_out())
            })
        }),
    ];
    let updates = updates.into_iter().flat_map(|(name, run)| {
        [("", "gcm-seal"), ("-long-nonce", "gcm-long-nonce-seal")].map(|(suffix, like)| Case {
            name: [name, suffix, ""],
            operation: Operation::named(like),
            lengths: &[&[1, 16, 33, 300, 3072]],
            set_up: start,
            ..Case::custom(name, run)
        })
    });
    updates.chain([finish])
}

fn start(s: &mut State) {
    let m = s.inputs.message();
    let started = s.object.put(Started {
        gcm: m.keys.cipher().into(),
        both: None,
    });
    // SAFETY: the state stays where it is until the step has run.
    let gcm: &'static Sm4Gcm = unsafe { (&raw const started.gcm).as_ref().unwrap() };
    let (mut encryptor, mut decryptor) = (
        gcm.encryptor(m.nonce).unwrap(),
        gcm.decryptor(m.nonce).unwrap(),
    );
    encryptor.update_aad(m.aad).unwrap();
    decryptor.update_aad(m.aad).unwrap();
    started.both = Some((encryptor, decryptor));
}

#[inline(always)]
fn with(
    s: &mut State,
    call: impl FnOnce(&mut GcmEncryptor, &mut GcmDecryptor, Message) -> Result<(), sm4_simd::Error>,
) {
    // SAFETY: `start` has run.
    let (encryptor, decryptor) = unsafe { s.object.get::<Started>() }.both.as_mut().unwrap();
    s.accepted = call(encryptor, decryptor, s.inputs.message()).is_ok();
}
