import { matchesGlob } from "@spindrift/config";
import { DriverError, type Json, oneOrMany, text } from "@spindrift/core";
import * as z from "zod";
import { gateRead } from "../../runtime/gate.ts";
import { inDriverJob } from "../job/calls.ts";
import { describeTable, type FunctionInfo } from "../job/describe.ts";
import { defineEntry, type Entry } from "../job/job.ts";
import { listMachines } from "./machines.ts";

function manual({ doc, args }: FunctionInfo): string {
  const lines = args.map(({ name, help }) => `  ${name}${help ? `: ${help}` : ""}`);
  return [doc, ...(lines.length > 0 ? ["", "Arguments:", ...lines] : [])].join("\n");
}

type View = (found: readonly FunctionInfo[]) => Json;
const names: View = (found) => found.map(({ name }) => name);
const manuals: View = (found) => Object.fromEntries(found.map((info) => [info.name, manual(info)]));
const modules: View = (found) => [
  ...new Set(found.flatMap(({ name }) => (name.includes(".") ? name.split(".", 1) : []))),
];

function index(doc: string, kind: FunctionInfo["kind"], view: View): Entry {
  return defineEntry({
    doc,
    args: z.object({
      names: oneOrMany(text).default(["*"]).describe("Modules, names or globs. Default: all"),
    }),
    rest: "names",
    readOnly: true,
    verbatim: true,
    async run({ table }, args) {
      // `virt` stands for `virt.*`, as in Salt.
      const globs = args.names.flatMap((name) => [name, `${name.replace(/\.$/, "")}.*`]);
      return view(
        describeTable(table).filter(
          (info) => info.kind === kind && globs.some((glob) => matchesGlob(info.name, glob)),
        ),
      );
    },
  });
}

export const SYSTEM_FUNCTIONS: Readonly<Record<string, Entry>> = {
  "test.ping": {
    doc: "Prove, by a real exchange, that the target answers and accepts the login.",
    args: z.object({}),
    readOnly: true,
    async run(job) {
      const { driver } = job.table;
      if (driver.ping) {
        // The driver's own limit goes first, since its error says more.
        await inDriverJob(job, (inJob, { client, limits }) =>
          gateRead(job.session, inJob, "The ping", limits.timeoutMs * 2, async (op) =>
            driver.ping?.(client, op),
          ),
        );
      } else if (driver.machines) {
        await listMachines(job, { detail: false });
      } else {
        throw new DriverError("unsupported", `The ${driver.name} driver has no way to ping its target`);
      }
      return true;
    },
  },
  "sys.list_functions": index("List the target's functions.", "function", names),
  "sys.list_modules": index("List the modules of the target's functions.", "function", modules),
  "sys.doc": index("Describe functions and their arguments.", "function", manuals),
  "sys.list_state_functions": index("List the target's states.", "state", names),
  "sys.list_state_modules": index("List the modules of the target's states.", "state", modules),
  "sys.state_doc": index("Describe states and their arguments.", "state", manuals),
};
