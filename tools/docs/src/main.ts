import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openEngine, ROOT, readPages } from "./pages.ts";

const engine = await openEngine();
for (const { path, written, wanted } of await readPages(engine)) {
  if (written === wanted) continue;
  writeFileSync(join(ROOT, path), wanted);
  console.log(`Wrote ${path}`);
}
await engine.close();
