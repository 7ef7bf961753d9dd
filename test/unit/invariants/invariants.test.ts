import { expect } from "chai";
import { NODE_INVARIANTS, WATCH_INVARIANTS, judgeHistory, WATCH_INVARIANTS } from "../../../lib/invariants/judge.js";
import { breachesIn, timelineOf } from "../../../lib/invariants/timeline.js";
import type { ContainerPlan, PodPlan } from "../../../lib/model/scenario.js";
import { conditions, exited, running, Story, waiting } from "./story.js";

const NEVER = { restartPolicy: "Never" } as const;
const INIT = { init: [{ name: "init" }] };
const SIDECAR: Partial<PodPlan> = { init: [{ name: "side", sidecar: true }] };
const READY = conditions("Ready", "ContainersReady");
const pod = (plan: Partial<PodPlan> = {}) => new Story().create(0, plan);
const runs = (plan: Partial<PodPlan> = {}, seen = {}) =>
  pod(plan).start(1, "app", seen).show(2, "Running", { app: running() }, READY);
const app = (traits: Partial<ContainerPlan>) => ({ apps: [{ name: "app", ...traits }] });
const deleted = (plan: Partial<PodPlan> = {}) => runs(plan).act(10, { do: "delete" });
const stopped = (plan: Partial<PodPlan> = {}) => deleted(plan).say(11, "app", "gets SIGTERM").end(12, "app", 0);

/** For each invariant, a history that breaks it if `bad`, and that otherwise differs in one point and keeps it. */
const STORIES: Record<string, (bad: boolean) => Story> = {
  "final-phase-stays": (bad) =>
    pod(NEVER)
      .show(1, "Failed")
      .show(2, bad ? "Running" : "Failed"),
  "final-phase-shows-nothing-running": (bad) => pod(NEVER).show(1, "Failed", { app: bad ? running() : exited(1) }),
  "phase-follows-exit-codes": (bad) => pod(NEVER).show(1, "Succeeded", { app: exited(bad ? 3 : 0) }),
  "ready-needs-containers": (bad) => pod().show(1, "Running", { app: running({ ready: !bad }) }, READY),
  "start-time-and-address-stay": (bad) =>
    pod()
      .show(1, "Running", {}, { podIP: "10.0.0.2" })
      .show(2, "Running")
      .show(3, "Running", {}, { podIP: bad ? "10.0.0.2" : "10.0.0.3" }),
  "qos-class-stays": (bad) =>
    pod()
      .show(1, "Pending", {}, { qosClass: "Burstable" })
      .show(2, "Failed", {}, bad ? {} : { qosClass: "Burstable" }),
  "terminated-stays-terminated": (bad) =>
    pod(NEVER)
      .show(1, "Running", { app: exited(1) })
      .show(2, "Running", { app: bad ? waiting() : exited(1) }),
  "restart-count-never-falls": (bad) =>
    pod()
      .show(1, "Running", { app: running({ restartCount: 2 }) })
      .show(2, "Running", { app: running({ restartCount: bad ? 1 : 4 }) }),
  "ready-needs-started": (bad) => pod().show(1, "Running", { app: running({ started: !bad }) }),
  "one-status-a-container": (bad) =>
    pod().show(1, "Running", {}, { containerStatuses: [{ name: bad ? "other" : "app", ...running() }] }),
  "init-order": (bad) =>
    pod(INIT)
      .start(1, "init")
      .end(5, "init", 0)
      .start(bad ? 3 : 6, "app"),
  "init-runs-once": (bad) =>
    pod(INIT)
      .start(1, "init")
      .end(2, "init", 0)
      .start(9, "init", { sandbox: bad ? "first" : "second" }),
  "no-restart-against-policy": (bad) =>
    bad ? runs(NEVER).end(5, "app", 3).start(9, "app") : runs(NEVER).end(5, "app", 3),
  "one-instance-at-a-time": (bad) =>
    runs()
      .end(10, "app", 3)
      .start(bad ? 8 : 12, "app"),
  "exit-code-is-real": (bad) =>
    runs(NEVER)
      .end(5, "app", 3)
      .show(6, "Failed", { app: exited(bad ? 255 : 3, "1") }),
  "final-phase-runs-nothing": (bad) =>
    runs(NEVER)
      .show(5, "Failed", { app: exited(137) })
      .end(bad ? 9 : 4, "app"),
  "no-illegal-transition": (bad) =>
    runs(NEVER).logs(
      5,
      `E1229 pod="test/${bad ? "pod" : "other"}" terminated container app attempted illegal transition to non-terminated state`,
    ),
  "ready-needs-a-passed-probe": (bad) =>
    runs(app({ readinessProbe: "passes" })).say(bad ? 3 : 1.5, "app", "readiness probe passes"),
  "startup-probe-comes-first": (bad) =>
    runs(app({ startupProbe: "quick", livenessProbe: true }))
      .say(5, "app", "startup probe passes")
      .say(bad ? 4 : 6, "app", "liveness probe passes"),
  "probes-take-effect": (bad) =>
    runs(app({ readinessProbe: "passes" }))
      .act(5, { do: "fail the readiness probe", container: "app" })
      .say(6, "app", "readiness probe fails")
      .show(7, "Running", { app: running({ ready: bad }) }),
  "grace-period-is-given": (bad) =>
    deleted()
      .say(11, "app", "gets SIGTERM")
      .end(bad ? 14 : 27, "app"),
  "grace-period-is-a-limit": (bad) =>
    deleted(app({ preStop: "slow" }))
      .say(11, "app", "preStop begins")
      .say(23, "app", "gets SIGTERM")
      .end(bad ? 39 : 27, "app"),
  "deleted-pod-goes": (bad) => (bad ? stopped() : stopped().gone(13)),
  "object-outlives-processes": (bad) => stopped().gone(bad ? 11.5 : 13),
  "deleted-pod-gets-final-phase": (bad) =>
    stopped()
      .show(13, bad ? "Running" : "Succeeded", { app: exited(0) })
      .gone(14),
  "nothing-starts-while-stopping": (bad) =>
    stopped()
      .start(bad ? 20 : 12.5, "app")
      .end(21, "app", 0),
  "sidecars-stop-last": (bad) =>
    pod(SIDECAR)
      .start(1, "side")
      .start(2, "app")
      .act(10, { do: "delete" })
      .say(11, "app", "gets SIGTERM")
      .end(14, "app", 0)
      .say(bad ? 12 : 15, "side", "gets SIGTERM")
      .end(16, "side", 0),
  "nothing-is-left": (bad) =>
    Object.assign(stopped().gone(13), { traces: [{ kind: "folder", path: bad ? "/pods/uid-a" : "/pods/other" }] }),
  "exited-container-restarts": (bad) => (bad ? runs().end(5, "app", 3) : runs().end(5, "app", 3).start(15, "app")),
  "pod-makes-progress": (bad) =>
    bad
      ? pod(INIT).show(1, "Pending", { init: waiting() })
      : pod(INIT).start(1, "init").show(2, "Pending", { init: running() }),
  "status-tells-the-truth": (bad) =>
    pod(INIT)
      .start(1, "init")
      .show(2, bad ? "Running" : "Pending", { init: running() }),
  "containers-are-left-alone": (bad) =>
    (bad ? runs() : runs().act(9, { do: "delete" }))
      .act(10, { do: "restart the kubelet" })
      .say(12, "app", "gets SIGTERM")
      .end(12, "app", 0),
  "containers-survive-the-runtime": (bad) =>
    (bad ? runs().end(11, "app") : runs()).act(10, { do: "restart the runtime" }),
  "empty-dir-keeps-its-files": (bad) =>
    deleted().act(11, { do: "restart the kubelet" }).say(14, "app", "beats", !bad).end(27, "app"),
  "volume-stays-mounted": (bad) =>
    Object.assign(runs({ volume: "claim" }), {
      traces: bad ? [] : [{ kind: "mount", path: "/pods/uid-a/local-volume" }],
    }),
  "volume-follows-its-source": (bad) =>
    runs({ volume: "secret" }, { source: bad ? "0" : "1" }).act(5, { do: "edit the source" }),
  "finished-pods-hold-nothing": (bad) =>
    runs({ ...NEVER, memory: "most" })
      .show(5, bad ? "Succeeded" : "Running")
      .create(10, { memory: "most" }, "b")
      .show(11, "Failed", {}, { reason: "OutOfmemory" }),
  "resize-is-applied": (bad) =>
    runs({ qos: "Burstable" }, { cpuLimit: bad ? 100_000 : 500 }).act(5, {
      do: "resize",
      container: "app",
      cpu: "100",
    }),
  "static-pods-never-overlap": (bad) =>
    stopped({ static: true })
      .create(10, { static: true }, "a2")
      .start(bad ? 11 : 13, "app"),
  "static-pod-has-a-mirror": (bad) => (bad ? runs({ static: true }).gone(5) : runs({ static: true })),
};

describe("the invariant", () => {
  const broken = (story: Story, until?: number) =>
    judgeHistory(story.history(until)).breaches.map(({ invariant }) => invariant);

  for (const { id, promise, symptoms } of [...WATCH_INVARIANTS, ...NODE_INVARIANTS]) {
    it(`${id} tells a history that breaks it from one that keeps it`, () => {
      expect(broken(STORIES[id](true))).to.include(id);
      expect(broken(STORIES[id](false))).to.not.include(id);
      expect(judgeHistory(STORIES[id](false).history()).judged).to.include(id);
      for (const { invariant, symptom, facts } of judgeHistory(STORIES[id](true).history()).breaches)
        if (invariant === id) expect(symptoms[symptom], symptom).to.include.members(Object.keys(facts));
      expect(promise).to.match(/^https:\/\/(kubernetes\.io|github\.com\/kubernetes)\//);
    });
  }

  it("that is about progress is only owed until the kubelet has had its time after the last fault", () => {
    const story = STORIES["deleted-pod-goes"](true).act(200, { do: "restart the kubelet" });

    expect(broken(story, 240)).to.eql([]);
    expect(judgeHistory(story.history(240)).debts.map(({ invariant }) => invariant)).to.eql(["deleted-pod-goes"]);
    expect(broken(story, 250)).to.eql(["deleted-pod-goes"]);
    expect(judgeHistory({ ...story.history(250), endsAtRest: false }).breaches).to.eql([]);
  });

  it("that is about progress is not owed while the scenario itself keeps the kubelet waiting", () => {
    const judged = (until?: number, container = "init") => {
      const history = STORIES["pod-makes-progress"](true).history(200);
      history.blocks.push({ pod: "a", aim: { moment: "creation", container: "init" }, from: 0, until });
      history.journal.push({
        at: 2,
        pod: "a",
        container,
        instance: "none",
        hasData: true,
        words: "is held at creation",
      });
      const { breaches, debts } = judgeHistory(history);
      return { breaches: breaches.length, debts: debts.length };
    };

    expect(judged()).to.eql({ breaches: 0, debts: 0 });
    expect(judged(180)).to.eql({ breaches: 0, debts: 1 });
    expect(judged(100)).to.eql({ breaches: 1, debts: 0 });
    expect(judged(undefined, "app")).to.eql({ breaches: 1, debts: 0 });
  });

  it("about restartCount lets it begin anew only in a new sandbox", () => {
    const story = (podIP: string, restartCount: number) =>
      pod()
        .show(1, "Running", { app: running({ restartCount: 2 }) }, { podIP: "10.0.0.2" })
        .show(2, "Running", { app: running({ restartCount }) }, { podIP });

    expect(broken(story("10.0.0.3", 0))).to.not.include("restart-count-never-falls");
    expect(broken(story("10.0.0.3", 1))).to.include("restart-count-never-falls");
    expect(broken(story("10.0.0.2", 0))).to.include("restart-count-never-falls");
    const later = story("10.0.0.3", 2).show(3, "Running", { app: running() }, { podIP: "10.0.0.3" });
    expect(broken(later)).to.not.include("restart-count-never-falls");
    const finished = story("10.0.0.2", 2).show(3, "Failed", { app: exited(1) });
    expect(broken(finished)).to.include("restart-count-never-falls");
  });

  it("about probes tells a pod that is past its deadline from one that is not", () => {
    const observed = (at: number) => {
      const history = pod(app({ readinessProbe: "fails" }))
        .start(1, "app")
        .show(at, "Running", { app: running() })
        .history();
      history.acts[0].manifest!.spec!.activeDeadlineSeconds = 10;
      return judgeHistory(history).breaches.find(({ invariant }) => invariant === "ready-needs-a-passed-probe")
        ?.observed;
    };

    expect(observed(5)).to.equal("an app container is shown as ready");
    expect(observed(12)).to.equal("an app container is shown as ready in a pod that is past its deadline");
  });

  it("about a pod's address lets only a rejection drop it, also before the pod has finished", () => {
    const story = (phase: string, message?: string) =>
      pod()
        .show(1, "Running", {}, { podIP: "10.0.0.2" })
        .show(2, phase, {}, phase === "Failed" ? { message } : {})
        .show(3, "Failed", {}, { message, podIP: "10.0.0.2" });

    for (const phase of ["Running", "Failed"]) {
      expect(broken(story(phase, "Pod was rejected: no devices"))).to.not.include("start-time-and-address-stay");
      expect(broken(story(phase))).to.include("start-time-and-address-stay");
    }
  });

  it("about a pod's address tells a status that was replaced whole from one that lacks only the address", () => {
    const observed = (meanwhile: Parameters<Story["show"]>[2]) => {
      const story = pod()
        .show(1, "Running", { app: running() }, { podIP: "10.0.0.2" })
        .show(2, "Running", meanwhile)
        .show(3, "Running", { app: running() }, { podIP: "10.0.0.2" });
      return judgeHistory(story.history()).breaches.find(({ invariant }) => invariant === "start-time-and-address-stay")
        ?.observed;
    };

    expect(observed({ app: running() })).to.equal("the IP is missing for a time");
    expect(observed({})).to.equal("the IP and every container's status are missing for a time");
  });

  it("about a pod's address lets a new sandbox have the same one", () => {
    const story = (last: object) =>
      pod()
        .show(1, "Running", { app: running({ containerID: "a" }) }, { podIP: "10.0.0.2" })
        .show(2, "Running", { app: { ...exited(255), containerID: "a" } })
        .show(3, "Running", { app: last }, { podIP: "10.0.0.2" });

    expect(broken(story(running({ containerID: "b", restartCount: 1 })))).to.not.include("start-time-and-address-stay");
    expect(broken(story({ ...exited(255), containerID: "a" }))).to.include("start-time-and-address-stay");
  });

  it("about statuses is the only one that a status of no container breaks", () => {
    const foreign = { name: "other", ...exited(0), ready: true, started: true };
    const history = pod()
      .show(1, "Pending", {}, { containerStatuses: [foreign] })
      .history();

    expect(judgeHistory({ ...history, endsAtRest: false }).breaches.map(({ invariant }) => invariant)).to.eql([
      "one-status-a-container",
    ]);
  });

  it("about illegal transitions names a deadline as the cause only once it has passed", () => {
    const observed = (at: number) =>
      judgeHistory(
        runs({ ...NEVER, deadline: true })
          .logs(at, '"Pod attempted illegal phase transition" pod="test/pod" from="Succeeded" to="Failed"')
          .history(),
      ).breaches.find(({ invariant }) => invariant === "no-illegal-transition")?.observed;

    expect(observed(5)).to.equal("Succeeded would turn into Failed");
    expect(observed(15)).to.equal("Succeeded would turn into Failed, after its deadline");
  });

  it("about illegal transitions leaves out the clean-up after a deleted pod has finished", () => {
    const story = (at: number) => {
      const history = stopped(NEVER)
        .show(13, "Succeeded", { app: exited(0) })
        .logs(at, 'pod="test/pod" terminated container app attempted illegal transition to non-terminated state')
        .history();
      Object.assign(history.pods[0].states.at(-1)!.state.metadata!, { deletionTimestamp: "2026-01-01T00:00:00Z" });
      return judgeHistory(history).breaches.map(({ invariant }) => invariant);
    };

    expect(story(12.5)).to.include("no-illegal-transition");
    expect(story(14)).to.not.include("no-illegal-transition");
  });

  it("about stopped containers leaves out one whose start the runtime cancelled because the kubelet died", () => {
    const story = (reason: string) =>
      pod()
        .start(1, "app")
        .act(1.2, { do: "kill the kubelet" })
        .end(2, "app")
        .show(5, "Running", { app: { state: { terminated: { exitCode: 128, reason } } } });

    expect(broken(story("Error"))).to.include("containers-are-left-alone");
    expect(broken(story("StartError"))).to.not.include("containers-are-left-alone");
  });

  it("about stopped containers leaves out those of a pod that is preempted", () => {
    const story = (more: object) =>
      runs(NEVER)
        .say(10, "app", "gets SIGTERM")
        .end(11, "app", 0)
        .show(12, "Failed", { app: exited(0) }, more);

    expect(broken(story({}))).to.include("containers-are-left-alone");
    expect(broken(story({ reason: "Preempting" }))).to.not.include("containers-are-left-alone");
  });

  it("about stopped containers tells a pod that waited for its device from one that had it", () => {
    const factsOf = (story: Story) =>
      judgeHistory(
        story.act(5, { do: "restart the kubelet" }).say(10, "side", "gets SIGTERM").end(11, "side", 0).history(),
      ).breaches.find(({ symptom }) => symptom === "stopped")?.facts;
    const started = () => pod({ ...SIDECAR, device: true }).start(1, "side");

    expect(factsOf(started())).to.include({ awaitsDevices: true });
    expect(factsOf(started().start(2, "app"))).to.include({ awaitsDevices: false });
  });

  it("about the order of init containers tells whether an attempt of an app container never ran", () => {
    const factsOf = (restartCount: number) =>
      judgeHistory(
        pod(INIT)
          .start(1, "init")
          .end(2, "init", 0)
          .start(3, "app")
          .show(4, "Running", { app: running({ restartCount }) })
          .end(8, "app")
          .start(12, "app", { sandbox: "second" })
          .history(),
      ).breaches.find(({ symptom }) => symptom === "starts-early")?.facts;

    expect(factsOf(1)).to.include({ appWasDown: true });
    expect(factsOf(0)).to.include({ appWasDown: false });
  });

  it("about exit codes leaves out one that the node took down with it", () => {
    const isWrong = (step: string) =>
      judgeHistory(
        runs(NEVER)
          .act(10, { do: step })
          .end(10.2, "app", 3)
          .show(20, "Failed", { app: exited(255, "1") })
          .history(),
      ).breaches.some(({ symptom }) => symptom === "other-code");

    expect([isWrong("restart the kubelet"), isWrong("reboot the node")]).to.eql([true, false]);
  });

  it("about starts owes none under Never to a container whose start a fault has cancelled", () => {
    const story = (finishedAt: number) =>
      pod(NEVER)
        .act(1, { do: "kill the kubelet" })
        .show(40, "Pending", {
          app: {
            state: {
              terminated: {
                exitCode: 128,
                reason: "StartError",
                finishedAt: new Date(1000 * finishedAt).toISOString(),
              },
            },
          },
        });

    const isOwed = (finishedAt: number) =>
      judgeHistory(story(finishedAt).history()).breaches.some(({ symptom }) => symptom === "not-started");

    expect([isOwed(30), isOwed(1)]).to.eql([true, false]);
  });

  it("that a release does not promise is not judged on it", () => {
    const history = { ...STORIES["deleted-pod-gets-final-phase"](true).history(), version: "1.25.3" };

    expect(judgeHistory(history).judged).to.not.include("deleted-pod-gets-final-phase");
  });

  it("that needs only the watch is judged by it alone", () => {
    for (const { id } of WATCH_INVARIANTS)
      expect(breachesIn(STORIES[id](true).history().pods).map(({ invariant }) => invariant)).to.include(id);
  });

  it("that is broken has a timeline of the actions and of each witness", () => {
    const history = STORIES["grace-period-is-given"](true).history();
    const events = timelineOf(history, judgeHistory(history).breaches[0]);

    expect(new Set(events.map(({ witness }) => witness))).to.have.keys("action", "watch", "journal", "node", "breach");
    expect(events.map(({ at }) => at)).to.eql(events.map(({ at }) => at).sort((a, b) => a - b));
  });
});
