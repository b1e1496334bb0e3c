import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Commands by their pattern. Each handler is given the pattern's groups. */
export type Commands<Context, Reply> = readonly (readonly [
  pattern: RegExp,
  handler: (context: Context, ...groups: string[]) => Reply,
])[];

export function dispatch<Context, Reply>(
  commands: Commands<Context, Reply>,
  context: Context,
  command: string,
): Reply | undefined {
  for (const [pattern, handler] of commands) {
    const match = pattern.exec(command);
    if (match) return handler(context, ...match.slice(1).map((group) => group ?? ""));
  }
  return undefined;
}

/** The name under which NAPALM's test suite records the reply to a command. */
export const recordedName = (command: string): string => command.replace(/[^a-zA-Z0-9]/g, "_").slice(0, 150);

export function recorded(folder: string, file: string): string | undefined {
  const path = join(folder, file);
  return existsSync(path) ? readFileSync(path, "utf8").replaceAll("\r\n", "\n") : undefined;
}
