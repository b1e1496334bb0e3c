import { usageError } from "@spindrift/core";
import { table } from "../output/table.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { loadTemporal } from "../runtime/temporal.ts";

export const run: Handler = async ({ engine, terminal }, [action = "list", id]) => {
  if (["use", "remove"].includes(action) === (id === undefined)) {
    const fault = id === undefined ? "needs the id of a key" : "takes no key";
    throw usageError(`\`temporal-keys ${action}\` ${fault}`, "`spindrift temporal-keys` lists them.");
  }
  const { keyFileOf, listKeys, addKey, useKey, removeKey } = await loadTemporal(engine);
  const file = keyFileOf(engine);
  const added = action === "add" ? addKey(file) : undefined;
  if (id !== undefined) (action === "use" ? useKey : removeKey)(file, id);

  const all = listKeys(file).map((id, index) => ({ id, encrypts: index === 0 }));
  const rows = all.map(({ id, encrypts }) => [id, encrypts ? "encrypts and decrypts" : "decrypts"]);
  terminal.result({ file, keys: all }, (paint) =>
    all.length > 0 ? `${file}\n${table(paint, ["KEY", "USE"], rows)}` : `There are no keys in ${file} yet.`,
  );
  const next = added && all.length > 1 ? ` Then run \`spindrift temporal-keys use ${added}\`.` : "";
  if (action !== "list") terminal.note(`Copy the file to every host that runs a worker or a command.${next}`);
  return EXIT.done;
};
