import type { DriverCall, DriverHistory, DriverKind, DriverLook } from "../../invariants/drivers/history.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import { logOf } from "./call-log.js";
import { Calls, type Call } from "./calls.js";
import { GRPC_CODES } from "./grpc/codes.js";

/** A zombie has no `exe`, and still names its cgroup. */
const LOOK = `
  for process in /proc/[0-9]*; do [ ! -e "$process/exe" ] || echo "$process/cgroup"; done |
    xargs cat 2>/dev/null | grep -oE '[0-9a-f]{64}' | sort -u
  date +%s.%3N`;

export const REGISTRATION_METHODS = ["GetInfo", "NotifyRegistrationStatus"];

/** What one call asks for one resource, and whether the answer refuses it. */
export type Asked = Pick<DriverCall, "step" | "resource" | "target"> & { isRefused?: boolean };

/** What is special about the calls of one kind of driver. */
export interface Protocol<Request> {
  kind: DriverKind;
  methods: string[];
  /** What the invariants need to know of a call, if anything. */
  read: (call: Call<Request>) => Asked[];
  /** Whether an answer says that the driver stages volumes. */
  stages?: (call: Call<Request>) => boolean;
}

/** All that a spec has seen of the driver of one name, of which several instances may run. */
export class DriverRecord {
  readonly kind: DriverKind;
  readonly name: string;
  readonly claims: Record<string, string> = {};
  readonly templates: string[] = [];
  /** For each instance, what ends its faults and makes it serve. */
  readonly revivals: (() => Promise<void>)[] = [];
  restedAt: number | undefined;
  /** When the kubelet first may have failed to reach it. */
  stoppedAt: number | undefined;
  isWoundDown = false;
  /** Whether a user's program has run for it, and has left its output on the node. */
  hasProgram = false;
  private readonly protocol: Protocol<never>;
  private readonly instances: Calls<never>[] = [];
  private readonly looks: WeakMap<object, DriverLook[]> = new WeakMap();

  private constructor(protocol: Protocol<never>, name: string) {
    this.protocol = protocol;
    this.kind = protocol.kind;
    this.name = name;
  }

  /** Those of the running spec or scenario, to which only `of` adds. */
  static all(caller: string): DriverRecord[] {
    return runningSpec(caller).scope.drivers as DriverRecord[];
  }

  /** The record of a driver in the running spec or scenario, which is judged when that ends. */
  static of<Request>(protocol: Protocol<Request>, name: string): DriverRecord {
    const drivers = DriverRecord.all(`a ${protocol.kind} driver`);
    const known = drivers.find((record) => record.kind === protocol.kind && record.name === name);
    const record = known ?? new DriverRecord(protocol, name);
    if (!known) drivers.push(record);
    return record;
  }

  /** The calls of a further instance. */
  addInstance<Request>(node: TestNode): Calls<Request> {
    const witness = async (call: Call<Request>): Promise<void> => {
      if (!this.protocol.read(call as Call<never>).some(({ step }) => /publish|prepare/.test(step))) return;
      // A node that reboots shows nothing, and then nothing is judged.
      const lines = (await node.sh(LOOK).catch(() => undefined))?.split("\n");
      const look = lines && { nodeTime: Number(lines.pop()), containers: lines };
      if (look) this.looks.set(call, [...(this.looks.get(call) ?? []), look]);
    };
    const methods = [...this.protocol.methods, ...REGISTRATION_METHODS];
    const calls = new Calls<Request>({ methods, codes: GRPC_CODES, witness });
    this.instances.push(calls as unknown as Calls<never>);
    return calls;
  }

  /** Since when the kubelet's calls may have been failing, so that it backs off. */
  troubledSince(): number | undefined {
    const failed = this.all().find(({ fault, outcome = "OK" }) => fault ?? outcome !== "OK");
    const since = Math.min(failed?.arrivedAt ?? Infinity, this.stoppedAt ?? Infinity);
    return since === Infinity ? undefined : since;
  }

  history(): DriverHistory {
    const { kind, name, claims, templates, restedAt, protocol } = this;
    const all = this.all();
    const calls = all.flatMap((call) => {
      const { method, arrivedAt, doneAt, endedAt, outcome = "open" } = call;
      return protocol.read(call).map(({ isRefused, ...asked }): DriverCall => ({
        ...{ ...asked, method, arrivedAt, endedAt, looks: this.looks.get(call) ?? [] },
        doneAt: isRefused ? undefined : doneAt,
        outcome: isRefused && outcome === "OK" ? "refused" : String(outcome),
      }));
    });
    const registeredAt = all.filter(({ method }) => method === "GetInfo").map(({ arrivedAt }) => arrivedAt);
    const stages = all.some((call) => protocol.stages?.(call));
    return { kind, name, stages, claims, templates, calls, registeredAt, restedAt };
  }

  log(): string {
    return logOf(this.all(), (call) =>
      this.protocol
        .read(call)
        .flatMap(({ resource, target, isRefused }) => [resource, target, isRefused && "(refused)"]),
    );
  }

  private all(): Call<never>[] {
    return this.instances.flatMap(({ all }) => all).sort((a, b) => a.arrivedAt - b.arrivedAt);
  }
}
