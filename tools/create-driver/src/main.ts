import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createDriver, refusal } from "./create.ts";

const USAGE = `Usage: npm run create-driver -- NAME FOLDER [--tarballs FOLDER]

Makes the package spindrift-driver-NAME in FOLDER. It takes spindrift's libraries
from --tarballs, or else packs them first.`;

/** npm runs a script in the repository's root, and says here where the user was. */
const fromUser = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

async function main(): Promise<void> {
  const { values: flags, positionals } = parseArgs({
    allowPositionals: true,
    options: { tarballs: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  if (flags.help) return console.log(USAGE);
  const [name, path, ...rest] = positionals;
  if (name === undefined || path === undefined || rest.length > 0) throw new Error(USAGE);
  const folder = fromUser(path);
  const reason = refusal(name, folder);
  if (reason) throw new Error(reason);

  if (flags.tarballs) {
    createDriver(name, folder, fromUser(flags.tarballs));
  } else {
    console.error("Packing spindrift's libraries…");
    const { pack } = await import("@spindrift/release/pack");
    const tarballs = mkdtempSync(join(tmpdir(), "spindrift-tarballs-"));
    try {
      await pack(tarballs);
      createDriver(name, folder, tarballs);
    } finally {
      rmSync(tarballs, { recursive: true });
    }
  }
  console.log(`Made spindrift-driver-${name}. Next:\n\n  cd ${folder}\n  npm install\n  npm test`);
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
