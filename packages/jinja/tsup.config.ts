import { library } from "../../tsup.base.ts";

export default { ...library, entry: { index: "src/index.ts", python: "src/python/index.ts" } };
