import type { MatcherName } from "@spindrift/config";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addRolloutOptions, type RunnerFlags, seconds } from "./options.ts";

export const CALL_USAGE = "call <target> [function] [args...]";

const STATE_OUTPUTS = ["full", "terse", "mixed", "changes"].flatMap((mode) => [mode, `${mode}_id`]);

/** Salt's switches for how to read the target. */
const MATCHERS: readonly (readonly [flags: string, matcher: MatcherName, help: string])[] = [
  ["-L, --list", "list", "a list with commas"],
  ["-E, --pcre", "pcre", "a regular expression"],
  ["-G, --grain", "grain", "grain:glob"],
  ["-P, --grain-pcre", "grain_pcre", "grain:regex"],
  ["-I, --pillar", "pillar", "pillar:key:glob"],
  ["-J, --pillar-pcre", "pillar_pcre", "pillar:key:regex"],
  ["-S, --ipcidr", "ipcidr", "a subnet, matched against the ipv4 and ipv6 grains"],
  ["-C, --compound", "compound", "an expression such as 'kvm* and not G@arch:arm*'"],
  ["-N, --nodegroup", "nodegroup", "one of the master file's nodegroups"],
];

export interface CallFlags extends RunnerFlags {
  readonly matcher?: MatcherName;
  readonly delimiter?: string;
  readonly timeout?: number;
  readonly failhard?: boolean;
  readonly preview?: boolean;
  readonly skipUnsupported?: boolean;
  readonly stateOutput?: string;
  readonly stateVerbose?: boolean;
  readonly jobLog?: string | undefined;
}

export function addCallOptions(command: Command): Command {
  const switches = MATCHERS.map(([flags, matcher, help]) =>
    new Option(flags, `the target is ${help}`).implies({ matcher }),
  );
  const names = switches.map((option) => option.attributeName());
  for (const option of switches) {
    command.addOption(option.conflicts(names.filter((name) => name !== option.attributeName())));
  }
  return addRolloutOptions(command, "targets")
    .addOption(new Option("--batch-size <size>").hideHelp())
    .on("option:batch-size", (size: string) => command.setOptionValue("batch", size))
    .option("--delimiter <text>", "what stands for the colon in a grain or pillar target")
    .option("-t, --timeout <seconds>", "the deadline for each target; 0 for none", seconds)
    .option("--failhard", "start no further target after a failure")
    .option("--preview", "list the targets that match, and run nothing")
    .addOption(new Option("--preview-target").implies({ preview: true }).hideHelp())
    .option("--skip-unsupported", "leave out states that spindrift does not have, and those that need them")
    .addOption(new Option("--state-output <mode>", "how much to print of each state").choices(STATE_OUTPUTS))
    .option("--state-verbose <bool>", "false hides the states that needed no change", truth)
    .addOption(
      new Option("--job-log <file>", "append a masked JSON line for each target's result").conflicts(
        "detach",
      ),
    )
    .option("--no-proxy", "do the work in this process, even if `spindrift proxy` is running");
}

function truth(text: string): boolean {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  throw new InvalidArgumentError("Use true or false.");
}
