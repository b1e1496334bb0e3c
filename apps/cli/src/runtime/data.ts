import { buffer } from "node:stream/consumers";
import { type LoadOptions, parseYaml } from "@spindrift/config";
import { decodeText, isJsonObject, readText, usageError } from "@spindrift/core";

/** The document of `--data`, in YAML or JSON. */
export async function readData(file: string): Promise<LoadOptions["data"]> {
  const name = file === "-" ? "standard input" : file;
  const values = parseYaml(file === "-" ? await readStandardInput() : readText(file), name);
  if (isJsonObject(values)) return { values, name };
  const fault = values === null ? "is empty" : "does not hold a mapping";
  throw usageError(`--data: ${name} ${fault}`, "Give a mapping with the keys providers, profiles or maps.");
}

const LARGEST_INPUT_MIB = 16;

export async function readStandardInput(): Promise<string> {
  async function* bounded(): AsyncGenerator<Buffer> {
    for await (const chunk of process.stdin) {
      if (process.stdin.bytesRead > LARGEST_INPUT_MIB * 2 ** 20)
        throw usageError(`Standard input is larger than the limit of ${LARGEST_INPUT_MIB} MiB`);
      yield chunk;
    }
  }
  if (process.stdin.isTTY) throw usageError("Standard input is a terminal", "Pipe the data in.");
  return decodeText(await buffer(bounded()), "standard input");
}
