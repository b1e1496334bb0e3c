// Which host keys ssh may accept. It gets a known_hosts file of its own for each login, and writes no other.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "@spindrift/config";
import { DriverError, decodeText, isDriverError, readBytes } from "@spindrift/core";
import * as z from "zod";
import { type Identity, machineFile, type RecordFile } from "../records.ts";
import { complaints } from "./failures.ts";
import { type Environment, options, runLocally } from "./program.ts";
import { existingFiles, type UserConfig } from "./user-config.ts";

/** What we expect of one server. It writes its file into the connection's folder. */
export type HostTrust = (config: UserConfig, folder: string) => Promise<HostCheck>;

interface HostCheck {
  readonly options: readonly string[];
  /** Given ssh's log of a login that failed. */
  objection(log: string): DriverError | undefined;
  /** Call only after a login: until then, the last holder of the address may be the one answering. */
  remember(log: string): Promise<void>;
}

/** A key in base64, as in OpenSSH's files, or the fact that an authority vouched for the machine. */
const pinSchema = z.union([z.object({ key: z.base64() }), z.object({ certified: z.literal(true) })]);

export function hostKeyFile(config: Config, machine: Identity): RecordFile<z.output<typeof pinSchema>> {
  return machineFile(config, "hosts", machine, pinSchema);
}

/** A server that is no provider's machine is known by its address. */
export function addressIdentity(host: string, port = 22): Identity {
  return { scope: "ssh", id: `${host}:${port}`, incarnation: "" };
}

function typeOf(key: string): string {
  const blob = Buffer.from(key, "base64");
  return blob.length < 4 ? "" : blob.toString("latin1", 4, 4 + blob.readUInt32BE());
}

function fingerprint(key: string): string {
  return `SHA256:${createHash("sha256").update(key, "base64").digest("base64").replace(/=+$/, "")}`;
}

function linesOf(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isFile()) return [];
  const content = readBytes(path);
  // To ssh a comment may be in any encoding.
  return (content.includes(0) ? decodeText(content, path) : content.toString())
    .split("\n")
    .map((line) => line.trim());
}

/** The lines of the user's and the system's known_hosts files. */
function usersLines(config: UserConfig): string[] {
  return ["userknownhostsfile", "globalknownhostsfile"]
    .flatMap((name) => existingFiles(config, name))
    .flatMap(linesOf);
}

const marked = (lines: readonly string[], marker = "@"): string[] =>
  lines.filter((line) => line.startsWith(marker));

/** A server that has gained a key of a better type, or a certificate, must still show a key that we know. */
function algorithmsFor(keys: readonly string[], config: UserConfig): string | undefined {
  const types = keys.map(typeOf);
  const allowed = config.get("hostkeyalgorithms")?.split(",") ?? [];
  const fits = (name: string): boolean => types.includes(name.replace(/^rsa-sha2-\d+$/, "ssh-rsa"));
  return [...allowed.filter(fits), ...allowed.filter((name) => !fits(name))].join(",") || undefined;
}

interface Rules {
  readonly lines: readonly string[];
  readonly acceptsNew?: boolean;
  /** Whether the user's KnownHostsCommand and DNS records count too. */
  readonly asksOthers?: boolean;
  readonly algorithms?: string | undefined;
  refusal(shown: string): { message: string; hint: string };
}

function writeLines(folder: string, lines: readonly string[]): string {
  const file = join(folder, "known_hosts");
  writeFileSync(file, `${lines.join("\n")}\n`);
  return file;
}

function checkWith(rules: Rules, config: UserConfig, folder: string): Omit<HostCheck, "remember"> {
  const file = writeLines(folder, rules.lines);
  return {
    options: options({
      StrictHostKeyChecking: rules.acceptsNew ? "accept-new" : "yes",
      // ssh adds a new key to the first.
      UserKnownHostsFile: `${join(folder, "new_hosts")} ${file}`,
      GlobalKnownHostsFile: "/dev/null",
      KnownHostsCommand: rules.asksOthers ? undefined : config.get("knownhostscommand") && "none",
      VerifyHostKeyDNS: rules.asksOthers ? undefined : "no",
      GSSAPIKeyExchange: config.get("gssapikeyexchange") && "no",
      NoHostAuthenticationForLocalhost: "no",
      CheckHostIP: "no",
      UpdateHostKeys: "no",
      FingerprintHash: "sha256",
      HostKeyAlgorithms: rules.algorithms,
    }),
    objection(log) {
      const said = complaints(log);
      if (!said.includes("Host key verification failed.")) return undefined;
      const shown = /^debug1: Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)/m.exec(log)?.[1] ?? "";
      if (said.some((line) => /revoked/i.test(line))) {
        const message = `The host key ${shown} of ${config.get("hostname")}, or its authority, is revoked`;
        return new DriverError("fatal", message, {
          code: "host-key",
          hint: "Give the server a new host key.",
        });
      }
      const { message, hint } = rules.refusal(shown);
      const invalid = said.find((line) => line.startsWith("Certificate invalid"));
      return new DriverError("fatal", invalid ? `${message} (${invalid})` : message, {
        code: "host-key",
        hint,
      });
    },
  };
}

/**
 * Holds a server to what it showed at the first login. The user's own known_hosts files supply authorities and
 * revocations. Their plain keys go by address, which clouds reuse, so they count only for a user who asks for strictness.
 */
export function trustOnFirstUse(
  store: Config,
  machine: Identity,
  label: string,
  { despiteStrictness = false } = {},
): HostTrust {
  const file = hostKeyFile(store, machine);
  const hint = `Someone may be intercepting the connection. If the change is expected, delete ${file.path}.`;

  function rulesFor(pin: z.output<typeof pinSchema> | undefined, config: UserConfig): Rules {
    const lines = usersLines(config);
    if (pin && "key" in pin) {
      return {
        lines: [`* ${typeOf(pin.key)} ${pin.key}`, ...marked(lines, "@revoked")],
        algorithms: algorithmsFor([pin.key], config),
        refusal: (shown) => ({
          message: `The host key of ${label} has changed from ${fingerprint(pin.key)} to ${shown}`,
          hint,
        }),
      };
    }
    if (pin) {
      const message = `The host key of ${label} has changed: no known authority vouches for`;
      return {
        lines: marked(lines),
        asksOthers: true,
        refusal: (shown) => ({ message: `${message} ${shown}`, hint }),
      };
    }
    const isStrict = config.get("stricthostkeychecking") === "true" && !despiteStrictness;
    return {
      lines: isStrict ? lines : marked(lines),
      acceptsNew: !isStrict,
      asksOthers: isStrict,
      refusal: (shown) => ({
        message: `ssh's configuration has StrictHostKeyChecking yes, and does not know the host key ${shown} of ${label}`,
        hint: 'Add the key to your known_hosts, or set "known_hosts_file: /dev/null" to trust each machine on first use.',
      }),
    };
  }

  return async (config, folder) => {
    const pin = await file.read();
    const rules = rulesFor(pin, config);
    return {
      ...checkWith(rules, config, folder),
      async remember(log) {
        if (pin) return;
        if (/^debug1: Host .* is known and matches the \S+ host certificate/m.test(log))
          return file.write({ certified: true });
        const added = join(folder, "new_hosts");
        const words = `${existsSync(added) ? readFileSync(added, "utf8") : ""} ${rules.lines.join(" ")}`;
        const key = words
          .split(/\s+/)
          .find((word) => word.startsWith("AAAA") && log.includes(fingerprint(word)));
        if (key) await file.write({ key });
      },
    };
  };
}

/** The name that ssh looks for in a known_hosts file. */
function knownName(config: UserConfig): string {
  const [host, port] = [config.get("hostname") ?? "", config.get("port")];
  return config.get("hostkeyalias") ?? (port === "22" ? host : `[${host}]:${port}`);
}

/** Strict checking against one OpenSSH known_hosts file. */
export function trustListed(env: Environment, path: string): HostTrust {
  return async (config, folder) => {
    const lines = [...linesOf(path), ...marked(usersLines(config), "@revoked")];
    const search = ["-F", knownName(config), "-f", writeLines(folder, lines)];
    const { stdout } = await runLocally(env, "ssh-keygen", search);
    const keys = stdout.match(/(?<=^[^@#\s]\S* \S+ )AAAA\S+/gm);
    const rules: Rules = {
      lines,
      algorithms: keys && !stdout.includes("@cert-authority") ? algorithmsFor(keys, config) : undefined,
      refusal: (shown) => ({
        message: `${path} does not allow the host key ${shown} for ${knownName(config)}`,
        hint: "Add the key to that file, or remove known_hosts_file to trust each machine on first use.",
      }),
    };
    return { ...checkWith(rules, config, folder), remember: () => Promise.resolve() };
  };
}

/** Whether it was the file at `path` that lacked a key, and not a gateway's key or a revoked one that was refused. */
export function isUnlisted(error: unknown, path: string): boolean {
  return isDriverError(error) && error.code === "host-key" && error.message.startsWith(path);
}

/** Adds keys, each written `TYPE BASE64`, to a known_hosts file. False if it had them all. */
export function listKeys(path: string, config: UserConfig, keys: readonly string[]): boolean {
  const present = linesOf(path);
  const lines = keys
    .flatMap((key) => /^[\w@.-]+ [A-Za-z0-9+/]+=*(?= |$)/.exec(key) ?? [])
    .map((key) => `${knownName(config)} ${key}`)
    .filter((line) => !present.includes(line));
  if (lines.length === 0) return false;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, `${present.at(-1) ? "\n" : ""}${lines.join("\n")}\n`);
  return true;
}
