import { existsSync } from "node:fs";
import { mkdir, rename, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "chai";
import { exec } from "../../lib/base/exec.js";
import { poll } from "../../lib/base/poll.js";
import { nonEmptyLines } from "../../lib/base/text.js";
import { withDebianPackages, type DebianSuite } from "../../lib/providers/kind/engine/debian.js";
import { goArchitecture } from "../../lib/providers/kind/engine/kind-install.js";
import { packLayer, writeImageArchive } from "../../lib/providers/kind/image/archive.js";
import { debianLayer } from "../../lib/providers/kind/image/debian-layers.js";
import type { Pod } from "../../lib/kube/objects.js";
import { journaled, type JournaledContainer } from "../../lib/sdk/journal/containers.js";
import { Journal } from "../../lib/sdk/journal/journal.js";
import {
  AWAIT_IDLE,
  awaitFile,
  END_IDLE,
  holdMemory,
  holdProcesses,
  logBytes,
  writeBytes,
} from "../../lib/sdk/workloads/commands.js";
import { busyPod, uniqueName } from "../../lib/sdk/workloads/manifests.js";
import { pods } from "../../lib/sdk/workloads/pods.js";
import { DISK_BYTES, DISK_INODES } from "../../lib/sdk/workloads/pressure.js";
import { PRINT_CPUS } from "../../suites/cpu-manager/static-policy.js";
import { END_LOAD } from "../../suites/support/busy-pods.js";
import { MiB } from "../../suites/support/units.js";
import { useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

/** A layer with one program of a Debian package in /bin, and a link to it under each of these names. */
function programLayer(suite: DebianSuite, name: string, program: string, linksOf: (file: string) => Promise<string[]>) {
  return withDebianPackages(suite, [name], undefined, async (packages) => {
    const { root } = packages[name]!;
    const bin = join(temporaryFolder(), "bin");
    await mkdir(bin);
    await rename(join(root, existsSync(join(root, "bin")) ? "bin" : "usr/bin", program), join(bin, program));
    for (const link of await linksOf(join(bin, program))) if (link !== program) await symlink(program, join(bin, link));
    return packLayer(`${bin}.tar`, join(bin, ".."), ["bin"]);
  });
}

function busybox(suite: DebianSuite) {
  return programLayer(suite, "busybox-static", "busybox", async (file) => nonEmptyLines(await exec(file, ["--list"])));
}

const SHELLS = [
  { shell: "busybox 1.35", proof: ["busybox", "v1.35."], layers: async () => [await busybox("bookworm")] },
  { shell: "busybox 1.37", proof: ["busybox", "v1.37."], layers: async () => [await busybox("trixie")] },
  {
    shell: "ksh93, which has sleep built in",
    proof: ["type sleep", "builtin"],
    layers: async () => [
      await busybox("trixie"),
      (await debianLayer("libc6", new AbortController().signal)).file,
      await programLayer("bookworm", "ksh93u+m", "ksh93", () => Promise.resolve(["sh"])),
    ],
  },
] as const;

describe("the workload helpers", () => {
  const host = useEngine();

  for (const { shell, proof, layers } of SHELLS) {
    describe(`on ${shell}`, () => {
      const image = `${uniqueName("nodeproof-workload")}:1`;
      let container: string;

      const docker = (...args: string[]) => host.engine.docker(args, { patience: 60 });
      const sh = (script: string) => docker("exec", container, "sh", "-ec", script);
      const count = async (script: string) => Number(await sh(script));
      const until = (holds: () => Promise<unknown>) => poll(holds, { patience: 30 });

      async function start({ spec }: Pod) {
        const folders = ["/tmp", "/scratch", "/journal"].map((folder) => `--tmpfs=${folder}:mode=1777`);
        const command = spec!.containers[0]!.command!;
        const options = ["--detach", "--network=none", "--pull=never", "--user=65534:65534", "--cap-drop=ALL"];
        container = await docker("run", ...options, ...folders, image, ...command);
      }

      async function exitCodeAfter(script: string) {
        await host.engine.tryDocker(["exec", container, "sh", "-c", script], { patience: 60 });
        return Number(await docker("wait", container));
      }

      before(async () => {
        const archive = join(temporaryFolder(), "image.tar");
        await writeImageArchive(archive, [{ names: [image], architecture: goArchitecture(), layers: await layers() }]);
        await docker("load", "--input", archive);
      });
      afterEach(() => docker("rm", "--force", container));
      after(() => docker("rmi", image));

      it("end an idle container on the shell that is meant", async () => {
        await start(pods.idle());

        expect(await sh(proof[0])).to.include(proof[1]);
        expect(await sh(PRINT_CPUS)).to.match(/^[\d,-]+$/);
        expect(await exitCodeAfter(END_IDLE)).to.equal(0);
      });

      it("end a container only after its first script has set its trap", async () => {
        await start(pods.idle({ first: "sleep 3; trap 'exit 5' TERM" }));

        expect(await exitCodeAfter(END_IDLE)).to.equal(5);
      });

      it("wait for a file", async () => {
        await start(pods.script(`${awaitFile("/tmp/go")}; [ -e /tmp/go ] && exit 6`));

        expect(await exitCodeAfter("sleep 1; touch /tmp/go")).to.equal(6);
      });

      it("hold memory and processes, and let the exec end", async () => {
        await start(pods.idle());
        const processes = () => count("set -- /proc/[0-9]*; echo $#");
        await sh(AWAIT_IDLE);
        await until(async () => expect(await processes(), "the shell, its sleep and the exec").to.equal(3));
        await sh(holdProcesses(20));
        await until(async () => expect(await processes()).to.equal(23));

        await sh(holdMemory(32 * MiB));
        const resident = `cat /proc/[0-9]*/status | awk '$1 == "RssAnon:" && $2 > 8192 { sum += $2 } END { print sum }'`;
        await until(async () => expect((await count(resident)) * 1024).to.be.within(32 * MiB, 34 * MiB));
      });

      it("write and log as much as they are asked to", async () => {
        await start(pods.idle());
        await sh(`${writeBytes("/tmp/file", 3 * MiB)}; ${DISK_BYTES.use(MiB)}; ${DISK_INODES.use(50)}`);

        expect(await count("wc -c </tmp/file")).to.equal(3 * MiB);
        expect(await count("wc -c </scratch/file")).to.equal(MiB);
        expect(await count("find /scratch/*/ -type f | wc -l")).to.equal(50);
        expect(await count(`(${logBytes(MiB)}) | wc -c`)).to.be.within(MiB, 1.01 * MiB);
      });

      it("start a load, and end it without ending the container", async () => {
        await start(busyPod());
        const running = () => count(`cat /proc/[0-9]*/stat | awk '$3 == "R" && $14 + $15 > 20' | wc -l`);
        await until(async () => expect(await running()).to.equal(1));
        await sh(END_LOAD);

        await until(async () => expect(await running()).to.equal(0));
        expect(await exitCodeAfter(END_IDLE)).to.equal(0);
      });

      if (!shell.startsWith("busybox")) return;

      const journal = async () => Journal.of((await sh("cat /journal/journal")).split("\n"));
      const startJournaled = (plan: JournaledContainer) => {
        const { command = [], ...rest } = journaled("main", plan);
        // As the kubelet does.
        const expanded = command.map((word) => word.replaceAll("$$", "$"));
        return start({ spec: { containers: [{ ...rest, command: expanded }] } });
      };

      it("journal a SIGTERM, and live on", async () => {
        await startJournaled({ onTerm: "ignore" });
        await sh(`${awaitFile("/tmp/instance")}; kill 1`);

        await until(async () =>
          expect((await journal()).after("main gets SIGTERM").count("main beats")).to.be.above(2),
        );
      });

      it("take a journaled container's actions in turn, with its words as text", async () => {
        const words = `it's $(id) "*" $$`;
        const chosen = { if: `main ${words}`, then: { say: "is right" }, else: { say: "is wrong" } };
        await startJournaled({ runs: [[{ say: words }, { sleep: 0.5 }, { await: "main starts" }, chosen]] });

        await until(async () => expect((await journal()).stepsOf("main")).to.deep.equal(["starts", words, "is right"]));
        expect((await journal()).seconds(`main ${words}`, "main is right")).to.be.at.least(0.49);
        expect(await exitCodeAfter("kill 1")).to.equal(0);
      });
    });
  }
});
