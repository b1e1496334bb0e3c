import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT: string = join(import.meta.dirname, "../../..");

export interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly private?: boolean;
  readonly packageManager?: string;
  readonly exports?: Readonly<
    Record<string, { readonly "@spindrift/source"?: string; readonly types?: string }>
  >;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
}

export interface Package {
  readonly folder: string;
  readonly manifest: Manifest;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}

export function publishedPackages(): Package[] {
  return ["apps", "packages"]
    .flatMap((parent) => readdirSync(join(ROOT, parent)).map((name) => join(ROOT, parent, name)))
    .filter((folder) => existsSync(join(folder, "package.json")))
    .map((folder) => ({ folder, manifest: readManifest(folder) }))
    .filter(({ manifest }) => !manifest.private);
}

/** A plug-in carries its own copy of core, and names it as a peer for the sake of its types alone. */
export function isPlugIn({ manifest }: Package): boolean {
  return manifest.peerDependencies?.["@spindrift/core"] !== undefined;
}

/** Unlike other plug-ins, a driver knows nothing of the engine. */
export function isDriver(one: Package): boolean {
  return isPlugIn(one) && one.manifest.peerDependencies?.["@spindrift/engine"] === undefined;
}

/** The name that npm gives a package's tarball. */
export function tarballName({ name, version }: Manifest): string {
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}

/** Runs the pinned pnpm, which need not be installed. Its output shows only if it fails. */
export function pnpm(...args: readonly string[]): void {
  try {
    execFileSync("npx", ["--yes", String(readManifest(ROOT).packageManager), ...args], {
      cwd: ROOT,
      env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1" },
      stdio: ["ignore", "pipe", "inherit"],
      timeout: 600_000,
    });
  } catch (cause) {
    throw new Error(`pnpm ${args.join(" ")} failed:\n${(cause as { stdout?: Buffer }).stdout}`, { cause });
  }
}
