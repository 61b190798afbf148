//! The engine for instructions that do four rounds of one block in each lane.

use super::counter::Window;
use super::{CK, Directed, Direction, Engine, FK, Feed, Memo, RoundKeys};
use crate::block::Block;
use crate::cpu::{Features, Guard, Token};
use crate::vector::{Group, Lanes, Simd, as_blocks, as_blocks_mut, bytes, four};
use cipher::InOut;
use core::hint::black_box;

/// The instructions take words as numbers, and blocks hold them big-endian.
const SWAP_BYTES: [u8; 16] = bytes!(i => i ^ 3);
const REVERSE_WORDS: [u8; 16] = bytes!(i => i ^ 12);
/// Both at once, which ends the cipher.
const REVERSE: [u8; 16] = bytes!(i => 15 - i);
const FEW_REGISTERS: bool = cfg!(target_feature = "sse2");

/// The round instruction at one vector width.
pub(crate) trait FourRounds<S: Simd>: Features {
    fn four_rounds(token: Token<Self>, state: S::Vector, keys: S::Vector) -> S::Vector;
}

/// A backend that has such instructions.
pub(crate) trait NativeSet: FourRounds<Self::Wide> + FourRounds<Self::Narrow> {
    type Wide: Simd;
    /// One lane.
    type Narrow: Simd;

    /// The next four round keys, from the last four and four words of CK.
    fn four_keys(token: Token<Self>, keys: Single<Self>, ck: Single<Self>) -> Single<Self>;
}

type Single<N> = <<N as NativeSet>::Narrow as Lanes>::Vector;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Native<N>(Token<N>);

/// Puts four round keys in the order of use.
#[inline(always)]
fn in_order<S: Simd>(simd: S, direction: Direction, keys: S::Vector) -> S::Vector {
    let orders = const { &[bytes!(i => i), REVERSE_WORDS] };
    simd.look_up(keys, simd.splat(&orders[direction as usize]))
}

/// The keys for rounds `4 * quad` to `4 * quad + 3`.
#[inline(always)]
fn quad(keys: &RoundKeys, direction: Direction, quad: usize) -> &Block {
    &as_blocks(&keys.words)[direction.index::<8>(quad)]
}

/// All the round keys, in every lane.
#[inline(always)]
fn load_keys<S: Simd>(simd: S, Directed { keys, direction }: Directed) -> [Group<S>; 2] {
    [
        four!(q => in_order(simd, direction, simd.splat(&quad(keys, direction, q).0))),
        four!(q => in_order(simd, direction, simd.splat(&quad(keys, direction, 4 + q).0))),
    ]
}

/// The inputs of one pass, a group at a time, with their words as numbers.
struct Inputs<S: Simd> {
    simd: S,
    /// For counters, a `Window`'s `before` and `after`, and each lane's `sum` in all of its bytes.
    window: Option<[S::Vector; 3]>,
}

impl<S: Simd> Inputs<S> {
    #[inline(always)]
    fn begin(simd: S, feed: &mut impl Feed, at: usize, count: usize) -> Self {
        feed.begin_pass(simd, at, count);
        let mut window = None;
        if let Some(counter) = feed.counter() {
            let Window { low, before, after } = Window::new(counter.plus(at as u128));
            window = Some([
                simd.permute(simd.splat(&before.0), &SWAP_BYTES),
                simd.permute(simd.splat(&after.0), &SWAP_BYTES),
                simd.add_bytes(
                    simd.splat(&[low; 16]),
                    simd.load_table(&bytes!(i => i / 16)),
                ),
            ]);
        }
        Self { simd, window }
    }

    /// The next group, which `feed` has at block `at`.
    #[inline(always)]
    fn next(&mut self, feed: &mut impl Feed, at: usize) -> Group<S> {
        let simd = self.simd;
        let Some([before, after, sum]) = &mut self.window else {
            let blocks = feed.read(simd, at);
            return four!(i => simd.permute(blocks[i], &SWAP_BYTES));
        };
        let last_byte = simd.splat(&bytes!(i => (i ^ 3) / 15 * 0xff));
        // On Arm, LLVM would mask a single byte in two instructions.
        let last_byte = if cfg!(target_arch = "aarch64") {
            simd.pin(last_byte)
        } else {
            last_byte
        };
        four!(_i => {
            let counters = simd.xor(simd.select(*sum, *before, *after), simd.and(*sum, last_byte));
            *sum = simd.add_bytes(*sum, simd.splat(&[S::BLOCKS as u8; 16]));
            counters
        })
    }
}

impl<N: NativeSet> Native<N> {
    /// Blocks in a group.
    const GROUP: usize = 4 * N::Wide::BLOCKS;

    /// All the rounds on `COUNT` vectors side by side.
    #[inline(always)]
    fn rounds<S: Simd, const COUNT: usize>(
        self,
        keys: &[Group<S>; 2],
        state: &mut [S::Vector; COUNT],
    ) where
        N: FourRounds<S>,
    {
        for half in keys {
            four!(q => for v in &mut *state {
                *v = <N as FourRounds<S>>::four_rounds(self.0, *v, half[q]);
            });
        }
    }

    /// From inputs whose words are numbers, to blocks.
    #[inline(always)]
    fn crypt<S: Simd, const COUNT: usize>(
        self,
        keys: &[Group<S>; 2],
        state: &mut [S::Vector; COUNT],
    ) where
        N: FourRounds<S>,
    {
        let simd = S::new(self.0);
        self.rounds::<S, COUNT>(keys, state);
        // Where it sees the order, LLVM takes two Arm instructions for it.
        let reverse = simd.splat(&REVERSE);
        let reverse = if FEW_REGISTERS {
            reverse
        } else {
            simd.pin(reverse)
        };
        for v in state {
            // Pinned, or LLVM puts off one group's rounds until the other group is written.
            *v = simd.look_up(simd.pin(*v), reverse);
        }
    }

    /// Eight vectors hide the instruction's latency on every core.
    #[inline(always)]
    fn two_groups(
        self,
        keys: &[Group<N::Wide>; 2],
        inputs: &mut Inputs<N::Wide>,
        whole: &mut impl Feed,
        at: usize,
    ) {
        let ([a, b, c, d], [e, f, g, h]) =
            (inputs.next(whole, at), inputs.next(whole, at + Self::GROUP));
        let mut eight = [a, b, c, d, e, f, g, h];
        // To keep the keys in x86's 16 registers too, LLVM would run the vectors one by one.
        let keys = if FEW_REGISTERS { black_box(keys) } else { keys };
        self.crypt::<N::Wide, 8>(keys, &mut eight);
        whole.write(self.wide(), at, four!(i => eight[i]));
        whole.write(self.wide(), at + Self::GROUP, four!(i => eight[4 + i]));
    }
}

impl<N: NativeSet> Engine for Native<N> {
    type Features = N;
    type Narrow = N::Narrow;
    type Wide = N::Wide;
    /// The last output, with its words as numbers.
    type Chain = Single<N>;
    const PASS: usize = Window::LEN;
    const QUICK: usize = Self::GROUP;

    #[inline(always)]
    fn new(token: Token<N>) -> Self {
        Self(token)
    }

    #[inline(always)]
    fn token(self) -> Token<N> {
        self.0
    }

    #[inline(always)]
    fn narrow(self) -> N::Narrow {
        Simd::new(self.0)
    }

    #[inline(always)]
    fn wide(self) -> N::Wide {
        Simd::new(self.0)
    }

    #[inline(always)]
    fn expand_key(self, _: &Guard, key: &Block) -> RoundKeys {
        let (simd, mut keys) = (self.narrow(), RoundKeys::EMPTY);
        let key = simd.xor(simd.splat(&key.0), simd.splat(&FK));
        let mut recent = simd.permute(key, &SWAP_BYTES);
        for (q, ck) in CK.as_chunks().0.iter().enumerate() {
            let ck = simd.permute(simd.splat(ck), &SWAP_BYTES);
            recent = N::four_keys(self.0, recent, ck);
            simd.store(&mut as_blocks_mut(&mut keys.words)[q..], recent);
        }
        keys
    }

    #[inline(always)]
    fn run(self, guard: &Guard, key: Directed, feed: &mut impl Feed, blocks: usize) {
        self.0.enter(
            guard,
            #[inline(always)]
            move || {
                let keys = load_keys(self.wide(), key);
                for mut at in (0..blocks).step_by(Self::PASS) {
                    let end = blocks.min(at + Self::PASS);
                    let inputs = &mut Inputs::begin(self.wide(), feed, at, end - at);
                    if end - at == Self::PASS
                        && let Some(mut whole) = feed.lend(at, Self::PASS)
                    {
                        for pair in 0..Self::PASS / (2 * Self::GROUP) {
                            self.two_groups(&keys, inputs, &mut whole, pair * 2 * Self::GROUP);
                        }
                        continue;
                    }
                    while at < end {
                        if end - at >= 2 * Self::GROUP
                            && let Some(mut whole) = feed.lend(at, 2 * Self::GROUP)
                        {
                            self.two_groups(&keys, inputs, &mut whole, 0);
                            at += 2 * Self::GROUP;
                            continue;
                        }
                        let mut group = inputs.next(feed, at);
                        self.crypt::<N::Wide, 4>(&keys, &mut group);
                        feed.write(self.wide(), at, group);
                        at += Self::GROUP;
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn each_keyed(
        self,
        guard: &Guard,
        keys: &[&impl AsRef<RoundKeys>],
        direction: Direction,
        blocks: &mut [Block],
        _: Option<&mut Memo>,
    ) {
        self.0.enter(
            guard,
            #[inline(always)]
            move || {
                let (simd, lanes) = (self.wide(), N::Wide::BLOCKS);
                for (keys, blocks) in keys.chunks(4 * lanes).zip(blocks.chunks_mut(4 * lanes)) {
                    let mut state = simd.load_group(blocks, 0);
                    state = four!(i => simd.permute(state[i], &SWAP_BYTES));
                    for q in 0..8 {
                        state = four!(i => {
                            // Empty lanes borrow the last key.
                            let owner = |lane: usize| keys[(i * lanes + lane).min(keys.len() - 1)].as_ref();
                            let keys = simd.gather(four!(lane => quad(owner(lane), direction, q)));
                            let keys = in_order(simd, direction, keys);
                            <N as FourRounds<N::Wide>>::four_rounds(self.0, state[i], keys)
                        });
                    }
                    simd.store_group(blocks, 0, four!(i => simd.permute(state[i], &REVERSE)));
                }
            },
        );
    }

    #[inline(always)]
    fn one_block(self, guard: &Guard, key: Directed, mut block: InOut<'_, '_, Block>) {
        self.0.enter(
            guard,
            #[inline(always)]
            move || {
                let simd = self.narrow();
                let mut state = [simd.permute(simd.splat(&block.get_in().0), &SWAP_BYTES)];
                self.crypt::<N::Narrow, 1>(&load_keys(simd, key), &mut state);
                *block.get_out() = simd.first_block(state[0]);
            },
        );
    }

    #[inline(always)]
    fn start_chain(self, _: &RoundKeys) -> Single<N> {
        self.narrow().zero()
    }

    #[inline(always)]
    fn link(
        self,
        _: &Guard,
        keys: &RoundKeys,
        chain: &mut Single<N>,
        input: Single<N>,
        rider: Option<Single<N>>,
    ) -> [Single<N>; 2] {
        let (simd, direction) = (self.narrow(), Direction::Encrypt);
        // Without a rider the second block is never used, and so never computed.
        let mut state = [
            simd.xor(*chain, simd.permute(input, &SWAP_BYTES)),
            simd.permute(rider.unwrap_or(input), &SWAP_BYTES),
        ];
        self.rounds::<N::Narrow, 2>(&load_keys(simd, Directed { keys, direction }), &mut state);
        *chain = simd.permute(state[0], &REVERSE_WORDS);
        [
            simd.permute(state[0], &REVERSE),
            simd.permute(state[1], &REVERSE),
        ]
    }
}
