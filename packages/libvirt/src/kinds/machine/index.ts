import type { Machines } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { mark } from "../../model/domain/metadata.ts";
import { discard, leftovers } from "../../model/volume/journal.ts";
import { addresses } from "./addresses.ts";
import { check } from "./check.ts";
import { create } from "./create.ts";
import { destroy, parts } from "./destroy.ts";
import { diff, update } from "./diff.ts";
import { finish } from "./finish.ts";
import { list, read } from "./list.ts";
import { power } from "./power.ts";
import { type Spec, spec } from "./spec.ts";

/** Cloud images give their keys to a user of their own, and turn root away. */
const IMAGE_USERS = [
  "debian",
  "ubuntu",
  "cloud-user",
  "rocky",
  "almalinux",
  "fedora",
  "opensuse",
  "alpine",
  "arch",
  "root",
];

export const machines: Machines<Client, Spec> = {
  spec,
  list,
  read,
  check,
  create,
  finish,
  mark,
  parts,
  destroy,
  leftovers,
  discard,
  power,
  addresses,
  diff,
  update,
  login: ({ base_domain }) => ({ usernames: base_domain ? ["root"] : IMAGE_USERS, interface: "any" }),
  summary: ({ details }) => details,
};
