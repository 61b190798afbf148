//! A bad tag spoils only its own message, and a bad length fails the whole call.

use sm4_simd::batch::{self, AeadMessage, BatchAead, BatchError};
use sm4_simd::cipher::consts::{U12, U13, U16};
use sm4_simd::{Ccm, Sm4, Sm4Ccm, Sm4Gcm};

use super::{Answers, CCM, GCM, Subject, ragged, views};
use crate::common::{Block, backends};
use crate::{assert_same, first_backend, keyed};

/// Alters the messages at `forged`, which is in rising order, and opens the list.
#[track_caller]
pub(super) fn check_refusing(answers: &Answers, forged: &[usize]) {
    let mut received = answers.sealed.clone();
    for (turn, &index) in forged.iter().enumerate() {
        let packet = &mut received[index];
        let parts = [
            &mut packet.tag,
            &mut packet.data,
            &mut packet.aad,
            &mut packet.iv,
        ];
        let mut ends = parts
            .into_iter()
            .skip(turn % 4)
            .filter_map(|part| part.last_mut());
        *ends.next().unwrap() ^= 1 << (index % 8);
    }
    for backend in backends() {
        let (keys, mut packets) = (answers.keys(|_| backend), received.clone());
        let (result, verdicts) = keys.batch(false, &mut views(&mut packets));
        let context = (answers.subject.name, backend, forged);
        assert_eq!(
            result,
            Err(BatchError::BadTag { index: forged[0] }),
            "{context:?}"
        );
        for (i, packet) in packets.iter().enumerate() {
            let mut alone = received[i].clone();
            let is_genuine = !forged.contains(&i);
            assert_eq!(
                [verdicts[i], keys.single(false, alone.view())],
                [is_genuine; 2],
                "{i} {context:?}"
            );
            let expected = if is_genuine {
                &answers.plain[i]
            } else {
                &received[i]
            };
            assert_same(&packet.data, &expected.data, (i, context));
            assert_same(&alone.data, &expected.data, (i, context));
            assert_eq!(packet.tag, received[i].tag, "{i} {context:?}");
        }
    }
}

#[test]
fn a_bad_tag_spoils_only_its_own_message() {
    for subject in [GCM, CCM] {
        check_refusing(&subject.answers(&ragged(1, 100, |_| 0)), &[0]);
        for keys in [1, 3] {
            let mut shapes = ragged(6, 100, |i| i % keys);
            (shapes[1].len, shapes[4].len) = (0, 1700);
            let few = subject.answers(&shapes);
            (0..6).for_each(|index| check_refusing(&few, &[index]));
            check_refusing(&few, &[0, 1, 2, 3, 4, 5]);
            let many = subject.answers(&ragged(140, 40, |i| i % keys));
            check_refusing(&many, &[5, 6, 7, 8, 64, 127, 128, 139]);
        }
    }
}

#[test]
fn is_authentic_tells_of_the_last_call_only() {
    fn check<A: BatchAead<NonceSize = U12, TagSize = U16> + From<Sm4>>() {
        for (backend, count) in backends().flat_map(|backend| [(backend, 1), (backend, 3)]) {
            let (key, mut packets) = (A::from(keyed(backend)), [([7; 20], Block::default()); 3]);
            let mut list =
                Vec::from_iter(packets.iter_mut().zip(0..count).map(|((data, tag), i)| {
                    AeadMessage::new(&key, &[i; 12].into(), b"", data, tag)
                }));
            let all_are =
                |list: &[AeadMessage<A>], verdict| list.iter().all(|m| m.is_authentic() == verdict);
            assert!(all_are(&list, false));
            for _ in 0..2 {
                batch::seal(&mut list).unwrap();
                assert!(all_are(&list, false), "{backend:?}");
                batch::open(&mut list).unwrap();
                assert!(all_are(&list, true), "{backend:?}");
            }
            // The tags are not those of the plaintexts.
            assert_eq!(batch::open(&mut list), Err(BatchError::BadTag { index: 0 }));
            assert!(all_are(&list, false), "{backend:?}");
        }
    }
    check::<Sm4Gcm>();
    check::<Sm4Ccm>();
}

/// Puts `too_long` at each place in a list of genuine messages.
fn check_too_long(subject: Subject, too_long: &mut [u8]) {
    let answers = subject.answers(&ragged(4, 100, |i| i % 2));
    for backend in backends() {
        let keys = answers.keys(|_| backend);
        for (count, index) in [(1, 0), (4, 0), (4, 2), (4, 3)] {
            for (encrypt, before) in [(true, &answers.plain), (false, &answers.sealed)] {
                let mut packets = before.clone();
                let mut list = views(&mut packets[..count]);
                list[index].data = too_long;
                let want = (Err(BatchError::TooLong { index }), vec![false; count]);
                assert_eq!(keys.batch(encrypt, &mut list), want, "{backend:?}");
                assert!(packets == *before, "{backend:?} wrote to a message");
            }
        }
    }
}

#[test]
fn a_message_too_long_fails_the_call_before_any_write() {
    let subject = Subject::aead::<Ccm<U13>, ccm::Ccm<sm4::Sm4, U16, U13>>("CCM");
    let mut data = vec![1; 1 << 16];
    check_too_long(subject, &mut data);
    assert!(data == [1; 1 << 16]);

    let mut shapes = ragged(3, 20, |_| 0);
    shapes[1].len = (1 << 16) - 1;
    subject.answers(&shapes).check();
}

/// The message is in inaccessible memory, so touching it ends the process.
#[cfg(all(unix, target_pointer_width = "64"))]
#[test]
fn a_huge_message_fails_the_call_before_any_write() {
    let data = crate::guarded::inaccessible((1 << 36) - 31);
    check_too_long(GCM, data);
    check_too_long(CCM, &mut data[..1 << 24]);
}

#[test]
fn a_call_that_fails_on_length_names_the_first_and_forgets_earlier_verdicts() {
    for backend in backends() {
        let (key, nonce) = (Ccm::<U13>::from(keyed(backend)), &[0; 13].into());
        let mut packets = [5, 1 << 16, 1 << 16].map(|len| (vec![0; len], Block::default()));
        let mut list =
            (packets.each_mut()).map(|(data, tag)| AeadMessage::new(&key, nonce, b"", data, tag));
        batch::seal(&mut list[..1]).unwrap();
        batch::open(&mut list[..1]).unwrap();
        assert!(list[0].is_authentic());
        assert_eq!(
            batch::open(&mut list),
            Err(BatchError::TooLong { index: 1 })
        );
        assert!(!list[0].is_authentic());
    }
}

#[test]
fn each_error_has_its_own_message_with_the_index() {
    let index = 417;
    let errors: [&dyn std::error::Error; 4] = [
        &BatchError::TooLong { index },
        &BatchError::CannotPad { index },
        &BatchError::BadTag { index },
        &BatchError::BadPadding { index },
    ];
    let messages = std::collections::BTreeSet::from(errors.map(|error| error.to_string()));
    assert_eq!(
        messages.iter().filter(|text| text.contains("417")).count(),
        4
    );
}

#[test]
fn a_sealed_message_opens_but_cannot_be_sealed() {
    let (gcm, nonce) = (Sm4Gcm::from(keyed(first_backend())), [1; 12].into());
    let (mut first, mut second, mut tag) = (*b"first", *b"second", Block::default());
    batch::seal(&mut [AeadMessage::new(&gcm, &nonce, b"", &mut second, &mut tag)]).unwrap();

    let mut blank = Block::default();
    let mut list = [
        AeadMessage::new(&gcm, &nonce, b"", &mut first, &mut blank),
        AeadMessage::sealed(&gcm, &nonce, b"", &mut second, &tag),
    ];
    assert_eq!(
        batch::seal(&mut list),
        Err(BatchError::ReadOnlyTag { index: 1 })
    );
    assert_eq!(batch::open(&mut list), Err(BatchError::BadTag { index: 0 }));
    let results = list
        .each_ref()
        .map(|message| (message.is_authentic(), message.buffer()));
    assert_eq!(results, [(false, &b"first"[..]), (true, b"second")]);
}
