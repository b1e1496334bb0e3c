import type { IncomingMessage, ServerResponse } from "node:http";
import * as z from "zod";
import { dispatch, recorded, recordedName } from "../commands.ts";
import { logIn, Rejection } from "../device.ts";
import { editor, filtered, merged } from "../lines.ts";
import { GRAMMAR } from "./grammar.ts";
import { JSON_SHOWS, TEXT_SHOWS, VERSION } from "./show.ts";
import { CHANGES, candidate, type Eos, openSession } from "./state.ts";

const Call = z.object({
  id: z.unknown(),
  method: z.literal("runCmds"),
  params: z.object({
    format: z.enum(["json", "text"]).default("json"),
    cmds: z.array(z.union([z.string(), z.object({ cmd: z.string() }).transform(({ cmd }) => cmd)])),
  }),
});

type Format = "json" | "text";

/** Takes a line in configuration mode. */
type Mode = (line: string) => void;

function sessionMode(eos: Eos, name: string): Mode {
  const session = openSession(eos, name);
  eos.chassis.traffic.counts.loads++;
  session.lines.push("end");
  let check = editor(candidate(eos, name), GRAMMAR);
  return (line) => {
    if (line === "rollback clean-config") {
      Object.assign(session, { clean: true, lines: [] });
      check = editor(new Map(), GRAMMAR);
    } else {
      check(line);
      session.lines.push(line);
    }
  };
}

function terminalMode(eos: Eos): Mode {
  eos.running = merged(eos.running, GRAMMAR, []);
  return editor(eos.running, GRAMMAR);
}

function execute(eos: Eos, line: string, format: Format): object | undefined {
  const [command = "", ...filters] = line.replace(/\s+/g, " ").split(" | ");
  if (format === "json") {
    return dispatch(CHANGES, eos, line) === undefined ? dispatch(JSON_SHOWS, eos, command) : {};
  }
  const text = dispatch(CHANGES, eos, line) ?? dispatch(TEXT_SHOWS, eos, command);
  return text === undefined ? undefined : { output: filters.reduce(filtered, text) };
}

function replay(eos: Eos, folder: string, command: string, format: Format): object | undefined {
  const text = recorded(folder, `${recordedName(command)}.${format}`);
  if (command === "show version" && format === "json") {
    // NAPALM refuses to open a device as old as some recordings. No getter reads this field.
    return text ? { ...JSON.parse(text), version: VERSION } : execute(eos, command, format);
  }
  if (text === undefined) return undefined;
  return format === "json" ? JSON.parse(text) : { output: text };
}

function runCommands(eos: Eos, commands: readonly string[], format: Format): object {
  const { traffic, replay: folder } = eos.chassis;
  const result: object[] = [];
  let mode: Mode | undefined;

  function run(command: string): object | undefined {
    if (traffic.rejects(command)) return undefined;
    const session = /^configure session (\S+)$/.exec(command)?.[1];
    if (command === "enable" || command === "end") mode = undefined;
    else if (folder) return replay(eos, folder, command, format);
    else if (mode) mode(command);
    else if (session) mode = sessionMode(eos, session);
    else if (/^configure(?: terminal)?$/.test(command)) mode = terminalMode(eos);
    else return execute(eos, command, format);
    return format === "json" ? {} : { output: "" };
  }

  for (const command of commands) {
    try {
      const reply = run(command.trim());
      if (!reply) throw new Rejection("Invalid input", command);
      result.push(reply);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      const [code, why] = error.culprit ? [1002, "invalid command"] : [1000, "could not run command"];
      const message = `CLI command ${result.length + 1} of ${commands.length} '${command}' failed: ${why}`;
      return { error: { code, message, data: [...result, { errors: [error.message] }] } };
    }
  }
  return { result };
}

function parseCall(body: string): z.infer<typeof Call> | undefined {
  try {
    return Call.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

async function answer(
  eos: Eos,
  request: IncomingMessage,
  body: string,
  response: ServerResponse,
): Promise<void> {
  const send = (status: number, text: string): void =>
    void response.writeHead(status, { "content-length": Buffer.byteLength(text) }).end(text);
  if (request.method !== "POST" || request.url !== "/command-api") return send(404, "Not found");

  const basic = Buffer.from(request.headers.authorization?.replace(/^Basic /, "") ?? "", "base64").toString();
  const [username = "", ...password] = basic.split(":");
  if (!logIn(eos.chassis, username, password.join(":"), eos.running.has(`username ${username}`))) {
    return send(401, "Unable to authenticate user: Bad username/password combination");
  }
  const call = parseCall(body);
  if (!call) return send(400, "Not a runCmds request");

  const { cmds, format } = call.params;
  const seen = cmds.filter((command) => command !== "enable");
  const reply = await eos.chassis.traffic.exchange(seen, () => runCommands(eos, cmds, format));
  if (reply) send(200, JSON.stringify({ jsonrpc: "2.0", id: call.id, ...reply }));
  else response.destroy();
}

export function serveEapi(eos: Eos, request: IncomingMessage, response: ServerResponse): void {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => answer(eos, request, Buffer.concat(chunks).toString(), response));
}
