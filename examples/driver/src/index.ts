import { defineDriver } from "@spindrift/core";
import { close, connect } from "./api/client.ts";
import { machines } from "./kinds/machine/index.ts";
import { settings } from "./settings.ts";

export default defineDriver({ contract: 1, name: "acme", settings, connect, close, machines });
