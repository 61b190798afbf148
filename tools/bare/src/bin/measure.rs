//! A program that uses only `Sm4`. It reports its peak stack, and what key set-up, one block and
//! 1 KiB each way cost.
#![no_std]
#![no_main]

use core::hint::black_box;
use sm4_simd::cipher::{Block, BlockCipherDecrypt, BlockCipherEncrypt};
use sm4_simd::{KeyInit, Sm4};

bare::entry!(run);

fn run() {
    let mut blocks = [Block::<Sm4>::default(); 64];
    bare::stack::report(|| work(&mut blocks));
}

#[inline(never)]
fn work(blocks: &mut [Block<Sm4>; 64]) {
    mark();
    let sm4 = Sm4::new(black_box(&blocks[0]));
    let sm4 = black_box(&sm4);
    mark();
    sm4.encrypt_block(black_box(&mut blocks[0]));
    mark();
    sm4.encrypt_blocks(black_box(blocks));
    mark();
    sm4.decrypt_blocks(black_box(blocks));
    mark();
}

/// `run` counts the instructions between calls to this, in qemu's log.
#[cfg(not(target_arch = "avr"))]
#[inline(never)]
#[unsafe(no_mangle)]
fn mark() {
    black_box(());
}

/// Prints the time since the last call, in Timer1's ticks of eight cycles.
#[cfg(target_arch = "avr")]
#[inline(never)]
fn mark() {
    use bare::timer;

    let ticks = timer::ticks();
    assert!(!timer::has_overflowed());
    bare::report("ticks", ticks);
    timer::restart(timer::EVERY_EIGHTH_CYCLE);
}
