const TAKES_A_VALUE = ["-c", "--config-dir", "--out", "-l", "--log-level"];

/** The arguments for `cloud`, if that is the command. Global options may stand before it. */
export function cloudArguments(argv: readonly string[]): string[] | undefined {
  let index = 0;
  while (argv[index]?.startsWith("-")) index += TAKES_A_VALUE.includes(argv[index] ?? "") ? 2 : 1;
  return argv[index] === "cloud" ? argv.filter((_, at) => at !== index) : undefined;
}
