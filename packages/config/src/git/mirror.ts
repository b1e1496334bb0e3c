// A remote's mirror, fetched by the system's git, and a checkout of each commit that is asked for.
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type ConfigError, describeError } from "@spindrift/core";
import { findProgram, runCommand } from "../functions/process.ts";
import { type Globals, isInside } from "../paths.ts";
import { refusal, setting } from "../sls/roots.ts";
import { textOf, textsOf } from "../tree.ts";
import { digestOf, makeOnce, openCache, sweep, touch, withLock } from "./cache.ts";
import { ASKPASS, type Login, loginOf } from "./login.ts";
import type { Remote } from "./remotes.ts";
import { fetchesOf } from "./view.ts";

const USUAL_SECONDS = 120;
const KEEP_FAILURE_MS = 60_000;
const KEEP_CHECKOUT_MS = 10 * 60_000;
const KEEP_MIRROR_MS = 30 * 24 * 3_600_000;
const REFSPECS = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
const CONFIG = [
  "core.hooksPath=/dev/null",
  "core.symlinks=true",
  "core.sparseCheckout=false",
  "gc.autoDetach=false",
];
/** Salt serves a file as it was committed. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n";
/** In a git hook these name another repository. A trace would print the login. */
const FOREIGN =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|QUARANTINE_PATH|.*OBJECT_DIRECTOR.*|TRACE.*|CURL_VERBOSE)$/;

export interface Mirror {
  /** With no secret in it. */
  readonly url: string;
  /** Commits by name. */
  readonly branch: ReadonlyMap<string, string>;
  readonly tag: ReadonlyMap<string, string>;
  commit(id: string): string | undefined;
  /** A folder that has the commit's `root` at `mountpoint`. Undefined if it has no such root. */
  folder(commit: string, root: string, mountpoint: string): string | undefined;
}

/** Fetches once for a command, however many remotes share the address. Rejects with a `ConfigError`. */
export function openMirror(globals: Globals, remote: Remote, address: string): Promise<Mirror> {
  const login = loginOf(globals, remote, address);
  const written = remote.option("refspecs");
  const refspecs = written ? textsOf(written) : REFSPECS;
  function failure(error: unknown): ConfigError {
    const hint =
      "Check its address and login. To go on without git, set `fileserver_backend: [roots]` and `ext_pillar: []` in the main file.";
    return refusal(`${login.url} cannot be fetched: ${describeError(error)}`, hint, remote.at);
  }
  if (globals.stores?.offline) throw failure("nothing is fetched offline");
  const last = fetchesOf(globals)(
    ["git", login, refspecs],
    (): { mirror?: Promise<Mirror>; failedAt?: number } => ({}),
  );
  // A command's targets share one failure, but a worker must get over it.
  if (!last.mirror || Date.now() - (last.failedAt ?? Date.now()) > KEEP_FAILURE_MS) {
    delete last.failedAt;
    last.mirror = fetchMirror(globals, login, refspecs, failure).catch((error) => {
      last.failedAt = Date.now();
      throw failure(error);
    });
  }
  return last.mirror;
}

async function fetchMirror(
  globals: Globals,
  { url, ...login }: Login,
  refspecs: readonly string[],
  failure: (error: unknown) => ConfigError,
): Promise<Mirror> {
  const cwd = globals.directory;
  const program = findProgram("git", globals.env);
  if (!program) throw new Error("git is not installed");
  const seconds = Number(textOf(setting(globals, "git_timeout")) ?? USUAL_SECONDS);
  if (!(seconds > 0)) throw new Error("git_timeout is not a number of seconds");
  const cache = openCache(globals.env);
  const home = join(cache, digestOf([url, refspecs, url.includes(":") || cwd]));
  const [repository, checkouts] = [join(home, "repository"), join(home, "checkouts")];
  const env = {
    ...Object.fromEntries(Object.entries(globals.env).filter(([name]) => !FOREIGN.test(name))),
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
    GCM_INTERACTIVE: "never",
    SSH_ASKPASS: join(home, "askpass"),
    SSH_ASKPASS_REQUIRE: "never",
  };
  const options = [...CONFIG, ...login.config].flatMap((each) => ["-c", each]);
  const said = (stderr: string): string =>
    stderr
      .replace(/fatal: Could not read from remote.*/s, (rest, at) => (at > 0 ? "" : rest))
      .trim()
      .split(/\s*\n\s*/)
      .slice(-4)
      .join(" ");

  const git = (args: readonly string[], more = {}, dir = repository): string => {
    const { error, status, stdout, stderr } = spawnSync(program, [...options, `--git-dir=${dir}`, ...args], {
      ...{ cwd, env: { ...env, ...more }, encoding: "utf8" as const },
      ...{ timeout: Math.max(seconds, USUAL_SECONDS) * 1000, maxBuffer: 2 ** 28 },
    });
    // A look-up that finds nothing ends with 1 and says nothing.
    if (error || (status !== 0 && (status !== 1 || stderr !== ""))) throw error ?? new Error(said(stderr));
    return stdout;
  };

  makeOnce(home, (draft) => {
    const made = join(draft, "repository");
    git(["init", "--quiet", "--bare", "--template="], {}, made);
    mkdirSync(join(made, "info"), { recursive: true });
    writeFileSync(join(made, "info/attributes"), ATTRIBUTES);
    writeFileSync(join(draft, "askpass"), ASKPASS, { mode: 0o700 });
  });
  const listing = await withLock(join(home, "lock"), seconds * 2, async () => {
    // What a fetch that was killed has left would stop every later one.
    for (const name of readdirSync(repository, { recursive: true, encoding: "utf8" }))
      if (name.endsWith(".lock")) rmSync(join(repository, name), { force: true });
    const fetch = ["fetch", "--quiet", "--force", "--prune", "--no-tags", "--no-recurse-submodules"];
    const { GIT_SSH_COMMAND, GIT_SSH } = globals.env;
    const ssh =
      GIT_SSH_COMMAND || git(["config", "core.sshCommand"]).trim() || (GIT_SSH ? '"$GIT_SSH"' : "ssh");
    const argv = [program, ...options, `--git-dir=${repository}`, ...fetch, "--", url, ...refspecs];
    const { retcode, stderr } = await runCommand({
      argv,
      cwd,
      signals: [globals.stores?.signal],
      env: { ...env, ...login.env, GIT_SSH_COMMAND: `${ssh} ${login.ssh ?? ""}` },
      seconds,
    }).catch((error) =>
      Promise.reject(
        new Error(describeError(error).replace(/Give it a longer timeout/, "git_timeout allows more")),
      ),
    );
    if (retcode !== 0) throw new Error(said(stderr) || `git ended with ${retcode}`);
    return git(["for-each-ref", "--format=%(refname) %(objectname) %(*objectname)"]);
  });
  const refs = listing.split("\n").map((line) => line.trim().split(" "));
  const under = (prefix: string): Map<string, string> =>
    new Map(
      refs.flatMap(([ref = "", ...ids]) =>
        ref.startsWith(prefix) ? [[ref.slice(prefix.length), ids.at(-1) ?? ""]] : [],
      ),
    );
  sweep(checkouts, KEEP_CHECKOUT_MS, new Set(refs.flat()));
  sweep(cache, KEEP_MIRROR_MS);

  const held = new Set<string>([home]);
  function folder(commit: string, root: string, mountpoint: string): string | undefined {
    const checkout = join(checkouts, commit);
    makeOnce(checkout, (draft) => {
      const files = join(draft, "files");
      mkdirSync(files);
      git([`--work-tree=${files}`, "read-tree", "--reset", "-u", commit], {
        GIT_INDEX_FILE: join(draft, "index"),
      });
      removeStrayLinks(files);
    });
    held.add(checkout);
    const served = join(checkout, "files", root);
    if (!existsSync(`${served}/`)) return undefined;
    if (mountpoint === "") return served;
    const mount = join(checkout, digestOf([root, mountpoint]));
    makeOnce(mount, (draft) => {
      mkdirSync(dirname(join(draft, mountpoint)), { recursive: true });
      symlinkSync(join("../".repeat(mountpoint.split("/").length), "files", root), join(draft, mountpoint));
    });
    return mount;
  }

  keepInUse(new WeakRef(held));
  return {
    url,
    branch: under("refs/remotes/origin/"),
    tag: under("refs/tags/"),
    commit: (id) =>
      (/^[\da-f]{4,64}$/i.test(id) && git(["rev-parse", "--quiet", "--verify", `${id}^{commit}`]).trim()) ||
      undefined,
    folder(...place) {
      try {
        return folder(...place);
      } catch (error) {
        throw failure(error);
      }
    },
  };
}

/** A proxy or a long run may read a checkout hours later, and no other command is to sweep it meanwhile. */
function keepInUse(held: WeakRef<Set<string>>): void {
  const timer = setInterval(() => {
    const folders = held.deref();
    if (folders) folders.forEach(touch);
    else clearInterval(timer);
  }, KEEP_CHECKOUT_MS / 10).unref();
}

/** As in Salt, a link that does not end within the repository is no file. */
function removeStrayLinks(files: string): void {
  const real = realpathSync.native(files);
  const linksIn = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return linksIn(path);
      return entry.isSymbolicLink() ? [path] : [];
    });
  const strays = linksIn(files).filter(
    (link) => !existsSync(link) || !isInside(real, realpathSync.native(link)),
  );
  for (const link of strays) unlinkSync(link);
}
