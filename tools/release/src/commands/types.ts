// Writes the declarations of the package in the working directory, for its `prepack`.
import { writeDeclarations } from "../declarations.ts";
import { readManifest } from "../workspace.ts";

const folder = process.cwd();
await writeDeclarations([{ folder, manifest: readManifest(folder) }]);
