"""`eval --ray` on a real cluster of two nodes."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

WALKER = Path(__file__).parents[2] / "tests/walker"
PATIENCE = 300
# Stands for the program on the nodes. It notes each task's GPUs, and holds up a task on the second node while `hold` exists.
NODE_PROGRAM = """#!/bin/sh
echo "gpus=$CUDA_VISIBLE_DEVICES" >> {folder}/tasks
if [ -e {folder}/hold ] && [ "$NODE" = second ]; then echo $$ > {folder}/held; exec cat; fi >/dev/null
exec {program} "$@"
"""


def until(is_done):
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        on_nodes = folder / "program"
        on_nodes.write_text(NODE_PROGRAM.format(folder=shlex.quote(str(folder)), program=shlex.quote(program)))
        on_nodes.chmod(0o755)
        # A policy runs in the first `python3`.
        self.env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("ray_cluster.py"), folder],
            env={**self.env, "AGENT_CANVAS_PROGRAM": str(on_nodes)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")

    def start(self, out, *more, on_ray=True):
        command = [self.program, "eval", WALKER / "walker.json", "--episodes", WALKER / "episodes.json", "--json"]
        command += ["--set", "walks.to=4", "--out", out, *more]
        command += ["--ray", self.address, "--ray-python", sys.executable] if on_ray else []
        return self.spawn(command)

    def spawn(self, command):
        # The cluster's token is in its home.
        settings = {"HOME": str(self.folder), "RAY_AUTH_MODE": "token", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        return subprocess.Popen(command, env={**self.env, **settings}, stdout=subprocess.PIPE, text=True)

    def play(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def take_tasks(self):
        tasks = (self.folder / "tasks").read_text().split()
        (self.folder / "tasks").unlink()
        return tasks

    def kill_second_node(self):
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "killed\n"


def finish(process):
    told = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0
    return json.loads(told)


def episodes(run):
    summary = json.loads((run / "summary.json").read_text())
    return [{**episode, "started": None, "seconds": None} for episode in summary["episodes"]], summary["scenes"]


@pytest.fixture
def cluster(program):
    pytest.importorskip("ray", reason="Ray is not installed")
    # A socket's path has to be short.
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    running = Cluster(program, folder)
    yield running
    running.process.communicate(timeout=PATIENCE)
    shutil.rmtree(folder, ignore_errors=True)


def test_a_run_asks_for_gpus_resumes_outlives_a_node_and_equals_a_local_one(cluster, tmp_path):
    run, local = tmp_path / "run", tmp_path / "local"
    assert cluster.play(run, "--limit", "4", "--ray-batch", "2", "--ray-gpus", "1")["episodes"] == 4
    assert cluster.take_tasks() == ["gpus=0"] * 2

    (cluster.folder / "hold").touch()
    playing, held = cluster.start(run, "--ray-batch", "1"), cluster.folder / "held"
    until(lambda: held.exists() and held.read_text())
    cluster.kill_second_node()
    result = finish(playing)
    assert len(cluster.take_tasks()) == 8 + 1, "only the lost task is played again"
    until(
        lambda: (
            not psutil.pid_exists(int(held.read_text())) or psutil.Process(int(held.read_text())).status() == "zombie"
        )
    )

    assert {**result, "run": None} == {**cluster.play(local, on_ray=False), "run": None}
    assert episodes(run) == episodes(local)
    recordings = [sorted(file.name for file in folder.glob("*.mcap")) for folder in (run, local)]
    assert recordings[0] == recordings[1] and len(recordings[0]) == 13
    told = subprocess.run([cluster.program, "info", run / recordings[0][11], "--json"], capture_output=True, check=True)
    assert json.loads(told.stdout)["kind"] == "recording"


def test_a_class_is_the_policy_on_the_nodes(cluster, tmp_path):
    policy = Path(__file__).parents[2] / "examples/policy.py"
    command = [cluster.program, "eval", policy, "--seeds", "1", "--keep", "none", "--json", "--out", tmp_path / "run"]
    command += ["--set", "environment.width=16", "--ray", cluster.address, "--ray-python", sys.executable]
    result = finish(cluster.spawn(command))
    assert (result["episodes"], result["failed"]) == (1, 0) and cluster.take_tasks()


def test_an_interpreter_without_ray_says_what_to_install(program, tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    bare.chmod(0o755)
    command = [
        program,
        "eval",
        WALKER / "walker.json",
        "--episodes",
        WALKER / "episodes.json",
        "--out",
        tmp_path / "run",
    ]
    ended = subprocess.run(
        [*command, "--ray", "127.0.0.1:1", "--ray-python", bare], capture_output=True, text=True, check=False
    )
    assert ended.returncode == 1 and "pip install ray" in ended.stderr
