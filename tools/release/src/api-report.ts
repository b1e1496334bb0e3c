import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

/** Reports by file name. */
export type Reports = ReadonlyMap<string, string>;

/** Sorted and without comments, so that moving code or rewording its help is no change. */
export function reportOf(specifier: string, declarations: string): [file: string, text: string] {
  const source = ts.createSourceFile("index.d.ts", declarations, ts.ScriptTarget.Latest);
  const printer = ts.createPrinter({ removeComments: true });
  const print = (node: ts.Node): string => printer.printNode(ts.EmitHint.Unspecified, node, source);
  const exported = source.statements
    .filter(ts.isExportDeclaration)
    .flatMap((statement) => {
      const { exportClause, moduleSpecifier } = statement;
      if (!exportClause || !ts.isNamedExports(exportClause)) return print(statement);
      const from = moduleSpecifier ? ` from ${print(moduleSpecifier)}` : "";
      return exportClause.elements.map((element) => `export { ${print(element)} }${from};`);
    })
    .sort();
  const declared = source.statements
    .filter((statement) => !ts.isExportDeclaration(statement) && !ts.isImportDeclaration(statement))
    .map(print)
    .sort();
  const fenced = (lines: string): string => `\`\`\`ts\n${lines}\n\`\`\``;
  const sections = [
    `# ${specifier}`,
    "Written by `npm run api:update`. A changed or removed line may break users.",
    "## Exports",
    fenced(exported.join("\n")),
    "## Declarations",
    fenced(declared.join("\n\n")),
  ];
  return [`${specifier.replace("@spindrift/", "").replaceAll("/", "-")}.md`, `${sections.join("\n\n")}\n`];
}

export function writeReports(folder: string, reports: Reports): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [file, text] of reports) writeFileSync(join(folder, file), text);
}

/** The files of `folder` that are missing, out of date or left over. */
export function staleReports(folder: string, reports: Reports): string[] {
  const kept = existsSync(folder) ? readdirSync(folder) : [];
  return [...new Set([...kept, ...reports.keys()])].filter(
    (file) => !kept.includes(file) || readFileSync(join(folder, file), "utf8") !== reports.get(file),
  );
}
