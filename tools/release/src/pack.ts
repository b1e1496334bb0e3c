import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeDeclarations } from "./declarations.ts";
import { pnpm, publishedPackages } from "./workspace.ts";

/** Builds every published package and leaves its tarball in `destination`. */
export async function pack(destination: string): Promise<void> {
  const packages = publishedPackages();
  // turbo restores a cached build over whatever is there, which would leave another build's chunks in.
  for (const { folder } of packages) rmSync(join(folder, "dist"), { recursive: true, force: true });
  pnpm("exec", "turbo", "run", "build", "--output-logs=errors-only");
  await writeDeclarations(packages);
  const filters = packages.map(({ manifest }) => `--filter=${manifest.name}`);
  // Each package's `prepack` would do all of the above again.
  pnpm(...filters, "pack", "--config.ignore-scripts=true", "--pack-destination", destination);
}
