import { parseYaml } from "@spindrift/config";

/** Reads the `nested` outputter's text back into a tree. Every scalar is text. */
function readNested(lines) {
  const margin = lines[0]?.search(/\S/);
  const blocks = [];
  for (const line of lines.filter((one) => one.slice(margin) !== "----------")) {
    if (line.search(/\S/) === margin) blocks.push([line.trim(), []]);
    else blocks.at(-1)[1].push(line);
  }
  if (blocks.every(([head]) => head.endsWith(":"))) {
    return Object.fromEntries(blocks.map(([head, body]) => [head.slice(0, -1), readNested(body)]));
  }
  if (!/^(- |\|_)/.test(blocks[0][0])) return blocks.map(([head]) => head).join("\n");
  return blocks.map(([head, body]) => (head === "|_" ? readNested(body) : head.slice(2)));
}

const READERS = {
  json: JSON.parse,
  yaml: parseYaml,
  nested: (text) => readNested(text.trimEnd().split("\n")),
};

/** A run's exit code, what it printed up to the end of its prompt, and its result. */
export function readRun({ code, stdout }, format) {
  const [, said = "", result] =
    /^(.*Proceed\? \[N\/y\] (?:\.\.\. proceeding\n)?|No machines.*\n)?(.*)$/s.exec(stdout);
  return { code, said, data: result === "" ? undefined : READERS[format](result) };
}

/** Blanks what moto makes up afresh for each account and instance. */
export function withoutInventions(run) {
  const stdout = run.stdout
    .replace(/\b(i|vol|eni|eni-attach|subnet|vpc|sg)-[0-9a-f]{8,}/g, "$1-ID")
    .replace(/\b\d+([.-])\d+\1\d+\1\d+\b/g, "ADDRESS")
    .replace(/'?\b(\w\w:){5}\w\w\b'?/g, "MAC")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/\b(\d)\1{10}\d\b/g, "ACCOUNT")
    .replace(/-DEL[0-9a-f]{32}/g, "-DEL");
  return { ...run, stdout };
}
