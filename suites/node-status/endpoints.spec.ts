import { eventually, expect, pods, requiring, uniqueName, useNode, type Pod } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { callerWith, secureUrl, statusesOf, statusOf } from "./callers.js";

const READ_ONLY_PORT = 10255;

describe("NodeStatus", () => {
  describe("the kubelet's endpoints", () => {
    const node = useNode();

    requiring({ access: "pods" }).it("/healthz names each check that passed", async () => {
      expect(await node.get("/healthz")).to.equal("ok");
      expect((await node.get("/healthz?verbose")).split("\n")).to.include.members([
        "[+]ping ok",
        "[+]log ok",
        "[+]syncloop ok",
      ]);
    });

    requiring({ access: "pods", ...OWN_CONTAINERS }).it(
      "/pods and /runningpods list a pod until it is deleted",
      async () => {
        const pod = await node.run(pods.idle());
        const containersIn = (): Promise<(string[] | undefined)[]> =>
          Promise.all(
            ["/pods", "/runningpods/"].map(async (path) => {
              const { items } = JSON.parse(await node.get(path)) as { items: Pod[] | null };
              const listed = items?.find(({ metadata }) => metadata?.uid === pod.uid);
              // A pod of which only the sandbox runs has null for its containers.
              return listed && (listed.spec?.containers ?? []).map(({ name }) => name);
            }),
          );
        await eventually("both list it", async () => expect(await containersIn()).to.deep.equal([["main"], ["main"]]));
        await pod.delete();

        await eventually("neither lists it", async () =>
          expect(await containersIn()).to.deep.equal([undefined, undefined]),
        );
      },
    );

    it("/logs lists and serves the files in the node's /var/log", async () => {
      const name = `${uniqueName("nodeproof")}.log`;
      await node.writeFile(`/var/log/${name}`, "a line\n");

      expect(await node.get("/logs/")).to.include(name);
      expect(await node.get(`/logs/${name}`)).to.equal("a line\n");
    });

    requiring({
      versions: ">=1.27",
      labels: ["NodeLogQuery"],
      kubelet: { featureGates: { NodeLogQuery: true }, enableSystemLogQuery: true },
    }).it("/logs answers a query for a service's journal, by pattern and by number of lines", async () => {
      const unit = uniqueName("nodeproof");
      // journald finds a line's unit through its process, which therefore stays.
      const script = `until rm /run/${unit} 2>/dev/null; do sleep 0.1; done; seq -f entry-%g 3; exec sleep 600`;
      // It prints only once systemd's own "Started" is in the journal, which could otherwise be the last line.
      await node.sh('systemd-run --quiet --unit="$1" sh -c "$2"; journalctl --sync; touch "/run/$1"', unit, script);
      node.defer(() => node.sh('systemctl stop "$1"', unit));
      const entries = async (query: string): Promise<string[]> =>
        (await node.get(`/logs/?query=${unit}${query}`)).match(/entry-\d$/gm) ?? [];
      await eventually("it has every line", async () =>
        expect(await entries("")).to.deep.equal(["entry-1", "entry-2", "entry-3"]),
      );

      expect(await entries("&pattern=entry-2"), "by pattern").to.deep.equal(["entry-2"]);
      expect(await entries("&tailLines=1"), "the last line").to.deep.equal(["entry-3"]);
    });

    requiring({ versions: ">=1.19" }).it(
      "/logs and /debug/pprof are off when their handlers are disabled",
      async () => {
        const url = await secureUrl(node);
        const [reader, debuggerAccount] = await Promise.all([
          callerWith(node, { subresource: "log" }),
          callerWith(node, { subresource: "proxy" }),
        ]);
        const statuses = async (): Promise<number[]> => [
          await statusOf(node, `${url}/logs/`, ...reader),
          await statusOf(node, `${url}/debug/pprof/cmdline`, ...debuggerAccount),
        ];
        expect(await statuses(), "by default").to.deep.equal([200, 200]);
        await node.kubelet.reconfigure({ kubelet: { enableSystemLogHandler: false, enableProfilingHandler: false } });

        expect(await statuses()).to.deep.equal([405, 405]);
      },
    );

    it("the health port serves only /healthz, and the read-only port is closed until it is set", async () => {
      const health = `http://127.0.0.1:${Number((await node.configz()).healthzPort)}`;
      const readOnly = `http://127.0.0.1:${READ_ONLY_PORT}`;
      const statuses = (url: string, ...paths: string[]): Promise<number[]> => statusesOf(node, url, paths);
      expect(await statuses(health, "/healthz", "/pods"), "the health port").to.deep.equal([200, 404]);
      expect(await statuses(readOnly, "/pods"), "the read-only port by default").to.deep.equal([0]);
      await node.kubelet.reconfigure({ kubelet: { readOnlyPort: READ_ONLY_PORT } });

      expect(await statuses(readOnly, "/pods", "/metrics", "/stats/summary")).to.deep.equal([200, 200, 200]);
      for (const status of await statuses(readOnly, "/configz", "/logs/", "/runningpods/"))
        expect(status, "a debugging path of the read-only port").to.be.oneOf([404, 405]);
    });
  });
});
