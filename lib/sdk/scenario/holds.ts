import { basename } from "node:path";
import type { Block } from "../../invariants/history.js";
import type { Aim, Moment } from "../../model/scenario.js";
import type { TestNode } from "../handles/test-node.js";
import type { Witnesses } from "./witnesses.js";

const PROFILES = "/var/lib/kubelet/seccomp";
const PROFILE = '{"defaultAction":"SCMP_ACT_ALLOW"}';

/** These keep the kubelet itself waiting, so they end as soon as their step is taken. */
const BLOCKING: Moment[] = ["creation", "postStart", "preStop"];
const HELD: Moment[] = [...BLOCKING, "init", "startup", "grace"];

/** The runtime reads a container's seccomp profile as it creates it, and a named pipe keeps it there. */
const HOLD_CREATION = `cd "$1"; mkfifo "$2.new"; mv "$2.new" "$2"
  timeout 600 sh -c '
    exec 3>"$1"
    [ ! -e "hold.$1.creation" ] || echo "$(date +%s.%6N) \${1%.*} \${1#*.} none kept is held at creation" >>journal
    while [ -e "hold.$1.creation" ]; do sleep 0.1; done
    cat profile >&3' hold "$2" </dev/null >/dev/null 2>&1 &`;
/** Opening the pipe frees a holder that the runtime never came to. */
const RELEASE_CREATION = `cd "$1"; exec 3<>"$2"; cp profile "$2.new"; mv "$2.new" "$2"`;

/** Keeps containers at the moments that steps are aimed at, so that a step never comes too late. */
export class Holds {
  private readonly node: TestNode;
  private readonly stage: string;
  private readonly witnesses: Witnesses;
  /** By the name of its flag. */
  private readonly armed: Map<string, Block> = new Map();

  private constructor(node: TestNode, stage: string, witnesses: Witnesses) {
    this.node = node;
    this.stage = stage;
    this.witnesses = witnesses;
  }

  static async open(node: TestNode, stage: string, witnesses: Witnesses): Promise<Holds> {
    const link = `${PROFILES}/${basename(stage)}`;
    await node.sh('mkdir -p "${2%/*}"; ln -s "$1" "$2"; echo "$3" >"$1/profile"', stage, link, PROFILE);
    const holds = new Holds(node, stage, witnesses);
    node.defer(async () => {
      await holds.release();
      await node.sh('rm "$1"', link);
    });
    return holds;
  }

  get areAny(): boolean {
    return this.armed.size > 0;
  }

  /** Makes the seccomp profile through which a container's creation can be held, and returns its name. */
  async addProfile(pod: string, container: string): Promise<string> {
    await this.node.sh('cd "$1"; [ -e "$2" ] || cp profile "$2"', this.stage, `${pod}.${container}`);
    return `${basename(this.stage)}/${pod}.${container}`;
  }

  async arm(pod: string, aim: Aim): Promise<void> {
    const flag = `hold.${pod}.${aim.container}.${aim.moment}`;
    if (!HELD.includes(aim.moment) || this.armed.has(flag)) return;
    const hold = { pod, aim, from: this.witnesses.now() };
    this.armed.set(flag, hold);
    if (BLOCKING.includes(aim.moment)) this.witnesses.history.blocks.push(hold);
    await this.node.sh('touch "$1/$2"', this.stage, flag);
    if (aim.moment === "creation") await this.node.sh(HOLD_CREATION, this.stage, `${pod}.${aim.container}`);
  }

  /** Ends a pod's holds, but for the one that its next step is aimed at. With no such step, some may stay. */
  releaseFor(pod: string, next: Aim | undefined): Promise<void> {
    const isNext = ({ moment, container }: Aim): boolean => moment === next?.moment && container === next.container;
    return this.release(
      (held, aim) => held === pod && !isNext(aim) && (Boolean(next) || BLOCKING.includes(aim.moment)),
    );
  }

  async release(which: (pod: string, aim: Aim) => boolean = () => true): Promise<void> {
    for (const [flag, hold] of [...this.armed].filter(([, { pod, aim }]) => which(pod, aim))) {
      const { pod, aim } = hold;
      this.armed.delete(flag);
      hold.until = this.witnesses.now();
      await this.node.sh('rm "$1/$2"', this.stage, flag);
      if (aim.moment === "creation") await this.node.sh(RELEASE_CREATION, this.stage, `${pod}.${aim.container}`);
    }
  }
}
