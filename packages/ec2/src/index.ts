import { defineDriver } from "@spindrift/core";
import { connect } from "./api/client.ts";
import { functions } from "./functions/index.ts";
import { actions } from "./kinds/machine/actions.ts";
import { images, locations, sizes } from "./kinds/machine/catalogue.ts";
import { overlaps } from "./kinds/machine/check/handover.ts";
import { check } from "./kinds/machine/check.ts";
import { create } from "./kinds/machine/create.ts";
import { destroy } from "./kinds/machine/destroy.ts";
import { diff, update } from "./kinds/machine/diff.ts";
import { elsewhere } from "./kinds/machine/elsewhere.ts";
import { finish, unfinished } from "./kinds/machine/finish.ts";
import { list } from "./kinds/machine/list.ts";
import { mark } from "./kinds/machine/mark.ts";
import { power } from "./kinds/machine/power.ts";
import { unreported } from "./kinds/machine/shared/compare/index.ts";
import { spec } from "./kinds/machine/spec.ts";
import { current, INSTANCES, read, summary } from "./model/instances.ts";
import { discard, leftovers } from "./model/ownership.ts";
import { parts } from "./model/parts.ts";
import { lostByStop } from "./model/power.ts";
import { settings } from "./settings.ts";

const USERNAMES = ["ec2-user", "centos", "ubuntu", "admin", "bitnami", "root"];

export default defineDriver({
  contract: 1,
  name: "ec2",
  settings,
  concurrency: 32,
  connect,
  close: (client) => client.close(),
  async ping(client, { signal }) {
    // The one action that every policy for this driver allows.
    await client.ec2({ region: client.settings.location, signal }, INSTANCES.action, { MaxResults: 5 });
  },
  functions,
  machines: {
    spec,
    list,
    read,
    check,
    create,
    finish,
    unfinished,
    mark,
    destroy,
    parts,
    overlaps,
    elsewhere,
    leftovers,
    discard,
    power,
    lostByStop,
    async addresses(client, request) {
      const { privateIps, publicIps } = (await current(client, request)).machine;
      return { privateIps, publicIps };
    },
    diff,
    unreported,
    update,
    login: ({ ssh_interface }) => ({
      usernames: USERNAMES,
      interface: ssh_interface?.startsWith("private") ? "private" : "public",
    }),
    summary,
    images,
    sizes,
    locations,
    actions,
  },
});
