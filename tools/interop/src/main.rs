//! Compares the crate with OpenSSL, libgcrypt, BouncyCastle and Arrow. See `run`.

mod columns;
#[path = "../../../tests/common/mod.rs"]
mod common;
mod long;
mod modes;

#[expect(dead_code, reason = "the benchmarks use more of these")]
#[path = "../../../benches/peers"]
mod peers {
    pub mod gcrypt;
    mod library;
    pub mod openssl;
}

fn main() -> Result<(), String> {
    let gcrypt = peers::gcrypt::Gcrypt::load(&[])?;
    match std::env::args().nth(1).as_deref() {
        None => {
            modes::compare(&peers::openssl::OpenSsl::load()?, &gcrypt);
            columns::compare();
        }
        Some("long") => {
            long::speed_and_memory();
            long::past_4_gib(&gcrypt);
        }
        Some(_) => return Err("usage: run [long]".into()),
    }
    Ok(())
}
