// Answers each seed on its input with the line that ../interpreters.py describes.
const { execFileSync } = require("child_process");
const { createHash } = require("crypto");
const { once } = require("events");
const { promises: files } = require("fs");
const readline = require("readline");

function* words(state) {
  for (let i = 0; i < 100; i++) {
    state = (state * 75) % 65537;
    yield `w${state % 31}`;
  }
}

function descend(depth) {
  if (depth === 0) throw new RangeError("bottom");
  descend(depth - 1);
}

// The generator returns to its seed after 65,536 steps, which is long enough to be compiled.
function fullCycle(state) {
  for (let i = 0; i < 65536; i++) state = (state * 75) % 65537;
  return state;
}

async function answer(seed) {
  await files.writeFile("words.txt", [...words(fullCycle(seed))].join(" "));
  const counts = new Map();
  for (const word of (await files.readFile("words.txt", "utf8")).match(/\w+/g))
    counts.set(word, (counts.get(word) ?? 0) + 1);
  const table = [...counts.keys()].sort().map((word) => `${word}=${counts.get(word)}`).join(",");
  let caught = 0;
  for (let depth = 0; depth < 5; depth++) {
    process.cpuUsage();
    try {
      descend(depth);
    } catch {
      caught++;
    }
  }
  const signalled = once(process, "SIGUSR2");
  process.kill(process.pid, "SIGUSR2");
  await signalled;
  gc({ type: "minor" });
  const child = execFileSync("echo", [seed], { encoding: "utf8" }).trim();
  return `signal ${createHash("md5").update(table).digest("hex")} ${caught} ${child}`;
}

console.log("ready");
readline
  .createInterface({ input: process.stdin })
  .on("line", async (line) => console.log(await answer(Number(line))));
