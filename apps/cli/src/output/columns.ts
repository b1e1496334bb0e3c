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
