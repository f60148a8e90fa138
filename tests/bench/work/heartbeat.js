// Answers a line of input with the longest time, in nanoseconds, for which it has not run.
let beat = process.hrtime.bigint();
let longest = 0n;

function pulse() {
    const now = process.hrtime.bigint();
    if (now - beat > longest)
        longest = now - beat;
    beat = now;
}

setInterval(pulse, 2);
process.stdin.on("data", () => {
    pulse();
    console.log(`longest ${longest}`);
});
console.log("ready");
