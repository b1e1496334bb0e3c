import { callThroughProxy } from "./runtime/proxy/client.ts";

// `spindrift ls | head` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    // Work in flight goes on: a full disk under the output is no reason to leave a machine half made.
    if (!process.exitCode && stream === process.stdout) {
      process.stderr.write(`error: The output could not be written: ${error.message}\n`);
    }
    process.exitCode = 1;
  });
}

const TAKES_A_VALUE = ["-c", "--config-dir", "--out", "-l", "--log-level"];

/** The arguments for `cloud`, if that is the command. Global options may stand before it. */
function cloudArguments(argv: readonly string[]): string[] | undefined {
  let index = 0;
  while (argv[index]?.startsWith("-")) index += TAKES_A_VALUE.includes(argv[index] ?? "") ? 2 : 1;
  return argv[index] === "cloud" ? argv.filter((_, at) => at !== index) : undefined;
}

const argv = process.argv.slice(2);
const forCloud = cloudArguments(argv);
// A call through a running proxy loads nothing else, which is what makes it quick.
const proxied = !forCloud && argv.includes("call") ? await callThroughProxy(argv) : undefined;
const code =
  proxied ??
  (forCloud
    ? await (await import("./salt-cloud/main.ts")).main(forCloud)
    : await (await import("./program.ts")).main(argv));
// A driver that leaves a timer or socket open must not keep the command from ending. A failed write is
// reported only after its callback.
process.stdout.write("", () =>
  process.stderr.write("", () => setImmediate(() => process.exit(code || process.exitCode))),
);
