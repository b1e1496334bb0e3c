/** Salt's names for the levels, each with the least severe kind of line that it shows. */
export const LOG_LEVELS = {
  all: "debug",
  garbage: "debug",
  trace: "debug",
  debug: "debug",
  profile: "info",
  info: "info",
  warning: "warn",
  error: "error",
  critical: "error",
  quiet: "error",
} as const;
export type LogLevel = keyof typeof LOG_LEVELS;
