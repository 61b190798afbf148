// Runs one of this package's programs, built for wasm32-unknown-unknown.
const fs = require("node:fs");
const host = { put: (byte) => fs.writeSync(1, Buffer.of(byte)), exit: () => process.exit() };
const program = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
new WebAssembly.Instance(program, { host }).exports._start();
