import type { Argument, Command, Option } from "commander";
import { COLUMNS } from "../output/choices.ts";

type Candidate = readonly [word: string, help?: string];
type Answer = "files" | "folders" | readonly Candidate[];

/** Where the cursor stands, after the words before it. */
interface Place {
  readonly command: Command;
  /** The option whose value comes next. */
  readonly pending: Option | undefined;
  readonly position: number;
  readonly optionsEnded: boolean;
  readonly configDir: string | undefined;
}

/** What may stand for the last of `words`, read off the program itself, in the form that the scripts expect. */
export async function complete(program: Command, words: readonly string[]): Promise<string> {
  const last = words.at(-1) ?? "";
  const [, flag, current = last] = /^(--[^=]+)=(.*)$/s.exec(last) ?? [];
  const answer = await answerAt(locate(program, [...words.slice(0, -1), ...(flag ? [flag] : [])]), current);
  if (typeof answer === "string") return `${answer}\n`;
  const lines = answer
    .filter(([word]) => word.startsWith(current) && !/\p{Cc}/u.test(word))
    .map(([word, help = ""]) => `${word}\t${help.replace(/\p{Cc}/gu, " ")}\n`);
  return `words\n${lines.join("")}`;
}

function optionsOf(command: Command | null): Option[] {
  return command ? [...command.options, ...optionsOf(command.parent)] : [];
}

function locate(program: Command, words: readonly string[]): Place {
  let command = program;
  let pending: Option | undefined;
  let position = 0;
  let optionsEnded = false;
  let configDir: string | undefined;
  for (const word of words.flatMap((one) => /^(--[^=]+)=(.*)$/s.exec(one)?.slice(1) ?? one)) {
    if (pending) {
      if (pending.long === "--config-dir") configDir = word;
      pending = undefined;
    } else if (word === "--") optionsEnded = true;
    else if (word.startsWith("-") && !optionsEnded) {
      pending = optionsOf(command).find(
        ({ short, long, required }) => required && (word === short || word === long),
      );
    } else {
      const inner = position === 0 ? command.commands.find((one) => one.name() === word) : undefined;
      if (inner) command = inner;
      else if (word !== "help" || command !== program) position++;
    }
  }
  return { command, pending, position, optionsEnded, configDir };
}

async function answerAt(place: Place, current: string): Promise<Answer> {
  const { command, pending, position, optionsEnded } = place;
  if (pending) return valuesFor(/<(.+)>/.exec(pending.flags)?.[1] ?? "", pending, place, current);
  const help = command.createHelp();
  help.showGlobalOptions = true;
  if (current.startsWith("-") && !optionsEnded) {
    const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
    return options.map(({ long, short = "", description }) => [long ?? short, description]);
  }
  const commands = (position === 0 ? help.visibleCommands(command) : []).map(
    (one): Candidate => [one.name(), one.description()],
  );
  const slots = command.registeredArguments;
  const slot = slots[position] ?? slots.find(({ variadic }) => variadic);
  const values = slot ? await valuesFor(slot.name(), slot, place, current) : [];
  return typeof values === "string" ? values : [...commands, ...values];
}

/** What a value may be follows from its choices, or else from its placeholder in the help. */
async function valuesFor(
  placeholder: string,
  { argChoices }: Option | Argument,
  { configDir }: Place,
  current: string,
): Promise<Answer> {
  if (argChoices) return argChoices.map((choice) => [choice]);
  if (["map", "file", "flags"].includes(placeholder)) return "files";
  if (placeholder === "dir") return "folders";
  if (placeholder === "level") return ["debug", "info", "warning", "error", "quiet"].map((level) => [level]);
  if (placeholder === "columns") return COLUMNS.map((column) => [current.replace(/\w*$/, column)]);
  if (!["profile", "provider", "target", "pattern", "driver"].includes(placeholder)) return [];

  // Reading the files loads no driver and opens no connection.
  const { loadConfig, OWN_DRIVERS } = await import("@spindrift/config");
  const { main, providers, profiles } = await loadConfig({ directory: configDir, offline: true });
  if (placeholder === "profile")
    return Array.from(profiles.values(), ({ name, provider }) => [name, `on ${provider.id}`]);
  if (placeholder === "driver") {
    const { isJsonObject } = await import("@spindrift/core");
    const configured = isJsonObject(main.values.drivers) ? Object.keys(main.values.drivers) : [];
    return [...new Set([...Object.keys(OWN_DRIVERS), ...configured])].map((name) => [name]);
  }
  return Array.from(providers.values(), ({ id, driver }) => [
    placeholder === "pattern" ? `${id}:` : id,
    driver,
  ]);
}
