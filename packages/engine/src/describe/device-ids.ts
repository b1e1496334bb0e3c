// A master's pillar is mostly for minions. Its text says which ids could be devices, so that the rest is never rendered.
import { type Config, readTree, type Site, type WrittenTarget } from "@spindrift/config";
import { matchesId } from "../salt/call/targets.ts";

const PROXY = /\bproxytype\b|^["']?proxy["']?\s*:/m;
const READS_ELSEWHERE = /\b(slsutil\.renderer|cp\.get_|file\.read|defaults\.get|cmd\.(run|shell))/;
/** A line of entries that only a render could tell. */
const PRINTED = /^[ \t]*\{\{[^\n]*\}\}[ \t]*$/m;
const DEVICE_ROSTERS: readonly unknown[] = ["file", "pillar", "ansible", "netbox"];

/** Errs towards yes. Undefined if the site can have no device at all. */
export async function deviceTest(config: Config, site: Site): Promise<((id: string) => boolean) | undefined> {
  const settings = { ...config.master.values, ...config.main.values };
  if (DEVICE_ROSTERS.includes(settings.proxy_roster ?? settings.roster)) return () => true;

  const pillar = await readTree(config, site, "pillar");
  let isMentioned: boolean | undefined;
  // Reading a file that cannot be read is what shows it.
  const mayHide = (): boolean =>
    (isMentioned ??=
      site.files.some(({ file, role }) => role === "pillar" && PROXY.test(site.read(file))) ||
      site.unread().some(({ at }) => at.line === undefined));
  const top = await pillar.follow(pillar.tops);
  // A top file that prints or imports its entries has more than its text shows.
  if (top.sources.some((source) => PRINTED.test(source) || /\{%-?\s*include\b/.test(source)) && mayHide())
    return () => true;

  const defining: WrittenTarget[] = [];
  for (const target of pillar.targets) {
    const { sources, isPartial } = await pillar.follow(target.files);
    const isOpen =
      target.isPartial ||
      isPartial ||
      sources.some((source) => source === "" || READS_ELSEWHERE.test(source) || PRINTED.test(source));
    if (sources.some((source) => PROXY.test(source)) || (isOpen && mayHide())) defining.push(target);
  }
  if (defining.length === 0 && !mayHide()) return undefined;
  return (id) => defining.some(({ matcher }) => !matcher || matchesId(matcher, id) !== false);
}
