"""The same generated sources inside a project, under each toolchain."""

import asyncio
import json
import re
from uuid import uuid4

import pytest

import revl
from revl_temporal_ts.toolchain import installed_packages, link_packages
from tests.support import cli
from tests.temporal_ts.test_as_a_user import output_of, running

pytestmark = pytest.mark.slow

TOOLS = {"devDependencies": {"prettier": "3.10.3", "vitest": "3.2.4"}}

SOURCE = """
service Mail { emission fn send(to: Str) -> Int  emission fn recall(to: Str) }
extern emission fn place(n: Int) -> Str = @ts {
  return require("node:path").join("sent", `${n}`)
}
component Greet requires mail: Mail -> Str {
  config { to: Str }
  let n = emit mail.send(config.to) compensate mail.recall(config.to)
  let text = emit place(n) compensate none
  return text
}
"""

APP = """
import type { WorkerOptions } from "@temporalio/worker";
import { connect, Greet } from "./sagas/client.js";
import { createWorker } from "./sagas/worker.js";

export async function greet(options: Partial<WorkerOptions> = {}): Promise<string> {
  const id = String(process.env["RUN_ID"]);
  const hosts = { mail: { send: (to: string) => BigInt(to.length), recall() {} } };
  const worker = await createWorker(hosts, { ...options, taskQueue: id });
  const run = await Greet.start(await connect(), { to: "ada" }, { id, taskQueue: id });
  return worker.runUntil(run.result());
}
"""

FILES = {
    "src/app.ts": APP,
    "src/run.ts": 'import { greet } from "./app.js";\ngreet().then(console.log);\n',
    "app.test.ts": """
import { greet } from "./src/app.js";
test("greets", async () => console.log(await greet()), 120_000);
""",
    "build.ts": """
import { writeFileSync } from "node:fs";
import { bundleWorkflows } from "./src/sagas/worker.js";
bundleWorkflows().then(({ code }) => writeFileSync("workflows.bundle.js", code));
""",
    "serve.ts": """
import { greet } from "./src/app.js";
greet({ workflowBundle: { codePath: "workflows.bundle.js" } }).then(console.log);
""",
}


def project(folder, module_system):
    """With the settings of `tsc --init`, and some that strict projects add."""
    settings = {
        "module": "nodenext",
        "target": "esnext",
        "types": ["node"],
        "rootDir": "src",
        "outDir": "dist",
        "skipLibCheck": True,
        **dict.fromkeys(("strict", "declaration", "sourceMap"), True),
        **dict.fromkeys(("noUncheckedIndexedAccess", "isolatedModules"), True),
        **dict.fromkeys(("exactOptionalPropertyTypes", "erasableSyntaxOnly"), True),
        **dict.fromkeys(("noImplicitOverride", "noUnusedLocals"), True),
        "verbatimModuleSyntax": module_system == "module",
    }
    files = {
        "package.json": json.dumps({"type": module_system}),
        "tsconfig.json": json.dumps({"compilerOptions": settings, "include": ["src"]}),
        "greet.revl": SOURCE,
        **FILES,
    }
    (folder / "src").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    link_packages(folder)
    revl.emit(
        revl.compile_file(folder / "greet.revl"), "temporal-ts", folder / "src/sagas"
    )


def tool(name):
    return str(installed_packages(TOOLS) / ".bin" / name)


TOOLCHAINS = {
    "tsc": lambda: [["node_modules/.bin/tsc"], ["node", "dist/run.js"]],
    "tsx": lambda: [["node_modules/.bin/tsx", "src/run.ts"]],
    "vitest": lambda: [[tool("vitest"), "run", "--globals", "--no-cache"]],
    "bundled": lambda: [
        ["node_modules/.bin/tsx", "build.ts"],
        [
            *("node_modules/.bin/esbuild", "serve.ts", "--bundle", "--platform=node"),
            *("--packages=external", "--outfile=serve.cjs"),
        ],
        ["node", "serve.cjs"],
    ],
}


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("module_system", ["module", "commonjs"])
async def test_a_saga_runs(module_system, toolchain, temporal_server, tmp_path):
    await asyncio.to_thread(project, tmp_path, module_system)
    environment = temporal_server.environment | {
        "RUN_ID": str(uuid4()),
        "NO_COLOR": "1",
    }
    for command in await asyncio.to_thread(TOOLCHAINS[toolchain]):
        output = await output_of(*command, folder=tmp_path, environment=environment)

    assert "sent/3" in output.splitlines()


def test_the_package_neither_shadows_nor_duplicates_the_project(tmp_path):
    project(tmp_path, "module")

    assert list((tmp_path / "src").rglob("*.json")) == [
        tmp_path / "src/sagas/.revl-manifest.json"
    ]


def test_a_package_json_above_the_repository_is_not_its_project(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    (tmp_path / "repository/.git").mkdir(parents=True)
    revl.emit(revl.compile_source(SOURCE), "temporal-ts", tmp_path / "repository/sagas")

    assert (tmp_path / "repository/sagas/package.json").exists()


async def test_the_readmes_lines_keep_prettier_off_the_generated_files(tmp_path):
    await asyncio.to_thread(project, tmp_path, "module")
    sagas = tmp_path / "src/sagas"
    lines = re.search("(?s)```gitignore\n(.*?)```", (sagas / "README.md").read_text())[
        1
    ]
    (tmp_path / ".prettierignore").write_text(lines.replace("FOLDER", "src/sagas"))
    before = cli.tree(sagas)
    prettier = await asyncio.to_thread(tool, "prettier")
    await output_of(prettier, "--write", "src", folder=tmp_path, environment=None)

    changed = {name for name, text in cli.tree(sagas).items() if text != before[name]}
    assert changed <= {"hosts.ts", "codec.ts"}
    assert (tmp_path / "src/app.ts").read_text() != APP


async def test_the_tutorial_runs_in_typescript(temporal_server, tmp_path):
    page = (cli.ROOT / "docs/tutorial.md").read_text()
    files = dict(re.findall(r"(?s)```(?:ts|revl) file=(\S+)\n(.*?)```", page))
    shop = tmp_path / "shop-ts"
    program = revl.compile_source(files.pop("order.revl"), "order.revl")
    revl.emit(program, "temporal-ts", shop, {"task-queue": str(uuid4())})
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    await asyncio.to_thread(link_packages, shop)
    where = {"folder": shop, "environment": temporal_server.environment}

    await output_of("npm", "run", "check", **where)
    async with running("npm", "start", **where):
        assert await output_of("npx", "tsx", "start.ts", **where) == "TRACK-18\n"
