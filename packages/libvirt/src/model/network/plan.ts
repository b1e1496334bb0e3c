// Planning and making the change from the network that exists to the one that is declared.
import { fatal, type Network, type Session } from "../../api/index.ts";
import type { XmlElement } from "../../api/xml.ts";
import { type Edits, edited } from "../edit.ts";
import { defineChecked, type Goal, lookUp, readStatus } from "../lifecycle.ts";
import { type NetworkArgs, networkEdits } from "./declaration.ts";

export interface NetworkPlan {
  readonly name: string;
  readonly goal: Goal;
  readonly network: Network | undefined;
  readonly edits: Edits;
  /** Undefined if the definition is as declared. */
  readonly definition: XmlElement | undefined;
  readonly autostart: boolean | undefined;
  readonly active: boolean;
  readonly awaiting: readonly string[];
  /** Undeclared settings that the new definition cannot keep. */
  readonly losses: readonly string[];
}

export async function planNetwork(
  session: Session,
  name: string,
  args: NetworkArgs,
  goal: Goal,
): Promise<NetworkPlan> {
  const underForward = (["nat", "interfaces", "addresses", "physical_function"] as const).find(
    (key) => args[key],
  );
  if (underForward && !args.forward) throw fatal(`${underForward} needs a forward mode`);
  const network = await session.find("networkLookupByName", { name });
  const { definition, active, persistent, autostart } = await readStatus(session, "network", name, network);
  const edits = networkEdits(args);
  const losses: string[] = [];
  const noting = networkEdits(args, (loss) => losses.push(loss));
  const { document, changed } = edited(definition, noting);
  return {
    name,
    goal,
    network,
    edits,
    definition: changed.length > 0 || !persistent ? document : undefined,
    autostart: goal.autostart === autostart ? undefined : goal.autostart,
    active,
    awaiting: network && active ? edited(await session.xml("networkGetXml", { network }), edits).changed : [],
    losses,
  };
}

export async function defineNetwork(session: Session, plan: NetworkPlan): Promise<Network> {
  const { definition, autostart } = plan;
  const network = definition
    ? await defineChecked(session, "network", definition, plan.edits)
    : (plan.network ?? (await lookUp(session, "network", plan.name)));
  if (autostart !== undefined) await session.call("networkSetAutostart", { network, autostart });
  return network;
}
