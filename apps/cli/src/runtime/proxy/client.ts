import { existsSync } from "node:fs";
import { connect } from "node:net";
import { EXIT } from "../exit.ts";
import { type Address, addressOf, isPrivate } from "./address.ts";
import {
  type CommandRequest,
  type Greeting,
  HEARTBEAT_MS,
  PROTOCOL,
  type Reply,
  receive,
  send,
} from "./protocol.ts";

const GREETING_TIMEOUT_MS = 20_000;
const SILENCE_MS = 12 * HEARTBEAT_MS;
const STOP_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** An exit code, or else nothing was started: perhaps for a `reason` that the user should hear. */
type Answer = { readonly code: number } | { readonly code?: undefined; readonly reason?: string };

/** The exit code, if a proxy ran the command. The proxy parses it, and declines all but a well-formed `call`. */
export async function callThroughProxy(argv: readonly string[]): Promise<number | undefined> {
  const options = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (options.includes("--no-proxy")) return undefined;
  const answer = await askProxy(addressOf(configDirIn(options)), "call", argv);
  if (answer.code === undefined && answer.reason)
    process.stderr.write(`warning: running without the proxy, because ${answer.reason}\n`);
  return answer.code;
}

/** A wrong guess is harmless, since the proxy reads `-c` properly and declines a stranger's directory. */
function configDirIn(words: readonly string[]): string | undefined {
  let found: string | undefined;
  for (const [index, word] of words.entries()) {
    if (word === "-c" || word === "--config-dir") found = words[index + 1];
    else found = /^(?:--config-dir=|-c)(.+)/s.exec(word)?.[1] ?? found;
  }
  return found;
}

/** Has the proxy run a command, and prints what it prints. */
export async function askProxy(
  address: Address,
  type: CommandRequest["type"],
  argv: readonly string[],
): Promise<Answer> {
  if (!existsSync(address.socket)) return {};
  if (!isPrivate(address.folder)) return { reason: `${address.folder} is not private to this user` };
  const { NO_COLOR, TERM } = process.env;
  const takesColour = ({ isTTY }: NodeJS.WriteStream): boolean =>
    isTTY === true && !NO_COLOR && TERM !== "dumb";
  const colours = { stdout: takesColour(process.stdout), stderr: takesColour(process.stderr) };

  const socket = connect(address.socket).setTimeout(GREETING_TIMEOUT_MS);
  let asked = false;
  let answer: Answer | undefined;
  let failure: NodeJS.ErrnoException | undefined;
  let stopCode: number | undefined;

  function interrupt(signal: keyof typeof STOP_CODES): void {
    if (stopCode) process.exit(stopCode);
    stopCode = STOP_CODES[signal];
    send(socket, { type: "interrupt" });
  }
  function greeted({ protocol, pid }: Greeting): void {
    if (protocol !== PROTOCOL) {
      answer = { reason: `the proxy (pid ${pid}) is of another version of spindrift. Restart it` };
      return;
    }
    asked = true;
    for (const signal of Object.keys(STOP_CODES)) process.on(signal, interrupt);
    socket.setTimeout(SILENCE_MS);
    send(socket, { type, argv, cwd: process.cwd(), identity: address.identity, colours });
  }
  function replied(reply: Reply): void {
    if (reply.type === "exit") answer = { code: stopCode ?? reply.code };
    else if (reply.type === "decline") answer = stopCode ? { code: stopCode } : {};
    else if (reply.type !== "heartbeat") process[reply.type].write(reply.text);
  }

  // The peer is this user's own process, of the same protocol, so its messages need no schema.
  receive(socket, Infinity, (message) => {
    if (asked) replied(message as Reply);
    else greeted(message as Greeting);
    if (answer) socket.destroy();
  });
  socket.on("timeout", () => socket.destroy(new Error("it has stopped answering")));
  socket.on("error", (error) => {
    failure = error;
  });
  await new Promise((closed) => socket.on("close", closed));
  for (const signal of Object.keys(STOP_CODES)) process.off(signal, interrupt);

  if (answer) return answer;
  if (!asked) {
    const gone = !failure || ["ECONNREFUSED", "ECONNRESET", "ENOENT"].includes(failure.code ?? "");
    return gone ? {} : { reason: `the proxy at ${address.socket} cannot be used: ${failure?.message}` };
  }
  // Never run it again here: the proxy may have committed something.
  process.stderr.write(
    `error: the proxy was lost during the command${failure ? ` (${failure.message})` : ""}, so the outcome is unknown\n` +
      "  Look at its log and at the targets before trying again.\n",
  );
  return { code: EXIT.failed };
}
