import jsonPatch, { type Operation } from "fast-json-patch";
import { valuesAt, without } from "../../base/field-path.js";
import type { Preparation } from "../../sdk/handles/preparation.js";
import { isPlainObject, mergePatch, type PlainObject } from "../../base/objects.js";
import type { Interception } from "../../kube/api.js";
import type { HttpRequest } from "../../kube/connection.js";
import type { Pod } from "../../kube/objects.js";
import { periodsOf } from "../../kubelet/clocks.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import { MUTATED_METHODS, type Inputs, type Mutation } from "../../model/mutation.js";
import { withoutField } from "../../parse/protobuf.js";
import type { NodeAccess } from "../../providers/provider.js";
import type { SpecScope } from "../../sdk/declare/scope.js";
import type { TestNode } from "../../sdk/handles/test-node.js";
import { relayRuntime } from "../../sdk/relays/runtime.js";
import type { NodeUse } from "./node-use.js";
import type { Job } from "./protocol.js";

const PODS = /^\/api\/v1\/(namespaces\/[^/]+\/)?pods(\/[^/?]+(\/resize|\/ephemeralcontainers)?)?(\?|$)/;
const CONFIGZ = /^\/api\/v1\/nodes\/[^/]+\/proxy\/configz$/;

/** Withholds a field from the kubelet for one spec, which still reads that field wherever it has put it. */
export class Mutant {
  readonly inputs: Inputs = { pod: [], kubelet: [], cri: [], isRefused: false };
  private readonly mutation: Mutation;
  /** What gives each pod its field back, by the pod's uid. */
  private readonly repairs: Map<string, Operation[]> = new Map();

  private scope: SpecScope | undefined;
  /** Whether the spec has expected /configz to differ from the file, as under a drop-in. No mutant could hide from it. */
  private hasLayers = false;

  constructor(mutation: Mutation) {
    this.mutation = mutation;
  }

  /** The spec is told the settings and the periods that it asked for. */
  async prepare(use: NodeUse, { endpoints }: NodeAccess, job: Job, since: string): Promise<Preparation> {
    const { settings } = job;
    const prepared = await use.prepare({ ...job, settings: this.settings(settings) }, since);
    if (!this.mutation.kubelet) return prepared;
    const periods = periodsOf(mergePatch(await endpoints.configz(), settings.kubelet ?? {}), settings.flags ?? []);
    return { ...prepared, settings, periods };
  }

  async begin(scope: SpecScope, ownNode: () => TestNode): Promise<void> {
    this.scope = scope;
    scope.alterSettings = (asked) => this.settings(asked);
    scope.mutantRelay.receive = (method, request) => this.criRequest(method, request);
    if (!this.mutation.cri) return;
    const { close } = await relayRuntime(ownNode());
    scope.mutantRelay.close = close;
  }

  private settings(asked: KubeletSettings): KubeletSettings {
    const config = asked.kubelet ?? {};
    if (!this.hasLayers) this.inputs.kubelet.push(config);
    return { ...asked, kubelet: without(config, this.mutation.kubelet ?? []) };
  }

  private criRequest(method: string, request: Buffer): Buffer {
    const own = (this.mutation.cri ?? []).filter((path) => path.method === method);
    if (MUTATED_METHODS.includes(method)) this.inputs.cri.push({ method, base64: request.toString("base64") });
    return own.reduce((message, { numbers }) => withoutField(message, numbers), request);
  }

  intercept({ method, path, body }: HttpRequest, onRefusal?: () => void): Interception {
    if (CONFIGZ.test(path) && !this.scope?.isReconfiguring) return { show: (answer) => this.configAsAsked(answer) };
    if (!PODS.test(path)) return { onRefusal };
    if (!isPlainObject(body) || !isPlainObject(body.spec))
      return { onRefusal, show: (answer) => this.podsAsSent(answer) };
    this.inputs.pod.push(body.spec);
    const spec = without(body.spec, this.mutation.pod ?? []);
    const repair = jsonPatch.compare(spec, body.spec);
    return {
      body: { ...body, spec },
      onRefusal: () => {
        this.inputs.isRefused ||= repair.length > 0;
        onRefusal?.();
      },
      show: (answer) => {
        if (method === "POST") this.repairs.set((answer as Pod).metadata?.uid ?? "", repair);
        return this.podsAsSent(answer);
      },
    };
  }

  private podsAsSent(answer: PlainObject): PlainObject {
    for (const pod of (Array.isArray(answer.items) ? answer.items : [answer]) as Pod[])
      jsonPatch.applyPatch(pod.spec, structuredClone(this.repairs.get(pod.metadata?.uid ?? "") ?? []));
    return answer;
  }

  private configAsAsked(answer: PlainObject): PlainObject {
    this.hasLayers ||= this.scope?.reconfigured.options?.prove === false;
    if (this.hasLayers) this.inputs.kubelet = [];
    const asked = this.inputs.kubelet.at(-1) ?? {};
    const withheld = (this.mutation.kubelet ?? []).filter((path) => valuesAt(asked, path).length > 0);
    return mergePatch(answer, { kubeletconfig: Object.fromEntries(withheld.map(([key = ""]) => [key, asked[key]])) });
  }
}
