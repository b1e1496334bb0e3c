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
