"""Hands the tasks of `agent-canvas eval --ray` to a cluster, and brings their files back.

The program runs this file's text as a script, so its function travels to the nodes whole and they need only Ray.
The job is a line of JSON on standard input, and each piece of news is one on standard output.
"""

from __future__ import annotations

import importlib
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

INSTALL = "pip install ray"


def play(order: str, portion: dict[str, Any], usual_program: str) -> dict[str, bytes]:
    """Runs on a node. The program plays into a scratch folder, which it removes when its input ends."""
    named = os.environ.get("AGENT_CANVAS_PROGRAM")
    program = shutil.which(named) if named else shutil.which(usual_program) or shutil.which("agent-canvas")
    if not program:
        raise FileNotFoundError("a node has no agent-canvas: put it on PATH or in AGENT_CANVAS_PROGRAM there")
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            [program, "eval-task"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as task:
            assert task.stdin and task.stdout
            task.stdin.write(f"{order}\n{json.dumps(portion)}\n".encode())
            task.stdin.flush()
            answer = task.stdout.readline()
            if answer:
                folder = Path(json.loads(answer))
                return {
                    str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()
                }
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(last_words.replace("error: ", "", 1) or f"the program ended with status {task.returncode}")


def unpack(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"a node sent the file {name!r}, which is not in its run")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def drive(ray: Any, job: dict[str, Any], news: IO[str]) -> None:
    def tell(kind: str, value: Any) -> None:
        print(json.dumps({kind: value}), file=news, flush=True)

    ray.init(address=job["address"], logging_level=logging.ERROR, log_to_driver=False)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not any(node.get("CPU", 0) >= job["cpus"] and node.get("GPU", 0) >= job["gpus"] for node in nodes):
        tell("warning", f"no node has {job['cpus']:g} CPU and {job['gpus']:g} GPU, so the tasks wait for one to join")
    needs = {"num_cpus": job["cpus"], "num_gpus": job["gpus"], "max_retries": job["retries"], "retry_exceptions": True}
    task, order = ray.remote(**needs)(play), ray.put(job["order"])
    waiting = {task.remote(order, portion, job["program"]): index for index, portion in enumerate(job["tasks"])}
    while waiting:
        for result in ray.wait(list(waiting), timeout=1.0)[0]:
            index = waiting.pop(result)
            try:
                unpack(ray.get(result), Path(job["inbox"], str(index)))
                tell("played", index)
            except ray.exceptions.RayError as error:
                tell("failed", str(getattr(error, "cause", None) or error).strip().partition("\n")[0])


def leave_with_the_program() -> None:
    """Ray cancels the tasks of a driver that has gone."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=leave_with_the_program, daemon=True).start()
    # Ray prints to standard output too.
    news = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        ray = importlib.import_module("ray")
    except ImportError:
        print(json.dumps({"ended": f"{sys.executable} has no Ray; run `{INSTALL}`"}), file=news, flush=True)
        return
    try:
        drive(ray, job, news)
    except Exception as error:  # noqa: BLE001
        print(json.dumps({"ended": str(error).strip().partition("\n")[0] or repr(error)}), file=news, flush=True)


if __name__ == "__main__":
    main()
