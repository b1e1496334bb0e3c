import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import ts from "typescript";
import { isDriver, type Package, ROOT } from "./workspace.ts";

/** One thing that users can import. */
interface Entry {
  readonly owner: Package;
  /** Such as `@spindrift/testkit/memory`. */
  readonly specifier: string;
  readonly source: string;
  readonly types: string;
}

export interface Declared extends Entry {
  readonly text: string;
}

function entriesOf(owner: Package): Entry[] {
  const { folder, manifest } = owner;
  return Object.entries(manifest.exports ?? {}).flatMap(([path, { types, "@spindrift/source": source }]) =>
    source && types
      ? {
          owner,
          specifier: join(manifest.name, path),
          source: join(folder, source),
          types: join(folder, types),
        }
      : [],
  );
}

/** A driver's client, settings and spec types are its own affair, and must be free to change. */
const DRIVER_TYPES = `import type { Driver } from "@spindrift/core";

declare const driver: Driver;

export { driver as default };
`;

const declarationOf = (source: string): string => source.replace(/(\.d)?\.ts$/, ".d.ts");

/** One declaration file for each entry. A single compiler run for all is many times faster than one each. */
export async function declare(packages: readonly Package[]): Promise<Declared[]> {
  const entries = packages.flatMap(entriesOf);
  const emit = emitter(entries.filter(({ owner }) => !isDriver(owner)).map(({ source }) => source));

  async function rollUp(entry: Entry): Promise<Declared> {
    if (isDriver(entry.owner)) return { ...entry, text: DRIVER_TYPES };
    const { name, dependencies, peerDependencies } = entry.owner.manifest;
    const installed = Object.keys({ ...dependencies, ...peerDependencies });
    function resolveId(id: string, importer: string | undefined): string | false {
      if (!importer) return id;
      if (id.startsWith(".")) return declarationOf(resolve(dirname(importer), id));
      if (id.startsWith("node:") || installed.some((one) => `${id}/`.startsWith(`${one}/`))) return false;
      throw new Error(`The types of ${name} need ${id} (in ${importer}), which its users will not have`);
    }
    const build = await rollup({
      input: declarationOf(entry.source),
      plugins: [{ name: "declarations", resolveId, load: emit }, dts()],
      treeshake: { moduleSideEffects: false },
      onwarn(warning) {
        if (warning.code !== "UNUSED_EXTERNAL_IMPORT") throw new Error(`${name}: ${warning.message}`);
      },
    });
    const { output } = await build.generate({ format: "es" });
    return { ...entry, text: output[0].code };
  }
  return Promise.all(entries.map(rollUp));
}

/** Gives the text of a `.d.ts` file from the source file beside which it would lie. */
function emitter(roots: readonly string[]): (path: string) => string {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.base.json"), ts.sys.readFile);
  const program = ts.createProgram(roots, {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT).options,
    typeRoots: [join(ROOT, "node_modules/@types")],
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
  });
  return (path) => {
    const source = program.getSourceFile(path.replace(/\.d\.ts$/, ".ts"));
    if (!source) throw new Error(`${path} has no source file`);
    let text = "";
    const { diagnostics } = program.emit(source, (_, emitted) => {
      text = emitted;
    });
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
    return text;
  };
}

export async function writeDeclarations(packages: readonly Package[]): Promise<void> {
  for (const { types, text } of await declare(packages)) {
    mkdirSync(dirname(types), { recursive: true });
    writeFileSync(types, text);
  }
}
