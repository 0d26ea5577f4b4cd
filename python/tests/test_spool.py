"""Slow links, full disks, SIGTERM, and what other jobs left."""

import signal
import threading

import pytest
from support import PATIENCE, finish, tell, wait_for

import agent_canvas as ac
from agent_canvas import link, live, outbox
from agent_canvas.delivery import ABANDONED, Delivery
from agent_canvas.home import remote_endpoint
from agent_canvas.spool import Spool

NO_ROOM = "AGENT_CANVAS_DISK_RESERVE_MB", str(1 << 30)
# Nothing but a signal ends a wait.
PATIENT = (
    "from agent_canvas import link, live\nlink.STALLED_SECONDS = link.SILENT_SECONDS = live.COURIER_SECONDS = 1e6\n"
)


def new_outbox(home, address=None):
    return outbox.Outbox(home, {"stream": "ab" * 16, "name": "left", "controls": [], "address": address})


def put(box, *kinds):
    return [box.put({"type": kind, "world": 1, "entries": []}, []) for kind in kinds]


def leave_spool(home, mock):
    """As a job does that is killed in an episode."""
    box = new_outbox(home, remote_endpoint(mock.address))
    box.is_away = True
    assert all(put(box, "open", "log"))
    box.spool.release()
    return Delivery(home, remote_endpoint(mock.address), None)


def last_spooled(home):
    found = []
    for spool in Spool.orphans(home):
        found.append(spool.extent()[1])
        spool.release()
    return found


def test_a_message_that_is_still_arriving_is_life_and_progress(mock, home, monkeypatch):
    monkeypatch.setattr(link, "PING_SECONDS", 0.2)
    monkeypatch.setattr(link, "SILENT_SECONDS", 2)
    monkeypatch.setattr(link, "STALLED_SECONDS", 2)
    mock.withholds, mock.answers_pings = True, False
    delivery = leave_spool(home, mock)
    courier = threading.Thread(target=delivery.run, daemon=True)
    courier.start()
    # Pings count the link's own time.
    for count in range(1, 16):
        wait_for(lambda count=count: len(mock.of_type("ping")) >= count or not courier.is_alive())
        mock.outgoing.put({"type": "pong", "receiving": True})
    mock.outgoing.put({"type": "ack", "seq": 2})
    courier.join(PATIENCE)
    assert delivery.delivered == ["left"] and len(mock.of_type("hello")) == 1


@pytest.mark.parametrize(
    "waits",
    [
        "input()",
        "first.close()",
        "outbox.MEMORY_MESSAGES = 1; worlds[0].image('rgb', np.zeros((200, 200, 3), 'u1'))",
        "outbox.MEMORY_MESSAGES = 1; worlds[0].scalar('x', 2); input()",
    ],
    ids=["idle", "closing", "caller waits for room", "batcher waits for room"],
)
def test_sigterm_spools_every_canvas_before_it_waits_for_a_stalled_engine(mock, home, script, waits):
    mock.withholds = True
    source = """
from agent_canvas import outbox
first, second = ac.connect(address=sys.argv[1]), ac.connect(address=sys.argv[1])
worlds = first.world("a"), second.world("b")
for world in worlds:
    world.scalar("x", 1)
first.flush(0), second.flush(0)
print()
"""
    job = script(PATIENT + source + waits, mock.address)
    job.stdout.readline()
    pings = len(mock.of_type("ping"))
    wait_for(lambda: len(mock.of_type("ping")) > pings + 2)
    job.terminate()
    wait_for(lambda: sum(b"values" in path.read_bytes() for path in home.glob("spool/*/*.segment")) == 2)
    job.kill()
    job.wait()
    assert [last >= 2 for last in last_spooled(home)] == [True, True]


def test_memory_is_used_when_the_disk_has_no_room_for_a_spool(home, monkeypatch):
    monkeypatch.setenv(*NO_ROOM)
    monkeypatch.setattr(outbox, "MEMORY_MESSAGES", 3)
    box = new_outbox(home)
    box.is_away = True
    with pytest.warns(ac.CanvasWarning, match="memory is full too"):
        assert put(box, "open", "log", "log", "log", "close") == [True, True, True, False, True]
    assert box.get(4) and not list(home.glob("spool/*"))


def test_the_reserve_stops_only_rows(home, monkeypatch):
    box = new_outbox(home)
    box.is_away = True
    assert put(box, "open") == [True]
    monkeypatch.setenv(*NO_ROOM)
    with pytest.warns(ac.CanvasWarning, match="disk is nearly full"):
        assert put(box, "log", "close", "open") == [False, True, True]
    box.spool.release()
    assert last_spooled(home) == [3]


def test_delivery_ends_open_worlds_as_cut_short(mock, home):
    leave_spool(home, mock).run()
    wait_for(lambda: mock.of_type("bye"))
    assert mock.of_type("bye")[0]["error"] == ABANDONED


def test_closing_leaves_a_slow_backlog_for_the_next_delivery(mock, home, monkeypatch):
    monkeypatch.setattr(link, "STALLED_SECONDS", PATIENCE)
    monkeypatch.setattr(live, "COURIER_SECONDS", 0.2)
    mock.withholds = True
    delivery = leave_spool(home, mock)
    with ac.connect(address=mock.address) as canvas:
        wait_for(lambda: mock.of_type("log"))
    wait_for(lambda: last_spooled(home) == [2] and mock.of_type("bye"))
    assert not canvas._current._delivery.failed and [bye.get("error") for bye in mock.of_type("bye")] == [None]
    mock.withholds = False
    delivery.run()
    assert delivery.delivered == ["left"] and not last_spooled(home)


@pytest.mark.parametrize("is_exiting", [False, True])
def test_sigterm_does_not_wait_for_a_backlog(mock, home, script, is_exiting):
    mock.withholds = True
    leave_spool(home, mock)
    job = script(PATIENT + "ac.connect(address=sys.argv[1]); print(); input(); print()", mock.address)
    job.stdout.readline()
    wait_for(lambda: mock.of_type("log"))
    if is_exiting:
        tell(job)
        job.stdout.readline()
        pings = len(mock.of_type("ping"))
        wait_for(lambda: len(mock.of_type("ping")) > pings + 2)
    job.terminate()
    finish(job, -signal.SIGTERM)
    assert last_spooled(home) == [2]
