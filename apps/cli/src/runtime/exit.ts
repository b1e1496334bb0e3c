/** After a signal, the code is 128 and its number. */
export const EXIT = {
  done: 0,
  /** Something failed, or a provider could not be read. */
  failed: 1,
  /** Bad usage or configuration. Nothing was touched. */
  usage: 2,
  /** `plan --check` found changes. */
  changes: 3,
} as const;
