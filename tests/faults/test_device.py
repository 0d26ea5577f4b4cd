"""A driver that loses its device: Vulkan's loader is wrapped, and reports that to each submission from then on."""

import subprocess

import pytest
from trials.home import Refused, rows, wait_for
from trials.screen import NEEDS, screen

import agent_canvas as ac

LOADER = """
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>
typedef void *(*Finder)(void *, const char *);
static Finder find_for_device;
static int (*submit)(void *, unsigned, void *, void *), is_lost;

static int submit_unless_lost(void *queue, unsigned count, void *work, void *fence) {
    if (!access(TRIGGER, F_OK)) is_lost = 1, unlink(TRIGGER);
    return is_lost ? -4 /* VK_ERROR_DEVICE_LOST */ : submit(queue, count, work, fence);
}

static void *find(void *device, const char *name) {
    void *found = find_for_device(device, name);
    return strcmp(name, "vkQueueSubmit") ? found : (submit = found, submit_unless_lost);
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Finder)dlsym(dlopen(REAL, RTLD_NOW), "vkGetInstanceProcAddr"))(instance, name);
    return strcmp(name, "vkGetDeviceProcAddr") ? found : (find_for_device = found, find);
}
"""


@pytest.fixture
def trigger(home, tmp_path, library):
    """As a file it loses the next device that is used, and as a folder each one."""
    real = subprocess.check_output(["cc", "-print-file-name=libvulkan.so.1"], text=True).strip()
    library("libvulkan.so.1", f'#define REAL "{real}"\n#define TRIGGER "{tmp_path}/lose"\n{LOADER}')
    home.env["LD_LIBRARY_PATH"] = str(tmp_path)
    return tmp_path / "lose"


@pytest.fixture
def record(home, trigger):
    """Logs a row. In the end, all must be in one recording that was never cut short."""
    home.serve()
    with ac.connect() as canvas:
        world, steps = canvas.world("steady"), []

        def log():
            steps.append(len(steps))
            world.set_time(steps[-1])
            world.pose("agent", [steps[-1] % 2, 0, 0])
            assert canvas.flush()

        log()
        yield log
        log()
        assert [one["status"] for one in home.call("world_list")["worlds"]] == ["live"]
    (recording,) = home.recordings()
    assert [step for step, _ in rows(recording)["agent:pose"]] == steps


def test_a_window_starts_again_once_and_then_leaves(home, trigger, record, needs):
    needs(*NEEDS)
    log = home.path / "window.log"
    with screen() as display, log.open("w") as file:
        home.env.update(display.env, RUST_LOG="error,agent_canvas=warn,frames=trace")
        window = home.start("open", stderr=file)
        wait_for("the first picture", lambda: "at rest" in log.read_text())
        trigger.touch()
        record()
        wait_for("a new picture", lambda: "TRACE frame 3" in log.read_text().partition("starts again")[2])
        # However slow the machine is, one of these comes soon after another.
        wait_for("the end", lambda: trigger.touch() or record() or window.poll() is not None, 0.2)
    assert window.returncode == 1 and "error: the graphics device was lost" in log.read_text()
    assert "panicked" not in log.read_text()


def test_a_screenshot_is_taken_again_on_a_new_device(home, trigger, record):
    def shoot():
        return home.call("view_screenshot", world="steady", width=64, height=64)["png_base64"]

    before = shoot()
    trigger.touch()
    assert shoot() == before and not trigger.exists()
    trigger.mkdir()
    with pytest.raises(Refused, match="no screenshot"):
        shoot()
    with pytest.raises(Refused, match="^error: the graphics device was lost"):
        home.run("render", "--size", "64x64", "-o", home.path / "a.png")
    assert not home.path.joinpath("a.png").exists()
