// wasm.js [--trace] SUBJECT: runs a wasm build of the subject, and traces it as the plugins do the others.
//
// It rewrites the module to report every operand that picks a path or an address. That includes the
// condition of a `select`, which an engine may compile to a branch, and the operands of a division.
// The machine code that an engine makes of the module is not seen.
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");

const markers = fs.readFileSync(`${__dirname}/marker.rs`, "utf8");
const [BEGIN, END, REPORT] = ["BEGIN", "END", "REPORT"].map((name) => Number(markers.match(`${name}: i32 = (.*);`)[1]));
// The numbers of Linux's system calls.
const [READ, WRITE, EXIT] = [63, 64, 93];
const [isTraced, path] = [process.argv[2] === "--trace", process.argv.at(-1)];

const runTool = (tool, args, input) => execFileSync(tool, args, { input, maxBuffer: Infinity });
const getMnemonic = (line) => line.match(/[^\s)]+/)?.[0] ?? "";

// The types of an instruction's operands, from the deepest one that it reveals. `-` marks the hidden.
function getOperandTypes(name) {
  const [type, operation = ""] = name.split(".");
  if (/^(if|br_if|br_table|select|(return_)?call_indirect|memory\.grow)$/.test(name)) return ["i32"];
  if (/^(store|load\d+_lane)/.test(operation)) return ["i32", `-${type}`];
  if (/^load/.test(operation)) return ["i32"];
  if (/^(div|rem)_/.test(operation)) return [type, type];
  if (name === "memory.copy") return ["i32", "i32", "i32"];
  if (name === "memory.fill") return ["i32", "-i32", "i32"];
  assert(!/^(memory\.(?!size)|table\.|br_on|.*atomic)/.test(name), `${name} is not traced`);
  return [];
}

// Saves the operands in globals, reports them, and puts them back. The first instruction of a basic
// block also reports its `offset` in the file.
function instrumentLine(line, index, offset) {
  const types = getOperandTypes(getMnemonic(line));
  const slots = types.map((type, i) => `$${type.replace("-", "")}_${i}`);
  const restore = (type, i) => {
    const get = `global.get ${slots[i]}`;
    return type[0] === "-" ? get : `i32.const ${index} ${get} call $on_${type} ${get}`;
  };
  const blockReport = offset ? [`i32.const ${offset} call $on_block`] : [];
  return [...blockReport, ...slots.map((slot) => `global.set ${slot}`).reverse(), ...types.map(restore), line].join(" ");
}

// For each line that starts a basic block, the offset that llvm-objdump gives that instruction.
function findBlockOffsets(lines) {
  const listing = runTool("llvm-objdump-22", ["--disassemble", "--no-show-raw-insn", path]).toString();
  // The text format leaves out the `end` of each function.
  const functions = listing.split(/^\w+ <.*>:$/m).map((body) => [...body.matchAll(/^ *(\w+): *\t/gm)].slice(0, -1));
  const offsets = functions.flat().map((match) => parseInt(match[1], 16));
  let [instructionCount, startsBlock] = [0, false];
  const blockOffsets = lines.map((line) => {
    if (line.startsWith("  (func")) startsBlock = true;
    if (!/^ {4,}[a-z]/.test(line)) return undefined;
    const offset = startsBlock ? offsets[instructionCount] : undefined;
    [instructionCount, startsBlock] = [instructionCount + 1, /^(loop|end|br_if)$/.test(getMnemonic(line))];
    return offset;
  });
  assert.equal(instructionCount, offsets.length, "the two disassemblies differ");
  return blockOffsets;
}

function instrumentModule(lines) {
  const imports = [
    ...["i32", "i64"].map((type) => `(import "host" "on_${type}" (func $on_${type} (param i32 ${type})))`),
    '(import "host" "on_block" (func $on_block (param i32)))',
  ];
  const zeros = { i32: "0", i64: "0", f32: "0", f64: "0", v128: "i64x2 0 0" };
  const globals = Object.entries(zeros).flatMap(([type, zero]) =>
    [0, 1, 2].map((i) => `(global $${type}_${i} (mut ${type}) (${type}.const ${zero}))`),
  );
  const offsets = findBlockOffsets(lines);
  const body = lines.map((line, index) => instrumentLine(line, index, offsets[index]));
  const text = [body[0], ...imports, ...body.slice(1), ...globals, ")"].join("\n");
  return runTool("wat2wasm", ["--enable-relaxed-simd", "-", "--output=-"], text);
}

// With names for everything, new imports renumber nothing.
const disassemble = () => runTool("wasm2wat", ["--enable-relaxed-simd", "--generate-names", path]).toString();
const lines = isTraced ? disassemble().trimEnd().slice(0, -1).split("\n") : [];
const results = isTraced && fs.openSync(process.env.SM4_TRACE_RESULTS, "w");

// An event is a line's index and a value. Later traces are compared with the first as they go.
let [firstTrace, position, traceCount, isTracing, leak] = [[], 0, 0, false, undefined];
// The blocks that this case executes, and for each block the number of cases that have.
const [blocks, caseCounts] = [new Set(), new Map()];

function recordOperand(line, value) {
  if (!isTracing) return;
  if (traceCount === 0) firstTrace.push(line, value);
  else if (firstTrace[position] !== line || firstTrace[position + 1] !== value) leak ??= line;
  position += 2;
}

function recordBlock(offset) {
  if (isTracing && traceCount === 0) blocks.add(offset);
}

// Writes a line in the format of `tracers/src/lib.rs`.
function reportCase() {
  assert(traceCount > 1 && firstTrace.length, "nothing was compared");
  const owner = leak && lines.findLast((line, i) => i < leak && line.startsWith("  (func")).split(" ")[3];
  const result = leak ? `LEAK at ${lines[leak].trim()} in ${owner}` : `ok ${firstTrace.length / 2} events`;
  for (const offset of blocks) caseCounts.set(offset, (caseCounts.get(offset) ?? 0) + 1);
  const listed = [...blocks].filter((offset) => caseCounts.get(offset) <= 2);
  fs.writeSync(results, `${result}\t${listed.map((offset) => offset.toString(16)).join(" ")}\n`);
  [firstTrace, traceCount, leak] = [[], 0, undefined];
  blocks.clear();
}

function callHost(number, first, address, len) {
  if (number === EXIT) process.exit(first);
  if (first >= 0) {
    const transfer = { [READ]: fs.readSync, [WRITE]: fs.writeSync }[number];
    return transfer(first, Buffer.from(subject.memory.buffer, address, len));
  }
  if (first === BEGIN) {
    [isTracing, position] = [true, 0];
  } else if (first === END) {
    if (position !== firstTrace.length) leak ??= firstTrace.at(-2);
    [isTracing, traceCount] = [false, traceCount + 1];
  } else {
    assert.equal(first, REPORT);
    reportCase();
  }
  return 0;
}

const host = { call_host: callHost, on_i32: recordOperand, on_i64: recordOperand, on_block: recordBlock };
const compiled = new WebAssembly.Module(isTraced ? instrumentModule(lines) : fs.readFileSync(path));
const subject = new WebAssembly.Instance(compiled, { host }).exports;
subject._start();
