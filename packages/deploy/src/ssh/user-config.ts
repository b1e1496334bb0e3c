// What the user's ssh configuration says about a host. Only ssh itself interprets it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { settingError } from "../settings.ts";
import { withFolder } from "./folder.ts";
import { type Environment, runLocally } from "./program.ts";

/** What Salt's files say. ssh's configuration supplies the rest. */
export interface Destination {
  readonly host: string;
  readonly port?: number | undefined;
  readonly username?: string | undefined;
  /** More of ssh's own options. */
  readonly flags?: readonly string[] | undefined;
}

export interface UserConfig {
  /** An option's value, by its name in lower case. Undefined if it is unset, or this ssh does not have it. */
  get(name: string): string | undefined;
  all(name: string): string[];
  /** The files that ssh read, and whether each was in force for this host. */
  readonly files: ReadonlyMap<string, boolean>;
}

const NOBODY = "spindrift-no-user";

export function destinationArguments({ host, port, username, flags = [] }: Destination): string[] {
  return [...(port ? ["-p", String(port)] : []), ...(username ? ["-l", username] : []), ...flags, "--", host];
}

export async function readUserConfig(env: Environment, destination: Destination): Promise<UserConfig> {
  const args = ["-G", "-vvv", ...destinationArguments(destination)];
  const { code, stdout, stderr } = await runLocally(env, "ssh", args);
  const said = stderr.split(/\r?\n/).filter(Boolean);
  if (code !== 0) {
    const reasons = said.filter((line) => !/^(debug\d|OpenSSH_|usage:|\s)/.test(line)).join("; ");
    throw settingError("deploy", `ssh cannot use its configuration: ${reasons}`, "Correct what it names.");
  }
  const files = new Map<string, boolean>();
  for (const [index, line] of said.entries()) {
    const path = /^debug1: Reading configuration data (.*)/.exec(line)?.[1];
    if (path) files.set(path, files.get(path) === true || !said[index - 1]?.endsWith("(parse only)"));
  }
  const lines = stdout.split("\n");
  const all = (name: string): string[] =>
    lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1));
  return { get: (name) => all(name)[0], all, files };
}

export function hasLine({ files }: UserConfig, line: RegExp): boolean {
  return [...files.keys()].some((path) => line.test(readFileSync(path, "utf8")));
}

/** Whether any host at all is given one of these options. */
export function mentions(config: UserConfig, ...names: readonly string[]): boolean {
  return hasLine(config, new RegExp(`^\\s*(${names.join("|")})[\\s=]+(?!none\\s*$)\\S`, "im"));
}

/** The `User` for a host, where the configuration has one. */
export async function configuredUser(
  env: Environment,
  destination: Destination,
  config: UserConfig,
): Promise<string | undefined> {
  if (!mentions(config, "User") && !destination.flags?.some((flag) => /^(-l|user\b)/i.test(flag)))
    return undefined;
  const user = config.get("user");
  if (user !== userInfo().username) return user;
  // ssh answers with the local user both when it is told to and when it is told nothing.
  return withFolder(env, async (folder) => {
    const inForce = [...config.files].filter(([, applies]) => applies);
    const includes = inForce.map(([path]) => `Include ${JSON.stringify(path)}\n`);
    writeFileSync(join(folder, "config"), `${includes.join("")}User ${NOBODY}\n`);
    const flags = [...(destination.flags ?? []), "-F", join(folder, "config")];
    const trial = await readUserConfig(env, { ...destination, flags });
    return trial.get("user") === NOBODY ? undefined : user;
  });
}

/** ssh takes `~` from the user's account, whatever HOME says. */
function expandHome(path: string): string {
  return path.replace(/^(~|%d)(?=\/)/, () => userInfo().homedir);
}

/** The files that exist among an option's. ssh prints them with spaces between, and a path may hold spaces too. */
export function existingFiles(config: UserConfig, name: string): string[] {
  return config
    .all(name)
    .flatMap((line) => [...line.split(/ (?=[/~%])/), ...line.split(" ")])
    .map(expandHome)
    .filter((path, index, all) => all.indexOf(path) === index && path.startsWith("/") && existsSync(path));
}
