"""One engine for a home, also when two machines share it."""

import os
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from trials.checker import damage
from trials.home import Home, Refused, wait_for
from trials.oversize import METRIC

SFTP_SERVER = Path("/usr/lib/openssh/sftp-server")
# A machine of its own name and boot.
MACHINE = """hostname "$1" && mount --bind "$2" /proc/sys/kernel/random/boot_id && shift 2 && exec "$@" """


def boards(home):
    return sorted(board["canvas_id"] for board in home.call("list_canvases")["canvases"])


def survivors(engines):
    return [engine for engine in engines if engine.poll() is None]


def test_twenty_engines_that_start_at_once_end_as_one(home):
    engines = [home.start("serve", "--listen", "127.0.0.1:0", stderr=subprocess.PIPE) for _ in range(20)]
    wait_for("one engine", lambda: len(survivors(engines)) <= 1 and home.is_served())
    assert len(survivors(engines)) == 1 and len(home.path.joinpath("token").read_text()) == 64
    assert all("already serves" in engine.stderr.read() for engine in engines if engine.poll() is not None)


def test_twenty_commands_that_each_need_an_engine_share_one(home):
    push = '{"type": "metric", "data": {"value": 1}, "canvas_id": "%02d"}'
    calls = [home.start("call", "canvas_push", push % number, stdout=subprocess.DEVNULL) for number in range(20)]
    assert [call.wait() for call in calls] == [0] * 20
    assert boards(home) == [f"{number:02}" for number in range(20)]
    assert home.path.joinpath("engine.log").read_text().count(" serving ") == 1


def test_an_engine_whose_lock_was_removed_gives_way(home):
    first = home.serve()
    home.call("canvas_push", canvas_id="first", **METRIC)
    home.path.joinpath("engine.lock").unlink()
    home.call("canvas_push", canvas_id="second", **METRIC)
    assert first.wait() == 1
    home.run("stop")
    assert boards(home) == ["first", "second"]


def test_a_file_system_without_locks_is_refused(tmp_path, library):
    no_locks = library("no_locks.so", "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }")
    with Home(tmp_path / "home", LD_PRELOAD=str(no_locks)) as home, pytest.raises(Refused, match="gives no locks"):
        boards(home)
    assert not list(home.path.glob("*.sqlite"))


@pytest.fixture
def machines(tmp_path, needs):
    """Two mounts of one folder over SFTP. As with NFS's `nolock`, each has its own locks."""
    needs("sshfs", SFTP_SERVER, "unshare")
    if subprocess.run(["unshare", "-um", "true"], check=False).returncode or not os.access("/dev/fuse", os.W_OK):
        pytest.skip("mounts and namespaces are not allowed here")
    tmp_path.joinpath("served").mkdir()
    with ExitStack() as stack:

        def machine(name):
            mount, boot = tmp_path / name, tmp_path / f"{name}.boot"
            mount.mkdir()
            boot.write_text(name)
            ours, theirs = map(stack.enter_context, map(closing, socket.socketpair()))
            server = stack.enter_context(subprocess.Popen([SFTP_SERVER], stdin=theirs, stdout=theirs))
            stack.callback(server.kill)
            options = "passive,dir_cache=no,attr_timeout=0,entry_timeout=0"
            command = ["sshfs", "-f", "-o", options, f":{tmp_path}/served", mount]
            client = stack.enter_context(subprocess.Popen(command, stdin=ours, stdout=ours))
            stack.callback(client.terminate)
            wait_for("the mount", lambda: mount.is_mount() or client.poll() is not None)
            if client.poll() is not None:
                pytest.skip("sshfs cannot mount here")
            prefix = ["unshare", "-um", "sh", "-c", MACHINE, "sh", name, str(boot)]
            return stack.enter_context(Home(mount / "home", prefix))

        yield machine("north"), machine("south")


def test_two_machines_take_turns_at_a_home(machines, tmp_path):
    north, south = machines
    engines = {one: one.start("serve", stderr=subprocess.PIPE) for one in machines}
    wait_for("one engine", lambda: len(survivors(engines.values())) == 1)
    if engines[north].poll() is not None:
        north, south = south, north
    assert "is in use on" in engines[south].stderr.read()
    north.call("canvas_push", canvas_id="first", **METRIC)
    assert not list(north.path.glob("*-shm"))

    # The other cannot tell a death from a long sleep. The same machine can, also after it has started again.
    engines[north].kill()
    engines[north].wait()
    for command in "usage", "stop":
        with pytest.raises(Refused, match=f"in use on {north.path.parent.name} .* remove .*engine.owner"):
            south.run(command)
    north.path.parent.with_suffix(".boot").write_text("again")
    north.call("canvas_push", canvas_id="second", **METRIC)
    north.run("stop")

    south.call("canvas_push", canvas_id="third", **METRIC)
    assert boards(south) == ["first", "second", "third"]
    south.run("stop")
    assert not list(damage(south, []))
