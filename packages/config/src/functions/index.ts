import type { SaltFunction, SaltModule } from "./define.ts";
import { hostFilter } from "./host-filter.ts";
import { botoSecgroup, botoVpc } from "./modules/boto.ts";
import { cmd } from "./modules/cmd.ts";
import { config } from "./modules/config.ts";
import { cp } from "./modules/cp.ts";
import { defaults } from "./modules/defaults.ts";
import { dnsutil } from "./modules/dnsutil.ts";
import { environ } from "./modules/environ.ts";
import { file } from "./modules/file.ts";
import { grains } from "./modules/grains.ts";
import { hashutil } from "./modules/hashutil.ts";
import { http } from "./modules/http.ts";
import { jinja } from "./modules/jinja.ts";
import { log } from "./modules/log.ts";
import { match } from "./modules/match.ts";
import { network } from "./modules/network.ts";
import { pillar } from "./modules/pillar.ts";
import { random } from "./modules/random.ts";
import { sdb } from "./modules/sdb.ts";
import { slsutil } from "./modules/slsutil.ts";
import { test } from "./modules/test.ts";

const MODULES: Readonly<Record<string, SaltModule>> = {
  boto_secgroup: botoSecgroup,
  boto_vpc: botoVpc,
  cmd,
  config,
  cp,
  defaults,
  dig: dnsutil,
  dnsutil,
  environ,
  file,
  grains,
  hashutil,
  http,
  jinja,
  log,
  match,
  network,
  pillar,
  random,
  sdb,
  slsutil,
  test,
};

export const SALT_FUNCTIONS: ReadonlyMap<string, SaltFunction> = new Map(
  Object.entries(MODULES).flatMap(([module, functions]) =>
    Object.entries(functions).map(([name, definition]) => [`${module}.${name}`, definition] as const),
  ),
);

/** What a map, a provider, a profile, a pillar file or user data can call. A target's templates also have its own. */
export const TEMPLATE_FUNCTIONS: readonly string[] = [...SALT_FUNCTIONS.keys()];

export function findFunction(name: string): SaltFunction | undefined {
  return name.startsWith("filters.") ? hostFilter(name) : SALT_FUNCTIONS.get(name);
}
