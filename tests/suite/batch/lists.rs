//! Lists of every shape give what the reference gives for each message alone.

use aes_gcm::AesGcm;
use proptest::collection::vec;
use proptest::prelude::*;
use sm4_simd::cipher::consts::*;
use sm4_simd::{Ccm, Gcm};

use super::{CBC, CCM, GCM, Shape, Subject, View, ragged, views};
use crate::common::backends;
use crate::fuzz;
use crate::guarded::{Edge, Guarded};

const ALL: [Subject; 3] = [CBC, GCM, CCM];
const ONE_KEY: fn(usize) -> usize = |_| 0;
const KEY_EACH: fn(usize) -> usize = |index| index;

fn of_length(key: usize, len: usize) -> Shape {
    Shape {
        key,
        len,
        aad_len: 13,
    }
}

/// Around each width of a kernel, each size of the scheduler's buffer, and its most tasks.
fn is_edge(count: &usize) -> bool {
    *count <= 10
        || [16, 32, 40, 64, 72, 128, 256]
            .iter()
            .any(|&edge| count.abs_diff(edge) <= 1)
}

fn sweep(counts: &[usize]) {
    for subject in ALL {
        for key in [ONE_KEY, KEY_EACH] {
            let shapes = ragged(*counts.last().unwrap(), 50, key);
            subject.answers(&shapes).check_counts(counts);
        }
    }
}

#[test]
fn counts_at_the_edges() {
    sweep(&Vec::from_iter((0..=300).filter(is_edge).chain([1031])));
}

#[test]
fn every_length_of_list_to_300() {
    sweep(&Vec::from_iter((0..=300).filter(|count| !is_edge(count))));
}

/// Equal lengths fill a step to the last slot, and all end in the same one.
#[test]
fn equal_lengths() {
    for subject in ALL {
        for key in [ONE_KEY, KEY_EACH] {
            for (len, counts) in [
                (0, &[1, 2, 129]),
                (16, &[127, 128, 129]),
                (48, &[128, 129, 171]),
                (112, &[64, 65, 74]),
            ] {
                let shapes = Vec::from_iter((0..counts[2]).map(|i| of_length(key(i), len)));
                subject.answers(&shapes).check_counts(counts);
            }
        }
    }
}

/// Over 8 slots a message needs a pass under one key, and if it is too wide to share one it goes alone.
#[test]
fn widths_where_a_message_goes_alone() {
    for subject in ALL {
        for (slots, count) in [(8, 3), (32, 2), (48, 3), (128, 16)] {
            for len in [16 * slots - 16, 16 * slots - 15, 16 * slots, 16 * slots + 1] {
                for key in [ONE_KEY, KEY_EACH] {
                    let shape = |i| of_length(key(i), if i < 2 { len } else { 5 });
                    subject
                        .answers(&Vec::from_iter((0..count).map(shape)))
                        .check();
                }
            }
        }
    }
}

#[test]
fn runs_and_interleavings_of_keys() {
    let patterns: [fn(usize) -> usize; 7] = [
        ONE_KEY,
        KEY_EACH,
        |i| i % 2,
        |i| i / 2,
        |i| i / 9 % 3,
        |i| usize::from(i == 0),
        |i| usize::from(i == 37),
    ];
    for subject in ALL {
        for key in patterns {
            subject.answers(&ragged(140, 40, key)).check();
            subject.answers(&ragged(40, 300, key)).check();
        }
    }
}

#[test]
fn keys_from_different_backends() {
    let all = Vec::from_iter(backends());
    for subject in ALL {
        let answers = subject.answers(&ragged(140, 150, KEY_EACH));
        for run in [1, 2, 5, 20] {
            let keys = answers.keys(|key| all[key / run % all.len()]);
            answers.check_views(&*keys, &mut views(&mut answers.plain.clone()), ("run", run));
        }
    }
}

#[test]
fn one_long_among_short_ones_at_each_position() {
    for subject in ALL {
        for key in [ONE_KEY, KEY_EACH] {
            for position in 0..5 {
                let mut shapes = ragged(5, 60, key);
                shapes[position].len = 1500 + position;
                subject.answers(&shapes).check();
            }
        }
    }
}

/// The last chain is handed to the single kernel, in whatever state the others leave it.
#[test]
fn a_chain_goes_on_alone_from_each_step() {
    for subject in [CBC, CCM] {
        let survivor = Shape {
            key: 0,
            len: 70,
            aad_len: 35,
        };
        for len in (0..=160).step_by(16) {
            let other = Shape {
                key: 1,
                len,
                aad_len: 0,
            };
            subject.answers(&[survivor, other]).check();
            subject.answers(&[other, survivor]).check();
        }
    }
}

/// Over 16 long chains under one key take a cache line at a time, until the shortest nearly ends.
#[test]
fn many_long_chains() {
    let shapes = Vec::from_iter((0..18).map(|i| of_length(0, 2048 + 23 * i)));
    for subject in [CBC, CCM] {
        subject.answers(&shapes).check();
    }
}

/// Long chains with a key each keep their keys in the engine's layout, while slots change hands, and
/// while one key gives way to many or many to one.
#[test]
fn long_chains_with_a_key_each() {
    let all = Vec::from_iter(backends());
    let keys: [fn(usize) -> usize; 3] = [KEY_EACH, |i| i.saturating_sub(135), |i| i.min(20)];
    for subject in [CBC, CCM] {
        for key in keys {
            let shapes = Vec::from_iter((0..150).map(|i| of_length(key(i), 180 + i * 37 % 130)));
            subject.answers(&shapes).check_counts(&[5, 16, 17, 64, 150]);
        }
        // All end at once, and those that follow have another backend or a mixture.
        let answers = subject.answers(&Vec::from_iter((0..210).map(|i| of_length(i, 192))));
        let keys = answers.keys(|key| all[key / 64 % all.len()]);
        answers.check_views(&*keys, &mut views(&mut answers.plain.clone()), "mixed");
        let keys = answers.keys(|key| all[key.saturating_sub(64) / 64 % all.len()]);
        answers.check_views(&*keys, &mut views(&mut answers.plain.clone()), "in turn");
    }
}

#[test]
fn other_nonce_and_tag_sizes() {
    macro_rules! subjects {
        (gcm: $($n:ident $t:ident),*; ccm: $($cn:ident $ct:ident),*) => {[
            $(Subject::aead::<Gcm<$n, $t>, AesGcm<sm4::Sm4, $n, $t>>(stringify!(Gcm $n $t)),)*
            $(Subject::aead::<Ccm<$cn, $ct>, ccm::Ccm<sm4::Sm4, $ct, $cn>>(stringify!(Ccm $cn $ct)),)*
        ]};
    }
    for subject in subjects!(gcm: U1 U12, U16 U13, U33 U16; ccm: U7 U4, U10 U10, U13 U16) {
        for key in [ONE_KEY, KEY_EACH] {
            let answers = subject.answers(&ragged(20, 200, key));
            answers.check_counts(&[1, 2, 20]);
            super::refusals::check_refusing(&answers, &[1, 19]);
        }
    }
}

#[test]
fn each_length_of_associated_data() {
    let lengths = (0..=66).chain([255, 256, 257, 1000]);
    let shapes = Vec::from_iter(lengths.map(|aad_len| Shape {
        key: 0,
        len: aad_len % 19,
        aad_len,
    }));
    for subject in [GCM, CCM] {
        subject.answers(&shapes).check();
    }
}

/// CCM's length prefix grows at 0xff00. The first of the two ends in a shared pass, and the second alone.
#[test]
fn associated_data_across_65280_bytes() {
    let shapes = [(0xff00, 0), (0xfeff, 40), (3, 19)];
    let shapes = shapes.map(|(aad_len, len)| Shape {
        key: 0,
        len,
        aad_len,
    });
    for subject in [GCM, CCM] {
        subject.answers(&shapes).check();
    }
    CCM.answers(&[shapes[2], shapes[0]]).check();
}

/// Keystream counters carry out of their last byte. Such messages go alone, so `counters.rs` has the
/// carry in a shared pass.
#[test]
fn messages_of_about_256_blocks() {
    let mut shapes = ragged(16, 20, ONE_KEY);
    for (shape, len) in shapes.iter_mut().zip([4064, 4080, 4096, 4097]) {
        shape.len = len;
    }
    for subject in [GCM, CCM] {
        subject.answers(&shapes).check();
    }
}

#[test]
fn buffers_beside_guard_pages() {
    let lengths = [1, 0, 15, 16, 17, 33, 127, 130, 700];
    let mut rooms = lengths.map(|_| [(); 3].map(|()| Guarded::new()));
    for subject in ALL {
        for key in [ONE_KEY, KEY_EACH] {
            let shape = |(i, &len)| Shape {
                key: key(i),
                len,
                aad_len: lengths[(i + 2) % lengths.len()],
            };
            let answers = subject.answers(&Vec::from_iter(lengths.iter().enumerate().map(shape)));
            for edge in [Edge::Start, Edge::End] {
                let packets = answers.plain.iter().zip(&mut rooms);
                let mut views = Vec::from_iter(packets.map(|(packet, [aad, data, tag])| View {
                    key: packet.key,
                    iv: &packet.iv,
                    aad: aad.holding(edge, &packet.aad),
                    data: data.holding(edge, &packet.data),
                    tag: tag.holding(edge, &packet.tag),
                }));
                for backend in backends() {
                    let keys = answers.keys(|_| backend);
                    for count in [1, 2, lengths.len()] {
                        answers.check_views(&*keys, &mut views[..count], backend);
                    }
                }
            }
        }
    }
}

fn shape() -> impl Strategy<Value = Shape> {
    let len = prop_oneof![12 => 0..70usize, 4 => 0..300usize, 1 => 0..1500usize];
    let key = prop_oneof![3 => Just(0), 1 => 0..4usize];
    (key, len, 0..50usize).prop_map(|(key, len, aad_len)| Shape { key, len, aad_len })
}

proptest! {
    #![proptest_config(fuzz::seeded(60))]

    #[test]
    fn any_list_matches_the_reference_and_the_single_calls(
        mode in 0..ALL.len(),
        shapes in prop_oneof![vec(shape(), 0..8), vec(shape(), 0..150)],
        choices in any::<[proptest::sample::Index; 4]>(),
    ) {
        let (answers, all) = (ALL[mode].answers(&shapes), Vec::from_iter(backends()));
        answers.check();
        let keys = answers.keys(|key| *choices[key].get(&all));
        let mut packets = answers.plain.clone();
        answers.check_views(&*keys, &mut views(&mut packets), "mixed backends");
        for (packet, want) in packets.iter_mut().zip(&answers.sealed) {
            prop_assert!(keys.single(true, packet.view()) && packet == want);
        }
    }
}
