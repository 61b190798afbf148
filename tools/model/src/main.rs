//! Runs operations between two calls of `mark`, so that `run` can cut their instructions out of a
//! trace. Each argument is `BACKEND:OPERATION:BYTES`, with an operation from the catalogue.
//! With no argument it lists this target's backends, and then the operations.

#[path = "../../../tests/catalogue/mod.rs"]
mod catalogue;
#[cfg(target_arch = "x86_64")]
mod single_step;

use catalogue::{Adapter, Block, Call, Keys, Message, Object, Operation};
use sm4_simd::Backend;
use std::hint::black_box;

#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn mark() {
    black_box(());
}

/// qemu 7.2 has the DIT bit but does not report it. With `SM4_REPORT_DIT` set, this does.
#[cfg(all(target_arch = "aarch64", target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
extern "C" fn getauxval(key: libc::c_ulong) -> libc::c_ulong {
    unsafe extern "C" {
        safe fn __getauxval(key: libc::c_ulong) -> libc::c_ulong;
    }
    let reports = key == libc::AT_HWCAP && std::env::var_os("SM4_REPORT_DIT").is_some();
    __getauxval(key) | if reports { libc::HWCAP_DIT } else { 0 }
}

struct Traced;

impl Adapter for Traced {
    type Output = fn(Backend, usize);

    fn adapt<C: Call>() -> Self::Output {
        |backend, len| {
            let (both, iv, aad) =
                black_box((&[[1; 16], [2; 16]], <&Block>::from(&[3; 16]), &[4; 13]));
            let (keys, mut data, mut tag) =
                (Keys { both, backend }, vec![0; len], Block::default());
            let mut object = C::Object::on_backend(keys, iv);
            let mut run = |call: &mut dyn FnMut(Message)| {
                call(Message {
                    nonce: &iv[..C::OPERATION.nonce_len],
                    aad,
                    ..Message::new(keys, iv, data[..].as_mut().into(), &mut tag)
                });
            };
            // The first call also detects features and binds symbols.
            for is_traced in [false, true] {
                if C::OPERATION.checks_tag() {
                    run(&mut |message| C::OPERATION.encryption().run(message).unwrap());
                }
                run(&mut |message| observe(is_traced, || C::call(&mut object, message)).unwrap());
            }
        }
    }
}

#[inline(always)]
fn observe<R>(is_traced: bool, call: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    let _printing = is_traced.then(single_step::print_addresses);
    if is_traced {
        mark();
    }
    let result = black_box(call());
    if is_traced {
        mark();
    }
    result
}

fn main() {
    if std::env::args().len() == 1 {
        println!("{}", Backend::NAMES.join(" "));
        let operations = catalogue::OPERATIONS.iter().map(|operation| operation.name);
        println!("{}", Vec::from_iter(operations).join(" "));
    }
    for case in std::env::args().skip(1) {
        let [name, operation, bytes] = case.split(':').collect::<Vec<_>>()[..] else {
            panic!("{case} is not BACKEND:OPERATION:BYTES");
        };
        let backend = Backend::from_name(name);
        let backend = backend.unwrap_or_else(|| panic!("this CPU cannot run {name}"));
        Operation::named(operation).adapt::<Traced>()(backend, bytes.parse().expect("a length"));
    }
}
