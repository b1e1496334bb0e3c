import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Manifest, publishedPackages, ROOT, tarballName } from "@spindrift/release/workspace";

const EXAMPLE = join(ROOT, "examples/driver");
const EXAMPLE_NAME = "acme";
const GUIDES = ["docs/writing-a-driver.md", "docs/testkit.md"];
const IMPORTED = ["@spindrift/core", "@spindrift/http", "@spindrift/testkit"];

/** Why a driver of this name cannot be made in this folder, if so. */
export function refusal(name: string, folder: string): string | undefined {
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name)) {
    return `"${name}" cannot name a driver. Use lower-case letters, digits and hyphens, as in "my-cloud".`;
  }
  // The loader tries @spindrift/NAME first, so a driver named after any of our packages would be hidden by it.
  if (publishedPackages().some(({ manifest }) => manifest.name === `@spindrift/${name}`)) {
    return `"${name}" is taken by @spindrift/${name}. Choose another name.`;
  }
  if (existsSync(folder) && !(statSync(folder).isDirectory() && readdirSync(folder).length === 0)) {
    return `${folder} already exists. Name a new or empty folder.`;
  }
  return undefined;
}

/** What a driver imports, and all that those need in turn: npm must never ask a registry for one of ours. */
function libraries(): Manifest[] {
  const wanted = new Set(IMPORTED);
  const ours = new Map(publishedPackages().map(({ manifest }) => [manifest.name, manifest]));
  for (const name of wanted) {
    for (const needed of Object.keys(ours.get(name)?.dependencies ?? {})) wanted.add(needed);
  }
  return [...ours.values()].filter(({ name }) => wanted.has(name));
}

/** Copies the example under a new name, with the libraries that it needs from `tarballs`. */
export function createDriver(name: string, folder: string, tarballs: string): void {
  const vendored = libraries().map((library) => ({ name: library.name, file: tarballName(library) }));
  const missing = vendored.find(({ file }) => !existsSync(join(tarballs, file)));
  if (missing) throw new Error(`${tarballs} lacks ${missing.file}. \`npm run tarballs\` makes it.`);

  function write(path: string, text: string): void {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const renamed = (path: string): string =>
    readFileSync(join(EXAMPLE, path), "utf8").replaceAll(EXAMPLE_NAME, name);

  const sources = ["src", "test"].flatMap((part) =>
    readdirSync(join(EXAMPLE, part), { recursive: true, encoding: "utf8" })
      .map((file) => join(part, file))
      .filter((path) => statSync(join(EXAMPLE, path)).isFile()),
  );
  for (const path of ["README.md", "tsconfig.json", ...sources]) write(path, renamed(path));
  for (const path of GUIDES) write(path, readFileSync(join(ROOT, path), "utf8"));
  write(".gitignore", "node_modules/\ndist/\n/*.tgz\n");

  const manifest = JSON.parse(renamed("package.json"));
  const files = Object.fromEntries(vendored.map(({ name, file }) => [name, `file:vendor/${file}`]));
  manifest.devDependencies = { ...files, ...manifest.devDependencies };
  write("package.json", `${JSON.stringify(manifest, null, 2)}\n`);
  mkdirSync(join(folder, "vendor"));
  for (const { file } of vendored) copyFileSync(join(tarballs, file), join(folder, "vendor", file));
}
