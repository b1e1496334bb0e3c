// The same rule as the worker's policy.py, which has the last word. The engine must know before there is a worker.

const SHOWS = /^\s*(sh|sho|show|display|dir|more|ping|traceroute)(\s|$)/i;
const SECOND_COMMAND = /[\p{Cc};>`]|\$\(/u;
const FILTER = new RegExp(
  String.raw`^\s*(i|in|inc|incl|inclu|includ|include|e|ex|exc|excl|exclude|b|be|beg|begin|s|se|sec|sect|section|count` +
    String.raw`|match|except|find|last|trim|display|compare|resolve|no-more|json|json-pretty|xml|format|nz|wc|head|tail|grep|egrep)(\s|$)`,
  "i",
);
const WRITER = /^(red|tee|sa|ap|req|file|util|vsh|email|source|bash|sh\b|xargs)/i;

/** Whether a command shows something, starts no other, and pipes only to filters. */
export function onlyShows(command: unknown): boolean {
  if (typeof command !== "string" || !SHOWS.test(command) || SECOND_COMMAND.test(command)) return false;
  const parts = command.replace(/(?<=\s)"[^"]*"/g, '""').split("|");
  return parts.slice(1).every((after, index) => {
    // As in `include ntp|snmp`.
    const isInPattern = index > 0 && !/\s$/.test(parts[index] ?? "") && !/^\s/.test(after);
    return isInPattern ? !WRITER.test(after) : FILTER.test(after);
  });
}
