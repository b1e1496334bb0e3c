import { library } from "../../tsup.base.ts";

export default {
  ...library,
  entry: { index: "src/index.ts", schedule: "src/runtime/scheduler/schedule.ts" },
};
