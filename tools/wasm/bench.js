// bench.js DIRECTORY: compares the outputs of the modules that `run` wrote there, and then times them in turns.
const assert = require("node:assert");
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const { sm4 } = require("sm-crypto");

const TARGETS = { 64: { cbc: 0.9, ctr: 1.4, gcm: 1.3 }, 8192: { cbc: 1.0, ctr: 5, gcm: 3.5 } };
// For the modules built at opt-level z.
const SIZE_PROFILE_TARGETS = {
  "z-plain": { 64: { cbc: 0.4, ctr: 0.7, gcm: 0.7 }, 8192: { cbc: 0.4, ctr: 3, gcm: 2.5 } },
  "z-simd": { 64: { cbc: 0.9, ctr: 1.4, gcm: 1.3 }, 8192: { cbc: 0.9, ctr: 5, gcm: 3.5 } },
};
const TURNS = 200;
const TURN_NS = 3e5;
const [key, iv, plain] = [16, 16, 8192].map((len) => randomBytes(len));
const NO_TAG = Buffer.alloc(16);

function loadModule(name) {
  const bytes = fs.readFileSync(`${process.argv[2]}/${name}.wasm`);
  return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
}

// A contender has its tag and ciphertext, and a function that repeats the work.
function inWasm(exports, name, len) {
  const message = exports.new_message();
  const bytes = Buffer.from(exports.memory.buffer, message);
  Buffer.concat([key, iv, NO_TAG, plain]).copy(bytes);
  const run = (times) => exports[name](message, len, times);
  run(1);
  return { output: Buffer.from(bytes.subarray(32, 48 + len)), run };
}

// Of the three modes, it has only CBC.
function inJavaScript(len) {
  const [data, keyBytes] = [[...plain.subarray(0, len)], [...key]];
  const options = { mode: "cbc", iv: [...iv], padding: "none", output: "array" };
  const encrypt = () => sm4.encrypt(data, keyBytes, options);
  const run = (times) => {
    while (times--) encrypt();
  };
  return { output: Buffer.from([...NO_TAG, ...encrypt()]), run };
}

// Each one's fastest turn, in nanoseconds for a message.
function race(contenders) {
  const best = contenders.map(() => Infinity);
  for (let turn = 0; turn < TURNS; turn++) {
    contenders.forEach(({ run }, i) => {
      const times = Math.max(1, Math.round(TURN_NS / best[i]));
      const start = process.hrtime.bigint();
      run(times);
      best[i] = Math.min(best[i], Number(process.hrtime.bigint() - start) / times);
    });
  }
  return best;
}

// Returns MB/s for this crate and then the sm4 crate in each module, followed by each of `others`.
function measureSpeeds(modules, mode, len, others = []) {
  const inModules = modules.flatMap((exports) =>
    ["our", "their"].map((whose) => inWasm(exports, `${whose}_${mode}`, len)),
  );
  const contenders = [...inModules, ...others];
  contenders.forEach(({ output }) => assert.deepEqual(output, contenders[1].output, mode));
  return race(contenders).map((ns) => (1000 * len) / ns);
}

const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const formatSpeed = (speed) => speed?.toFixed(0) ?? "";
const listCases = (targets) =>
  Object.entries(targets).flatMap(([len, modes]) => Object.keys(modes).map((mode) => [mode, Number(len)]));

function printSpeedProfileTable() {
  const modules = ["simd", "plain", "relaxed"].map(loadModule);
  console.log("\nAt opt-level 3:\n");
  console.log("| Mode | Bytes | `wasm-simd128` | With `relaxed-simd` | `soft` | `sm4` | `sm-crypto` | Ratio | Target |");
  console.log("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const [mode, len] of listCases(TARGETS)) {
    const others = mode === "cbc" ? [inJavaScript(len)] : [];
    const [ours, theirs, soft, theirsPlain, relaxed, theirsRelaxed, js] = measureSpeeds(modules, mode, len, others);
    // The crate counts at the best of its builds.
    const peer = Math.max(theirs, theirsPlain, theirsRelaxed);
    printRow(mode, len, ...[ours, relaxed, soft, peer, js].map(formatSpeed), (ours / peer).toFixed(2), TARGETS[len][mode]);
  }
}

function printSizeProfileTable() {
  const names = Object.keys(SIZE_PROFILE_TARGETS);
  const modules = names.map(loadModule);
  console.log("\nAt opt-level z, with LTO:\n");
  console.log("| Mode | Bytes | `sm4` | No flags | Ratio | Target | `wasm-simd` | Ratio | Target |");
  console.log("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const [mode, len] of listCases(SIZE_PROFILE_TARGETS["z-plain"])) {
    const [plain, theirsPlain, simd, theirsSimd] = measureSpeeds(modules, mode, len);
    const peer = Math.max(theirsPlain, theirsSimd);
    const cells = [plain, simd].flatMap((speed, index) => [
      formatSpeed(speed),
      (speed / peer).toFixed(2),
      SIZE_PROFILE_TARGETS[names[index]][len][mode],
    ]);
    printRow(mode, len, formatSpeed(peer), ...cells);
  }
}

console.log(`Node ${process.versions.node}: MB/s, with a new key for each message. Each ratio is to the sm4 crate.`);
printSpeedProfileTable();
printSizeProfileTable();
