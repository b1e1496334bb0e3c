import { defineDriver } from "@spindrift/core";
import { type Client, connect } from "./api/client.ts";
import * as wire from "./api/wire.ts";
import { functions, images, locations } from "./functions/index.ts";
import { actions } from "./kinds/machine/actions.ts";
import { addresses } from "./kinds/machine/addresses.ts";
import { check } from "./kinds/machine/check.ts";
import { create } from "./kinds/machine/create.ts";
import { destroy, destroyArgs, parts } from "./kinds/machine/destroy.ts";
import { diff } from "./kinds/machine/diff.ts";
import { elsewhere } from "./kinds/machine/elsewhere.ts";
import { finish, unfinished } from "./kinds/machine/finish.ts";
import { list, read } from "./kinds/machine/list.ts";
import { mark } from "./kinds/machine/mark.ts";
import { overlaps } from "./kinds/machine/overlaps.ts";
import { type Spec, spec } from "./kinds/machine/spec.ts";
import { update } from "./kinds/machine/update.ts";
import { power } from "./model/power.ts";
import { type Settings, settings } from "./settings.ts";
import { unreported } from "./unreported.ts";

export default defineDriver<Settings, Client, Spec>({
  contract: 1,
  name: "proxmox",
  settings,
  concurrency: 8,
  connect,
  close: ({ api }) => api.close(),
  async ping({ api }, { signal }) {
    await api.get("/version", wire.record, signal);
  },
  machines: {
    spec,
    list,
    read,
    check,
    create,
    finish,
    unfinished,
    mark,
    parts,
    destroy,
    destroyArgs,
    overlaps,
    elsewhere,
    power,
    addresses,
    diff,
    unreported,
    update,
    login: ({ parameters }) => ({ usernames: [parameters.ciuser ?? "root"] }),
    images,
    locations,
    actions,
  },
  functions,
});
