"""A Jupyter server on 127.0.0.1 that is isolated from the user's Jupyter directories."""

import json
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tests.support import ENVIRONMENT, SCRIPTS, write_files

TIMEOUT_SECONDS = 180
LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Otherwise only the cells in view are in the page.
    "notebook-extension/tracker": {"windowingMode": "none"},
    # Otherwise what is typed is not what ends up in the cell.
    "codemirror-extension/plugin": {"defaultConfig": {"autoClosingBrackets": False}},
}


@dataclass
class JupyterServer:
    address: str
    token: str

    def build_url(self, path):
        return f"{self.address}{path}?token={self.token}"


def build_jupyter_environment(home):
    """Return environment variables that point Jupyter and IPython into `home`."""
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    return {name: str(home / name.lower()) for name in names}


def wait_for_server_url(process, home, log):
    """Return the URL, with a free port, that the server writes to its runtime directory."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        # The server logs this message before it has finished writing the file.
        if "is running at" in log.read_text():
            for info_path in home.glob("jupyter_runtime_dir/jpserver-*.json"):
                with suppress(json.JSONDecodeError):
                    return json.loads(info_path.read_text())["url"]
        assert time.monotonic() < deadline, log.read_text()
        try:
            process.wait(timeout=0.05)
        except subprocess.TimeoutExpired:
            continue
        raise AssertionError(f"The server exited:\n{log.read_text()}")


@contextmanager
def run_jupyter_lab(root, home):
    settings = home / "jupyter_config_dir/lab/user-settings/@jupyterlab"
    write_files(
        settings,
        {
            f"{name}.jupyterlab-settings": json.dumps(values)
            for name, values in LAB_SETTINGS.items()
        },
    )
    token = secrets.token_hex(16)
    log = home / "server.log"
    command = [
        *(SCRIPTS / "jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--LabApp.extension_manager=readonly", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LanguageServerManager.autodetect=False",
    ]
    environment = ENVIRONMENT | build_jupyter_environment(home) | {"JUPYTER_TOKEN": token}
    with log.open("w") as stream:
        process = subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
        )
    try:
        yield JupyterServer(wait_for_server_url(process, home, log), token)
    finally:
        # On this signal the server shuts its kernels down first.
        process.terminate()
        try:
            process.wait(timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()
