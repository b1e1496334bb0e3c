import { defineDriver } from "@spindrift/core";
import { type Client, connect, get } from "./api/client.ts";
import { subscriptionRecord } from "./api/wire.ts";
import { functions } from "./functions/index.ts";
import { actions } from "./kinds/machine/actions.ts";
import { images, locations, sizes } from "./kinds/machine/catalogue.ts";
import { check } from "./kinds/machine/check.ts";
import { create } from "./kinds/machine/create.ts";
import { destroy } from "./kinds/machine/destroy.ts";
import { diff } from "./kinds/machine/diff.ts";
import { elsewhere } from "./kinds/machine/elsewhere.ts";
import { finish, unfinished } from "./kinds/machine/finish.ts";
import { discard, leftovers } from "./kinds/machine/leftovers.ts";
import { list } from "./kinds/machine/list.ts";
import { mark } from "./kinds/machine/mark.ts";
import { overlaps } from "./kinds/machine/overlaps.ts";
import { parts } from "./kinds/machine/parts.ts";
import { power } from "./kinds/machine/power.ts";
import { destroyArgs } from "./kinds/machine/shared/destroy-plan.ts";
import { adminOf } from "./kinds/machine/shared/guest.ts";
import { type Spec, spec } from "./kinds/machine/spec.ts";
import { update } from "./kinds/machine/update.ts";
import { summary } from "./model/machine.ts";
import { addresses, read } from "./model/vm.ts";
import { type Settings, settings } from "./settings.ts";

export default defineDriver<Settings, Client, Spec>({
  contract: 1,
  name: "azure",
  settings,
  concurrency: 16,
  connect,
  close: (client) => client.close(),
  async ping(client, request) {
    await get(client, { path: client.subscription }, subscriptionRecord, request);
  },
  machines: {
    spec,
    ignoresCase: true,
    list,
    read,
    check,
    create,
    finish,
    unfinished,
    mark,
    parts,
    destroy,
    overlaps,
    destroyArgs,
    elsewhere,
    leftovers,
    discard,
    power,
    addresses,
    diff,
    update,
    login: (wanted) => ({ usernames: [adminOf(wanted)], interface: wanted.bootstrap_interface ?? "any" }),
    summary,
    images,
    sizes,
    locations,
    actions,
  },
  functions,
});
