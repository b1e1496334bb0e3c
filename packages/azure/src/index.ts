import { defineDriver } from "@spindrift/core";
import { actions } from "./actions.ts";
import { images, locations, sizes } from "./catalogue.ts";
import { diff, update } from "./changes.ts";
import { check } from "./check.ts";
import { type Client, connect, get } from "./client.ts";
import { create } from "./create.ts";
import { destroy, destroyArgs } from "./destroy.ts";
import { finish } from "./finish.ts";
import { functions } from "./functions.ts";
import { adminOf } from "./guest.ts";
import { same } from "./ids.ts";
import { discard, leftovers } from "./interfaces.ts";
import { list } from "./list.ts";
import { summary } from "./machine.ts";
import { mark } from "./marks.ts";
import { power } from "./power.ts";
import { type Settings, settings } from "./settings.ts";
import { type Spec, spec } from "./spec.ts";
import { addresses, read } from "./vm.ts";
import { subscriptionRecord } from "./wire.ts";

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
    list,
    read,
    check,
    create,
    finish,
    mark,
    destroy,
    destroyArgs,
    elsewhere: ({ details: { resource_group: group } }, { resource_group: wanted = group }) =>
      same(String(group), String(wanted)) ? undefined : `the resource group ${group}`,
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
