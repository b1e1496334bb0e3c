import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { publishedPackages, ROOT, tarballName } from "@spindrift/release/workspace";
import { createDriver } from "../src/create.ts";

/**
 * A new driver's package, with this checkout's libraries linked into it.
 * `npm run test:install` installs, builds and tests one for real.
 */
export function made(name) {
  const tarballs = scratch(
    Object.fromEntries(publishedPackages().map(({ manifest }) => [tarballName(manifest), ""])),
  );
  const folder = join(scratch(), "new");
  createDriver(name, folder, tarballs);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(join(ROOT, "node_modules/@spindrift"), join(folder, "node_modules/@spindrift"));
  symlinkSync(join(ROOT, "packages/core/node_modules/zod"), join(folder, "node_modules/zod"));
  return { folder, read: (path) => readFileSync(join(folder, path), "utf8") };
}

export const GUIDE = "docs/writing-a-driver.md";
/** A block of the guide that begins so is a file for the reader to add. */
export const ADDED = /^\/\/ ~\/spindrift-driver-nimbus\/(.*)/;

export const blocksOf = (page) => [...page.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code]) => code);

/** Those files, by their paths in the new driver. */
export function addedFiles(read) {
  const added = blocksOf(read(GUIDE)).filter((code) => ADDED.test(code));
  return Object.fromEntries(added.map((code) => [ADDED.exec(code)[1], code]));
}
