/** What a user's files may cost. Keep docs/configuration.md in step. */
export const LIMITS = {
  fileBytes: 16 * 1024 * 1024,
  nesting: 100,
  /** Values that aliases may add to one file. A long text counts once for every 64 characters. */
  aliasedValues: 2_000_000,
  includeDepth: 20,
  /** In one map, or in one family such as the providers. */
  files: 5_000,
  /** What one `file.find` may look at. */
  foundFiles: 200_000,
  extendsDepth: 100,
  machines: 100_000,
} as const;
