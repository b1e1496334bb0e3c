// Packs every published package into tarballs/.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pack } from "../pack.ts";
import { ROOT } from "../workspace.ts";

const folder = join(ROOT, "tarballs");
rmSync(folder, { recursive: true, force: true });
await pack(folder);
for (const file of readdirSync(folder)) {
  console.log(
    `${String(Math.round(statSync(join(folder, file)).size / 1000)).padStart(5)} kB  tarballs/${file}`,
  );
}
