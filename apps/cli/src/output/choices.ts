// The values that options take. They are apart from the code that renders them, which `--help` must not load.
export const FORMATS = ["table", "json", "yaml", "nested"] as const;
export type Format = (typeof FORMATS)[number];

export const INVENTORY_FORMATS = ["ansible", "ssh-config", "salt-roster"] as const;
export type InventoryFormat = (typeof INVENTORY_FORMATS)[number];

/** What `ls` can filter by, sort by and show. */
export const COLUMNS = [
  "name",
  "provider",
  "id",
  "state",
  "size",
  "image",
  "addresses",
  "driver",
  "status",
  "privateIps",
  "publicIps",
] as const;
export type Column = (typeof COLUMNS)[number];

/** Salt's log levels, from the one that shows most. */
export const LOG_LEVELS = [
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
export type LogLevel = (typeof LOG_LEVELS)[number];

export function shows(threshold: LogLevel, level: LogLevel): boolean {
  return LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(threshold);
}
