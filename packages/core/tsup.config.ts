import { library } from "../../tsup.base.ts";

export default { ...library, entry: { index: "src/index.ts", kit: "src/kit/index.ts" } };
