import { arch, release, type } from "node:os";
import { basename } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { printable } from "../output/style.ts";
import { CLOUD_EXIT, Refusal } from "./exit.ts";
import { helpText, usageLine } from "./flags.ts";
import { parseArguments } from "./parse.ts";

/** salt-cloud's command line. What lies beyond the help and the version is imported on demand. */
export async function main(argv: readonly string[]): Promise<number> {
  const called = basename(process.argv[1] ?? "", ".js");
  const program = called.endsWith("-cloud") ? called : "spindrift cloud";
  try {
    const parsed = parseArguments(argv);
    const { help, version, versions_report } = parsed.given;
    if (help) return print(helpText(program));
    if (version) return print(`${program} ${manifest.version} (spindrift)`);
    if (versions_report) {
      return print(
        `spindrift: ${manifest.version}\n     Node: ${process.versions.node}\n   System: ${type()} ${release()} ${arch()}`,
      );
    }
    return await (await import("./execute.ts")).execute(parsed);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const lead = error.code === CLOUD_EXIT.usage ? `${usageLine(program)}\n\n${program}: error:` : "Error:";
    process.stderr.write(`${lead} ${printable(error.message)}\n`);
    return error.code;
  }
}

function print(text: string): number {
  process.stdout.write(`${text}\n`);
  return CLOUD_EXIT.done;
}
