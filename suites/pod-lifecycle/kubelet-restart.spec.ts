import {
  allocatableOf,
  awaitFile,
  check,
  consistently,
  eventually,
  expect,
  nodeTime,
  pods,
  present,
  restartingPod,
  secondsOf,
  switchedProbes,
  uniqueName,
  untilContainersWith,
  untilReady,
  useNode,
  type Pod,
  type TestPod,
} from "nodeproof";

function phasesIn(states: Pod[]): string {
  return [...new Set(states.map(({ status }) => [status?.phase, status?.reason].filter(Boolean).join(" for ")))].join(
    ", then ",
  );
}

describe("PodLifecycle", () => {
  describe("across a restart of the kubelet", () => {
    const node = useNode({ labels: ["Disruptive"] });

    /** Pods are admitted oldest first, so a new one that runs shows that the kubelet has judged all the others. */
    async function restartAndSettle(): Promise<void> {
      await node.kubelet.restart();
      await node.run(pods.idle({ name: "newcomer" }));
    }

    /** The pods are given by their role, and checked in that order. */
    async function expectStaysFinished(
      roles: Record<string, TestPod>,
      phase: "Succeeded" | "Failed",
      meanwhile?: () => Promise<unknown>,
    ): Promise<void> {
      const watched = await Promise.all(
        Object.entries(roles).map(async ([role, pod]) => {
          await pod.untilPhase(phase);
          return { role, history: pod.history() };
        }),
      );
      await meanwhile?.();
      await restartAndSettle();

      const stay = (): void => {
        for (const { role, history } of watched) {
          const states = history.states();
          const since = states.findIndex(({ status }) => status?.phase === phase);
          check(`the phases of ${role}`, phasesIn(states.slice(since)), (it) => it.to.equal(phase));
        }
      };
      await consistently(`it stays ${phase}`, stay, { seconds: 2 });
    }

    it("leaves a running pod's container and IP as they are", async () => {
      const pod = await node.run(restartingPod());
      const identity = async (): Promise<object> => {
        const [{ podIP, phase }, { containerID, restartCount }] = [await pod.status(), await pod.containerStatus()];
        return { podIP, phase, containerID, restartCount };
      };
      const before = await eventually("it has an IP", async () => {
        present((await pod.status()).podIP, "its IP");
        return identity();
      });
      await restartAndSettle();

      expect(await identity()).to.deep.equal(before);
    });

    it("goes on probing a running pod", async () => {
      const { volumes, probe, pass, fail } = await switchedProbes(node);
      await pass("readiness");
      const pod = await node.run(pods.idle({ volumes, container: { readinessProbe: probe("readiness") } }));
      await untilReady(pod);
      await restartAndSettle();
      await untilReady(pod);
      await fail("readiness");

      await untilReady(pod, false);
    });

    for (const [script, phase] of [
      ["true", "Succeeded"],
      ["false", "Failed"],
    ] as const) {
      it(`does not run a ${phase} pod again`, async () => {
        const path = await node.scratchFolder();
        const pod = await node.submit(
          pods.script(`echo >>/log/runs; ${script}`, { volumes: { log: { hostPath: { path } } } }),
        );
        await expectStaysFinished({ "the pod": pod }, phase);

        expect(await node.sh('wc -l <"$1/runs"', path), "its runs").to.equal("1");
      });
    }

    it("keeps a Succeeded pod so when the node no longer matches its selector", async () => {
      const label = `nodeproof.test/${uniqueName("label")}`;
      const setLabel = (value: string | null): Promise<unknown> =>
        node.patch({ metadata: { labels: { [label]: value } } });
      node.defer(() => setLabel(null));
      await setLabel("set");
      // The restart makes the kubelet read the Node anew, so that it cannot judge the pod by a stale copy.
      await node.kubelet.restart();
      const pod = await node.submit(pods.script("true", { spec: { nodeSelector: { [label]: "set" } } }));
      const control = await node.submit(pods.script("true"));

      await expectStaysFinished(
        { "a pod without a selector": control, "the pod with the selector": pod },
        "Succeeded",
        () => setLabel(null),
      );
    });

    it("does not count a finished pod's requests against a running one", async () => {
      const requests = { memory: String(Math.floor(0.6 * (await allocatableOf(node, "memory")))) };
      await (await node.submit(pods.script("true", { requests }))).untilPhase("Succeeded");
      const pod = await node.run(pods.idle({ requests }));
      await restartAndSettle();

      expect(await pod.status()).to.include({ phase: "Running" });
    });

    it("reports the exit of a container that ended while it was down", async () => {
      const path = await node.scratchFolder();
      const marker = uniqueName("waiter");
      const script = `# ${marker}\n${awaitFile("/shared/go")}; exit 6`;
      const pod = await node.run(pods.script(script, { volumes: { shared: { hostPath: { path } } } }));
      await untilContainersWith(node, marker, 1);
      await node.kubelet.stop();
      await node.sh('touch "$1/go"', path);
      await untilContainersWith(node, marker, 0);
      await node.kubelet.start();
      await pod.untilPhase("Failed");

      expect(await pod.containerStatus()).to.have.nested.property("state.terminated.exitCode", 6);
    });

    for (const [how, gracePeriod] of [
      ["deleted", undefined],
      ["force-deleted", 0],
    ] as const) {
      it(`stops a pod that was ${how} while it was down`, async () => {
        const marker = uniqueName("orphan");
        const pod = await node.run(pods.idle({ first: `# ${marker}` }));
        await untilContainersWith(node, marker, 1);
        await node.kubelet.stop();
        await pod.delete(gracePeriod);
        await node.kubelet.start();

        await untilContainersWith(node, marker, 0);
        await pod.untilGone();
      });
    }

    it("reports the node's status again", async () => {
      // With its range already known, the kubelet has no other reason to write the status.
      const kubelet = { podCIDR: (await node.object()).spec?.podCIDR };
      await node.kubelet.reconfigure({ kubelet });
      await node.run(pods.idle());
      await node.kubelet.stop();
      const stopped = await eventually("a second has begun since the last report", async () => {
        const now = Math.floor(await nodeTime(node));
        expect(secondsOf((await node.condition("Ready")).lastHeartbeatTime)).to.be.below(now);
        return now;
      });
      const down = await nodeTime(node);
      await node.kubelet.start();
      await eventually("the kubelet renews its lease", async () => {
        const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${node.name}`;
        const { spec } = await node.api.get<{ spec: { renewTime?: string } }>(path);
        expect(secondsOf(spec.renewTime), "its last renewal").to.be.above(down);
      });

      const reported = async (): Promise<void> => {
        const { status, lastHeartbeatTime } = await node.condition("Ready");
        expect(status).to.equal("True");
        const isNew = secondsOf(present(lastHeartbeatTime, "the heartbeat")) >= stopped;
        check("whether the last heartbeat is newer than the stop", isNew, (it) => it.to.equal(true));
      };
      await eventually("the Ready condition has a new heartbeat", reported, { within: 25 });
    });
  });
});
