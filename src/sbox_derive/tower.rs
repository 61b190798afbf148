//! Derives the `soft` backend's S-box circuit.
//!
//! The S-box is an inversion in GF(256) between two affine maps. In a field that is a quadratic
//! extension, `1/u = conj(u) / norm(u)` and the norm lies in the subfield. So the inversion goes
//! down the tower GF(256), GF(16), GF(4), where it is linear, and up again (Canright, "A Very
//! Compact S-Box for AES"). With Karatsuba's multiplication that takes 36 nonlinear gates.
//!
//! No basis is ever written down. Each signal is named by its truth table, the operands of the
//! nonlinear gates are traces of field elements, and linear algebra finds the XORs between them.

use super::{A_ROW, C, Matrix, SM4_FIELD, multiply};
use std::collections::BTreeMap;
use std::{array, cmp::Reverse, iter, ops::BitXor};

/// Picks one circuit from the family; see [`circuit`]. Any choice that splits both fields in two is
/// correct. This one has 110 gates in 24 levels. To look for a better, draw the first two exponents
/// below 255 and the others below 15, and rank what `circuit` accepts by its gate count.
const TOWER: Tower = [25, 55, 2, 7, 10, 3];
type Tower = [usize; 6];

/// Returns the source of `soft_constants.rs`, or an error if it would not compute `sbox`.
pub fn generate(sbox: &[u8; 256]) -> Result<String, String> {
    let field = Field::new();
    let (circuit, outputs) =
        circuit(&field, TOWER).ok_or("the tower's halves are not independent")?;
    let offset = field.matrix.inverse().apply(C);
    let table: [u8; 256] =
        array::from_fn(|x| (0..8).map(|i| u8::from(outputs[i].at(x)) << i).sum());
    for (x, &expected) in iter::zip(0..=255, sbox) {
        let found = table[usize::from(x ^ offset)] ^ C;
        if found != expected {
            return Err(format!(
                "the soft S-box circuit maps {x:#04x} to {found:#04x}, not {expected:#04x}"
            ));
        }
    }
    let body = circuit.format_source(&outputs);
    Ok(format!(
        "/// `S(x) = bare_sbox(x ^ INPUT_OFFSET) ^ OUTPUT_OFFSET`.
const INPUT_OFFSET: u8 = {offset:#04x};
const OUTPUT_OFFSET: u8 = {C:#04x};

#[cfg(any(target_arch = \"avr\", test))]
const BARE_SBOX: [u8; 256] = {table:?};

/// Maps an array of eight integers, where integer `i` holds bit `i` of as many bytes as it has bits.
/// In a generic function, each gate would be a call at opt-level 0.
#[cfg(not(target_arch = \"avr\"))]
macro_rules! bare_sbox {{
    ($planes:expr) => {{{{
        let x = $planes;
{body}
    }}}};
}}
"
    ))
}

/// Builds the S-box without its two constants, and returns it with its outputs.
///
/// `tower` holds exponents of generators: two that split GF(256) into halves, the third of
/// Karatsuba's points, two that split GF(16), and one that scales the inverted norm.
fn circuit(
    field: &Field,
    [a, b, point, high, low, scale]: Tower,
) -> Option<(Circuit, [Signal; 8])> {
    // Multiplying by these powers of the generator runs through GF(4), and through GF(16).
    let (gf4, gf16) = (85, 17);
    // The bits of `u^power`, where `u` is the inverter's input: `3 * starts.len()` of them.
    let operands = |degree, power, starts: &[usize]| -> Vec<Signal> {
        let factors = starts.iter().flat_map(|s| [*s, s + gf4, s + 2 * gf4]);
        factors.map(|f| field.trace(degree, f, power)).collect()
    };
    let karatsuba = |degree, power, s| operands(degree, power, &[s, s + gf16, s + point * gf16]);
    let (a, b) = (karatsuba(8, 1, a), karatsuba(8, 1, b));
    let [high, low] = [high, low].map(|half| operands(4, 17, &[half * gf16]));
    let norm = [high[0], high[1], low[0], low[1]];
    let inverse_gf4 = operands(2, 255 - 85, &[0]);
    let inverse_gf16 = karatsuba(4, 255 - 17, scale * gf16);
    let inputs: [Signal; 8] = array::from_fn(|i| Signal::new(|x| x >> i & 1 == 1));
    let outputs = array::from_fn(|i| {
        Signal::new(|x| field.matrix.apply(field.power(x, 0, 254)) >> i & 1 == 1)
    });

    let gates = Vec::new();
    let mut circuit = Circuit { inputs, gates };
    circuit.descend(&inputs, [&a, &b], &norm)?;
    circuit.descend(&norm, [&high, &low], &inverse_gf4)?;
    circuit.ascend(&inverse_gf4, [&high, &low], &inverse_gf16)?;
    circuit.ascend(&inverse_gf16, [&a, &b], &outputs)?;
    Some((circuit, outputs))
}

/// SM4's GF(256), as the powers of a generator.
struct Field {
    powers: Vec<u8>,
    /// The matrix on each side of the inverter.
    matrix: Matrix,
    /// For each S-box input, the logarithm of the inverter's input, unless that is zero.
    logs: [Option<usize>; 256],
}

impl Field {
    fn new() -> Self {
        // The field's polynomial is primitive, so 2 generates it.
        let powers = iter::successors(Some(1), |&p| Some(multiply(p, 2, SM4_FIELD)));
        let powers: Vec<u8> = powers.take(255).collect();
        let matrix = Matrix::circulant(A_ROW);
        let logs = array::from_fn(|x| {
            let u = matrix.apply(x as u8);
            powers.iter().position(|&p| p == u)
        });
        Self {
            powers,
            matrix,
            logs,
        }
    }

    /// `2^factor * u^power` at the S-box input `x`.
    fn power(&self, x: usize, factor: usize, power: usize) -> u8 {
        self.logs[x].map_or(0, |log| self.powers[(factor + log * power) % 255])
    }

    /// The trace of that value, which must lie in GF(2^degree). Every linear bit is such a trace.
    fn trace(&self, degree: usize, factor: usize, power: usize) -> Signal {
        Signal::new(|x| {
            let conjugates = (0..degree).map(|i| self.power(x, factor << i, power << i));
            conjugates.fold(0, u8::bitxor) == 1
        })
    }
}

/// One bit's value at each of the 256 inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Signal([u128; 2]);

impl Signal {
    const ZERO: Self = Self([0; 2]);

    fn new(bit: impl Fn(usize) -> bool) -> Self {
        Self([0, 128].map(|start| (0..128).map(|i| u128::from(bit(start + i)) << i).sum()))
    }

    fn at(self, x: usize) -> bool {
        self.0[x / 128] >> (x % 128) & 1 == 1
    }

    fn apply(self, gate: Gate, other: Self) -> Self {
        Self([0, 1].map(|i| match gate {
            Gate::Xor => self.0[i] ^ other.0[i],
            Gate::And => self.0[i] & other.0[i],
            Gate::Or => self.0[i] | other.0[i],
        }))
    }
}

/// Each has the value of its Rust operator.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Gate {
    Xor = b'^',
    And = b'&',
    Or = b'|',
}

/// Straight-line code, evaluated on every input as it is written.
struct Circuit {
    inputs: [Signal; 8],
    /// The result, the operator and the operands of each gate, in order.
    gates: Vec<(Signal, Gate, [Signal; 2])>,
}

impl Circuit {
    fn gate(&mut self, a: Signal, gate: Gate, b: Signal) -> Signal {
        let result = a.apply(gate, b);
        let is_known = self.inputs.contains(&result) || self.gates.iter().any(|g| g.0 == result);
        if result != Signal::ZERO && !is_known {
            self.gates.push((result, gate, [a, b]));
        }
        result
    }

    /// Returns Rust statements that end in the array of `outputs`. A result that is used once gets no
    /// variable, since a debug build stores every variable to the stack.
    fn format_source(&self, outputs: &[Signal; 8]) -> String {
        let names = (0..8).map(|i| format!("x[{i}]"));
        let mut expressions: BTreeMap<Signal, String> = iter::zip(self.inputs, names).collect();
        let mut source = String::new();
        for (index, &(result, gate, [a, b])) in self.gates.iter().enumerate() {
            let operator = char::from(gate as u8);
            let value = format!("{} {operator} {}", expressions[&a], expressions[&b]);
            let uses = self.gates.iter().flat_map(|g| &g.2);
            if uses.filter(|&&operand| operand == result).count() == 1 && !outputs.contains(&result)
            {
                expressions.insert(result, format!("({value})"));
            } else {
                source += &format!("        let t{index} = {value};\n");
                expressions.insert(result, format!("t{index}"));
            }
        }
        let outputs = outputs.map(|bit| expressions[&bit].as_str()).join(", ");
        format!("{source}        [{outputs}]")
    }

    /// Computes bits of a norm: the product of an element's halves, plus a linear part.
    fn descend(
        &mut self,
        element: &[Signal],
        [a, b]: [&[Signal]; 2],
        norm: &[Signal],
    ) -> Option<()> {
        // `a | b` is `a & b` plus linear terms, so some mix of the two leaves the least to add.
        let gate = |ors: usize, i: usize| [Gate::And, Gate::Or][ors >> i & 1];
        let ands = iter::zip(a, b).map(|(a, b)| a.apply(Gate::And, *b));
        let basis: Vec<Signal> = ands.chain(element.iter().copied()).collect();
        let sums = iter::zip(a, b).map(|(a, b)| a.apply(Gate::Xor, *b));
        let sums = coordinates(element, &sums.collect::<Vec<_>>())?;
        let terms = coordinates(&basis, norm)?;
        let linear_parts = |ors: usize| -> Vec<usize> {
            let part = |t: &usize| select(&sums, t & ors).fold(t >> a.len(), usize::bitxor);
            terms.iter().map(part).filter(|&part| part != 0).collect()
        };
        let ors = (0..1 << a.len()).min_by_key(|&ors| {
            let parts = linear_parts(ors);
            parts.len() + parts.iter().filter(|part| !sums.contains(part)).count()
        })?;
        let sum = |part| select(element, part).fold(Signal::ZERO, |a, b| a.apply(Gate::Xor, b));
        let mut terms: Vec<Signal> = linear_parts(ors).into_iter().map(sum).collect();
        self.linear(element, &[a, b, &terms].concat())?;
        terms.extend((0..a.len()).map(|i| self.gate(a[i], gate(ors, i), b[i])));
        self.linear(&terms, norm)
    }

    /// Computes bits of an element's inverse: both halves times the inverse of its norm.
    fn ascend(
        &mut self,
        scale: &[Signal],
        halves: [&[Signal]; 2],
        inverse: &[Signal],
    ) -> Option<()> {
        let pairs = (0..scale.len()).flat_map(|i| halves.map(|half| (scale[i], half[i])));
        let products: Vec<Signal> = pairs.map(|(a, b)| self.gate(a, Gate::And, b)).collect();
        self.linear(&products, inverse)
    }

    /// Computes `targets` from `inputs` with few XORs.
    fn linear(&mut self, inputs: &[Signal], targets: &[Signal]) -> Option<()> {
        let rows = coordinates(inputs, targets)?;
        // The search is exponential in the number of inputs. If there are fewer targets, it solves
        // the transposed matrix instead, and that program is run backwards.
        let width = inputs.len().min(targets.len());
        let mut values = vec![Signal::ZERO; 1 << width];
        if inputs.len() <= targets.len() {
            (0..width).for_each(|i| values[1 << i] = inputs[i]);
            for (a, b) in xor_program(width, &rows) {
                values[a ^ b] = self.gate(values[a], Gate::Xor, values[b]);
            }
        } else {
            let column = |i| (0..width).map(|row| (rows[row] >> i & 1) << row).sum();
            let columns: Vec<usize> = (0..inputs.len()).map(column).collect();
            for (&column, &input) in iter::zip(&columns, inputs).filter(|(c, _)| **c != 0) {
                values[column] = self.gate(values[column], Gate::Xor, input);
            }
            for (a, b) in xor_program(width, &columns).into_iter().rev() {
                values[a] = self.gate(values[a], Gate::Xor, values[a ^ b]);
                values[b] = self.gate(values[b], Gate::Xor, values[a ^ b]);
            }
        }
        Some(())
    }
}

/// The items whose bit is set in `mask`.
fn select<T: Copy>(items: &[T], mask: usize) -> impl Iterator<Item = T> {
    (0..items.len())
        .filter(move |i| mask >> i & 1 == 1)
        .map(|i| items[i])
}

/// For each target, a mask of the members of `basis` that sum to it. This is Gaussian elimination.
fn coordinates(basis: &[Signal], targets: &[Signal]) -> Option<Vec<usize>> {
    let reduce = |pivots: &[(Signal, usize)], start: (Signal, usize)| {
        pivots
            .iter()
            .fold(start, |(rest, mask), &(pivot, pivot_mask)| {
                (rest, mask).min((rest.apply(Gate::Xor, pivot), mask ^ pivot_mask))
            })
    };
    let mut pivots = Vec::new();
    for (i, &signal) in basis.iter().enumerate() {
        pivots.push(reduce(&pivots, (signal, 1 << i)));
    }
    let reduced = targets.iter().map(|&target| reduce(&pivots, (target, 0)));
    reduced
        .map(|(rest, mask)| (rest == Signal::ZERO).then_some(mask))
        .collect()
}

/// Pairs to XOR, in order, that make every target from the unit vectors. The heuristic is Boyar and
/// Peralta's, from "A New Combinational Logic Minimization Technique with Applications to Cryptology".
fn xor_program(width: usize, targets: &[usize]) -> Vec<(usize, usize)> {
    let mut known: Vec<usize> = (0..width).map(|i| 1 << i).collect();
    // How many known vectors it takes to sum to each vector.
    let mut distance: Vec<u32> = (0..1usize << width).map(usize::count_ones).collect();
    let mut program = Vec::new();
    while targets.iter().any(|&t| distance[t] > 1) {
        let with = |new: usize, v: usize| distance[v].min(distance[v ^ new] + 1);
        // Early pairs come first, which keeps the circuit shallow.
        let pairs = (0..known.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let pairs = pairs.map(|(i, j)| (known[i], known[j]));
        let pairs: Vec<_> = pairs.filter(|(a, b)| distance[a ^ b] == 2).collect();
        let ready = pairs.iter().find(|(a, b)| targets.contains(&(a ^ b)));
        let closest = || {
            pairs.iter().min_by_key(|(a, b)| {
                let distances = targets.iter().map(|&t| with(a ^ b, t));
                let squares = distances.clone().map(|d| d * d);
                (distances.sum::<u32>(), Reverse(squares.sum::<u32>()))
            })
        };
        let &(a, b) = ready.or_else(closest).expect("a target is still unknown");
        distance = (0..1 << width).map(|v| with(a ^ b, v)).collect();
        known.push(a ^ b);
        program.push((a, b));
    }
    program
}
