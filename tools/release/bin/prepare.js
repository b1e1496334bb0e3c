// npm runs this when it installs the repository from a git URL. It builds the CLI and the drivers
// into bundle/, which is all that the root package ships. Nothing but Node is there yet, hence no TypeScript.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const DRIVERS = ["proxmox", "ec2", "azure", "libvirt", "saltify", "napalm-proxy"];
const root = join(import.meta.dirname, "../../..");
const bundle = join(root, "bundle");
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const { packageManager } = manifestOf(root);

function pnpm(...args) {
  // These describe the user's install, and would send ours to the same place.
  const theirs = /^npm_config_(global|location|.*prefix|force|include|omit|save|user_agent|install_links)/i;
  const inherited = Object.entries(process.env).filter(([name]) => !theirs.test(name));
  const env = { ...Object.fromEntries(inherited), CI: "true", TURBO_TELEMETRY_DISABLED: "1" };
  execFileSync("npx", ["--yes", packageManager, ...args], {
    cwd: root,
    env,
    stdio: "inherit",
    timeout: 900_000,
  });
}

function ship(folder, destination) {
  for (const path of ["package.json", ...manifestOf(folder).files.map((pattern) => pattern.split("/")[0])]) {
    cpSync(join(folder, path), join(destination, path), { recursive: true });
  }
  shipDependencies(folder, destination, new Map());
}

/**
 * Copies the locked versions of what `folder` needs. The root package cannot simply depend on them: with -g,
 * the npm that runs this script and the one that started it would unpack them into one place at once.
 * `visible` holds those that Node will already find from `destination`.
 */
function shipDependencies(folder, destination, visible) {
  const added = [];
  const seen = new Map(visible);
  const needs = [folder];
  for (const needy of needs) {
    for (const name of Object.keys(manifestOf(needy).dependencies ?? {})) {
      const source = installedFor(needy, name);
      // Another version keeps its place. The next level down gets this one.
      if (seen.get(name) === source || (seen.has(name) && needy !== folder)) continue;
      seen.set(name, source);
      added.push([source, join(destination, "node_modules", name)]);
      needs.push(source);
    }
  }
  for (const [source, copy] of added) {
    // Types and source maps are most of the files, and npm is slow over each one.
    const runs = (path) => path !== join(source, "node_modules") && !/\.(d\.[cm]?ts|map)$/.test(path);
    cpSync(source, copy, { recursive: true, filter: runs });
    shipDependencies(source, copy, seen);
  }
}

function installedFor(folder, name) {
  const candidate = join(folder, "node_modules", name);
  if (existsSync(candidate)) return realpathSync(candidate);
  if (dirname(folder) === folder) throw new Error(`${name} is not installed`);
  return installedFor(dirname(folder), name);
}

function prepare() {
  const { npm_config_global, npm_config_location, npm_config_install_links } = process.env;
  if (
    (npm_config_global === "true" || npm_config_location === "global") &&
    npm_config_install_links !== "true"
  ) {
    throw new Error("Add --install-links. Without it npm links spindrift to a clone that it then deletes.");
  }
  // npm first starts another npm in its clone, then runs this again to pack. Only that second run counts.
  const { _PACOTE_NO_PREPARE_: withinClone, INIT_CWD: startedIn } = process.env;
  if (withinClone && startedIn && realpathSync(startedIn) === realpathSync(root)) return;

  const packages = ["spindrift", ...DRIVERS.map((name) => `@spindrift/${name}`)];
  const needed = packages.map((name) => `--filter=${name}...`);
  pnpm("install", "--frozen-lockfile", "--prefer-offline", "--prod=false", "--filter=.", ...needed);
  pnpm(
    "exec",
    "turbo",
    "run",
    "build",
    "--only",
    "--output-logs=errors-only",
    ...packages.map((name) => `--filter=${name}`),
  );

  rmSync(bundle, { recursive: true, force: true });
  ship(join(root, "apps/cli"), bundle);
  for (const name of DRIVERS)
    ship(join(root, "packages", name), join(bundle, "node_modules/@spindrift", name));
}

// pnpm runs `prepare` too, whenever a developer installs.
if (basename(process.env.npm_execpath ?? "") === "npm-cli.js") prepare();
