// What Salt's formulas build their settings with. Most of it changes an argument, which a host function cannot do.
import { fail } from "../errors.ts";
import { Walk } from "../limits.ts";
import { findAttribute } from "../python/access.ts";
import { DICT_METHODS, LIST_METHODS } from "../python/collections.ts";
import { repr } from "../python/print.ts";
import { type Builtin, bind, builtin, NO_KEYWORDS, table } from "../python/signature.ts";
import { type Held, heldBy, listOf } from "../python/spellings.ts";
import { asDict, asString, Dict, defined, Instance, iterate, truthy, type Value } from "../python/values.ts";
import { valueSet } from "./collections.ts";

/** Charges the render for a value. */
type Account = <Made extends Value>(value: Made) => Made;

function deepCopy(value: Value, account: Account, walk = new Walk(), depth = 0): Value {
  walk.visit(depth, undefined);
  const inner = ([item, spelt]: Held): Held => [deepCopy(item, account, walk, depth + 1), spelt];
  if (Array.isArray(value)) return account(listOf(heldBy(value).map(inner)));
  if (value instanceof Dict)
    return account(new Dict(value.entries().map((entry) => listOf(heldBy(entry).map(inner)))));
  return defined(value);
}

/** Salt's `dictupdate.update`: lays `higher` over `lower`, in place. */
function update(lower: Dict, higher: Dict, joinLists: boolean, account: Account): Dict {
  const walk = new Walk();
  function merged(under: Value | undefined, over: Value, depth: number): Value {
    walk.visit(depth, undefined);
    if (under instanceof Dict && over instanceof Dict) {
      for (const entry of account(over).entries()) {
        const [key, item] = entry;
        const value = merged(under.get(key), item, depth + 1);
        under.put(value === item ? entry : [key, value]);
      }
      return under;
    }
    if (!joinLists || !Array.isArray(under) || !Array.isArray(over)) return over;
    const known = valueSet(under);
    return account(
      listOf([...heldBy(deepCopy(under, account)), ...heldBy(over).filter(([item]) => !known.has(item))]),
    );
  }
  return asDict(merged(lower, higher, 0));
}

function mergeFunctions(account: Account): ReadonlyMap<string, Builtin<null>> {
  const copy = (value: Value): Dict => asDict(deepCopy(value, account));
  const over = (lower: Value, higher: Value, joinLists: Value): Dict =>
    update(asDict(lower), asDict(higher), truthy(joinLists), account);
  const orEmpty = (value: Value, convertNone: Value): Value =>
    value === null && truthy(convertNone) ? new Dict() : value;
  const destination = (value: Value, inPlace: Value, convertNone: Value): Dict =>
    truthy(inPlace) ? asDict(value) : copy(orEmpty(value, convertNone));

  function mergeBy(strategy: Value, lower: Value, higher: Value, joinLists: Value): Dict {
    if (strategy === "list") {
      const both = ([key, item]: [Value, Value]): Value[] => {
        const other = asDict(higher).get(key);
        return [key, other === undefined ? item : [item, other]];
      };
      return account(new Dict(asDict(lower).entries().map(both)));
    }
    if (strategy === "overwrite") {
      for (const entry of asDict(higher).entries())
        if (asDict(lower).entry(entry[0])) asDict(lower).put(entry);
    } else if (strategy !== "smart" && strategy !== "recurse" && strategy !== "none") {
      fail(
        `the strategy ${repr(strategy)} is not supported. There are smart, recurse, overwrite, list and none`,
      );
    }
    return over(copy(lower), higher, strategy !== "none" && joinLists);
  }

  const updateInPlace = builtin<null>(
    "dest upd recursive_update? merge_lists?",
    (_, dest, higher, recursive = true, joinLists = false) => {
      if (truthy(recursive)) return over(dest, higher, joinLists);
      for (const entry of asDict(higher).entries()) asDict(dest).put(entry);
      return dest;
    },
  );

  return table<null>({
    "defaults.deepcopy": builtin("source", (_, source) => deepCopy(source, account)),
    "defaults.merge": builtin(
      "dest src merge_lists? in_place? convert_none?",
      (_, dest, src, joinLists = false, inPlace = true, convertNone = true) =>
        over(destination(dest, inPlace, convertNone), orEmpty(src, convertNone), joinLists),
    ),
    "defaults.update": builtin(
      "dest defaults merge_lists? in_place? convert_none?",
      (_, dest, defaults, joinLists = true, inPlace = true, convertNone = true) => {
        const nodes = destination(dest, inPlace, convertNone);
        for (const [name, own] of nodes.entries())
          nodes.set(name, over(copy(orEmpty(defaults, convertNone)), orEmpty(own, convertNone), joinLists));
        return nodes;
      },
    ),
    "slsutil.merge": builtin(
      "obj_a obj_b strategy? renderer? merge_lists?",
      (_, lower, higher, strategy = "smart", _renderer = "yaml", joinLists = false) =>
        mergeBy(strategy, lower, higher, joinLists),
    ),
    "slsutil.merge_all": builtin(
      "lst strategy? renderer? merge_lists?",
      (_, layers, strategy = "smart", _renderer = "yaml", joinLists = false) =>
        iterate(layers).reduce((lower, higher) => mergeBy(strategy, lower, higher, joinLists), new Dict()),
    ),
    "slsutil.update": updateInPlace,
    "napalm_formula.dictupdate": updateInPlace,
  });
}

/** Adds the merging functions to the host's `salt`, both as `salt['defaults.merge']` and as `salt.defaults.merge`. */
export function withMergeFunctions(salt: Value, account: Account): Instance {
  const functions = mergeFunctions(account);
  const layer = (host: Value | undefined, prefix: string): Instance =>
    new Instance(`salt.${prefix}`.slice(0, -1), {
      attribute(name) {
        const own = bind(null, functions.get(prefix + name));
        if (own) return own;
        const given = host === undefined ? undefined : findAttribute(host, name);
        const module = `${prefix}${name}.`;
        return [...functions.keys()].some((path) => path.startsWith(module)) ? layer(given, module) : given;
      },
    });
  return layer(salt, "");
}

/** A filter that replaces what stands at a path such as `a:b:c`, making the dicts on the way. */
function atPath(change: (present: Value, value: Value) => Value): Builtin {
  return builtin("keys value delimiter? ordered_dict?", (root, path, value, delimiter = ":") => {
    const keys = asString(path).split(asString(delimiter));
    const last = keys.pop() ?? "";
    const walk = new Walk();
    const parent = keys.reduce((dict, key, depth) => {
      walk.visit(depth, undefined);
      const found = dict.get(key);
      const inner = found instanceof Dict ? found : new Dict();
      dict.set(key, inner);
      return inner;
    }, asDict(root));
    parent.set(last, change(parent.get(last) ?? null, value));
    return root;
  });
}

function byListMethod(method: "append" | "extend"): Builtin {
  return atPath((present, value) => {
    const list = present ?? [];
    if (!Array.isArray(list)) return fail(`the key holds ${repr(list)}, which is not a list`);
    LIST_METHODS.get(method)?.(list, [value], NO_KEYWORDS);
    return list;
  });
}

export const PATH_FILTERS = table({
  append_dict_key_value: byListMethod("append"),
  extend_dict_key_value: byListMethod("extend"),
  set_dict_key_value: atPath((_, value) => value),
  update_dict_key_value: atPath((present, value) => {
    const dict = asDict(present ?? new Dict());
    DICT_METHODS.get("update")?.(dict, [value], NO_KEYWORDS);
    return dict;
  }),
});
