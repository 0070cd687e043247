"""Drives Chromium and Firefox by mouse and keyboard, each through its own protocol."""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

# Put first in a page, this keeps all that a console would show in red.
WATCH = """<script>
window.problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a load failed"), true);
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push("asked for " + event.blockedURI));
console.error = console.warn = (...words) => problems.push(words.join(" "));
</script>"""
PATIENCE = 60


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what()}"
        time.sleep(0.02)
    return result


class Browser:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.count = 0
        self.launch()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def open(self, page, address=""):
        self.count += 1
        copy = self.folder / f"{self.count}.html"
        copy.write_text(Path(page).read_text().replace("<title>", WATCH + "<title>", 1))
        self.navigate(copy.as_uri() + address)
        wait_for(lambda: self.value("location.pathname") == str(copy), lambda: "the page")
        self.settle()

    def settle(self):
        """Waits until the page shows what its address says."""
        wait_for(lambda: self.value("document.body?.dataset.address === location.hash || window.problems?.length > 0"), lambda: "drawing")
        assert self.value("problems") == [], self.value("problems")
        assert self.value("performance.getEntriesByType('resource').filter((entry) => !entry.name.startsWith('data:')).length") == 0

    def reload(self):
        self.value("(delete document.body.dataset.address, setTimeout(() => location.reload()))")
        self.settle()

    def back(self):
        before = self.value("location.hash")
        self.value("history.back()")
        wait_for(lambda: self.value("location.hash") != before, lambda: "the way back")
        self.settle()

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((element) => element.textContent)")

    def rows(self, table):
        return self.value(f"[...document.querySelectorAll('{table} tbody tr')].map((row) => [...row.cells].map((cell) => cell.textContent))")

    def click(self, selector, text=""):
        x, y = self.value(f"""(() => {{
            const found = [...document.querySelectorAll({json.dumps(selector)})].find((each) => each.textContent.startsWith({json.dumps(text)}));
            found.scrollIntoView({{block: "center", inline: "center"}});
            const box = found.getClientRects()[0];
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }})()""")
        self.press_mouse(x, y)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.press_key(key)
            self.settle()

    def save_picture(self, path):
        Path(path).write_bytes(base64.b64decode(self.picture()))


class Chromium(Browser):
    CODES = {"Tab": 9, "Enter": 13, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

    def launch(self):
        words = ["--headless", "--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--remote-debugging-pipe", f"--user-data-dir={self.folder}/profile"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(["bash", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "chromium", *words],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.pending, self.session, self.last = b"", {}, 0
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.resize(1400, 900)

    def send(self, method, **parameters):
        self.last += 1
        self.process.stdin.write(json.dumps({"id": self.last, "method": method, "params": parameters, **self.session}).encode() + b"\0")
        while True:
            while b"\0" not in self.pending:
                more = self.process.stdout.read(1 << 20)
                assert more, "Chromium ended"
                self.pending += more
            message, self.pending = self.pending.split(b"\0", 1)
            reply = json.loads(message)
            if reply.get("id") == self.last:
                return reply.get("result", {})

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def navigate(self, url):
        self.send("Page.navigate", url=url)

    def value(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, (expression, reply["result"])
        return reply.get("result", {}).get("value")

    def press_mouse(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press_key(self, key):
        text = {"text": key} if len(key) == 1 else {"text": "\r"} if key == "Enter" else {}
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=self.CODES.get(key, 0), **text)

    def picture(self):
        return self.send("Page.captureScreenshot")["data"]


class Firefox(Browser):
    CODES = {"Tab": "\ue004", "Enter": "\ue007", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}

    def launch(self):
        (self.folder / "user.js").write_text('user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n'
                                             'user_pref("network.proxy.type", 0);\n')
        self.process = subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", self.folder],
                                        env={**os.environ, "HOME": str(self.folder)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        announcement = self.folder / "MarionetteActivePort"
        port = wait_for(lambda: announcement.exists() and announcement.read_text().strip(), lambda: "Firefox")
        self.stream = socket.create_connection(("127.0.0.1", int(port))).makefile("rwb")
        self.receive()
        self.send("NewSession")
        self.resize(1400, 900)

    def receive(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        # A script that a reload interrupts has no value.
        assert not error or "unloaded" in error["message"], (parameters, error["message"])
        return result or {}

    def resize(self, width, height):
        self.send("SetWindowRect", width=width, height=height)

    def navigate(self, url):
        self.send("Navigate", url=url)

    def value(self, expression):
        return self.send("ExecuteScript", script=f"return {expression};", args=[]).get("value")

    def press_mouse(self, x, y):
        steps = [{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def press_key(self, key):
        steps = [{"type": kind, "value": self.CODES.get(key, key)} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": steps}])

    def picture(self):
        return self.send("TakeScreenshot", full=False)["value"]
