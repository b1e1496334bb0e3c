// `use` and `use_in`, by which one state takes another's arguments as its defaults.
import { matchesGlob } from "@spindrift/jinja/python";
import type { Report } from "../report.ts";
import { itemsOf, type Node, textOf } from "../tree.ts";
import type { Declaration } from "./declarations.ts";

const NOT_LENT = /^(names?|order|use(_in)?|onfail_stop|(require|watch|onfail|onchanges|prereq)(_in)?)$/;

/** Gives each state what it borrows. As in Salt, what is borrowed is not lent on, and a later `use` wins. */
export function applyUse(high: ReadonlyMap<string, Declaration[]>, report: Report): void {
  const all = [...high.values()].flat();
  const borrowed = new Map<Declaration, Map<string, Node>>();
  function lend(lender: Declaration, borrower: Declaration): void {
    const offered = [...lender.args].filter(([key]) => !NOT_LENT.test(key) && !borrower.args.has(key));
    borrowed.set(borrower, new Map([...(borrowed.get(borrower) ?? []), ...offered]));
  }
  function find(module: string, name: string): Declaration[] {
    if (module === "sls") return all.filter(({ sls }) => matchesGlob(sls, name));
    const fits = (each: Declaration): boolean => module === "id" || each.module === module;
    const byId = high.get(name)?.filter(fits).slice(0, 1) ?? [];
    return byId.length > 0
      ? byId
      : all.filter((each) => fits(each) && textOf(each.args.get("name")) === name);
  }

  for (const holder of all) {
    for (const keyword of ["use", "use_in"]) {
      for (const item of itemsOf(holder.args.get(keyword))) {
        for (const [module, node] of item.kind === "mapping" ? item.entries : [["id", item] as const]) {
          const name = textOf(node);
          const others = name === undefined ? [] : find(module.split(".")[0] ?? module, name);
          for (const other of others) keyword === "use" ? lend(other, holder) : lend(holder, other);
          if (others.length > 0) continue;
          const about = { at: node.at, hint: "Write `- module: ID`, and include the SLS that declares it." };
          if (name === undefined) report.error(`an item of ${keyword} in "${holder.id}" is malformed`, about);
          else
            report.warn(
              `${keyword} of "${holder.id}" names "${module}: ${name}", which is not in this run`,
              about,
            );
        }
      }
    }
  }
  for (const declarations of high.values()) {
    for (const [index, each] of declarations.entries())
      if (borrowed.has(each)) declarations[index] = { ...each, borrowed: borrowed.get(each) };
  }
}
