import { defineDriver } from "@spindrift/core";
import { type Client, connect } from "./api/client.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import type { Spec } from "./kinds/machine/spec.ts";
import { type Settings, settings } from "./settings.ts";

export default defineDriver<Settings, Client, Spec>({
  contract: 1,
  name: "saltify",
  settings,
  connect,
  machines,
  functions,
});
