/** Salt's log levels, from the one that shows most. */
export const LEVELS = [
  "all",
  "garbage",
  "trace",
  "debug",
  "profile",
  "info",
  "warning",
  "error",
  "critical",
  "quiet",
] as const;

export type Level = (typeof LEVELS)[number];

export function shows(threshold: Level, level: Level): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(threshold);
}
