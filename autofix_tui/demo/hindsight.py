"""A real Hindsight server on loopback, with a throwaway database and no language model."""

import fcntl
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self

from autofix_tui.domain.errors import UnavailableError

PACKAGES = ("hindsight-api-slim[local-onnx,embedded-db]==1.2.0", "openai<3")
MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
START_SECONDS = 240
STOP_SECONDS = 30
NOBODY = 65534

_NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
_FETCH_MODEL = (
    "import sys, huggingface_hub as hub; hub.snapshot_download("
    f"{MODEL!r}, allow_patterns=[{WEIGHTS!r}, '*.json'], local_dir=sys.argv[1], token=False)"
)
# Each server ends when its standard input does, which happens however its owner dies.
_API_UNTIL_INPUT_ENDS = 'exec 3<&0; (read -r _ <&3; kill -KILL $$) & exec "$@"'
_DATABASE_UNTIL_INPUT_ENDS = './pg0 start "$@" && : >ready && read -r _; ./pg0 stop'


def install(folder: Path, say: Callable[[str], None] = print) -> None:
    """Does nothing if it is there already. One that was cut short is taken up again."""
    folder.mkdir(parents=True, exist_ok=True)
    stamp, wanted = folder / "installed", "\n".join([*PACKAGES, MODEL, WEIGHTS])
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        say(f"Installing a Hindsight server, once, into {folder}: about 1.2 GB.")
        venv, python = folder / "venv", folder / "venv/bin/python"
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        if uv := shutil.which("uv", path=path):
            _run(uv, "venv", "--allow-existing", "--python", sys.executable, venv)
            _run(uv, "pip", "install", "--compile-bytecode", "--python", python, *PACKAGES)
        else:
            _run(sys.executable, "-m", "venv", venv)
            _run(python, "-m", "pip", "install", *PACKAGES)
        _run(python, "-c", _FETCH_MODEL, folder / "model")
        stamp.write_text(wanted)


class LocalHindsight:
    """`with` installs it if need be, starts it, and leaves nothing but the installation behind."""

    def __init__(self, folder: Path, say: Callable[[str], None] = print) -> None:
        self._folder, self._say = folder.absolute(), say
        self._password = secrets.token_hex(16)
        self._api = ExitStack()
        self.api_key = secrets.token_hex(16)

    def __enter__(self) -> Self:
        install(self._folder, self._say)
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="autofix-hindsight-")
            self._scratch = Path(stack.enter_context(scratch))
            self._port, self._database_port = _free_ports(2)
            self.url = f"http://127.0.0.1:{self._port}"
            self._start_database(stack)
            stack.callback(self.stop)
            self.start()
            self._everything = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._everything.close()

    def start(self) -> None:
        """Returns once it answers. After `stop`, it has the same address and the same data."""
        model = self._folder / "model"
        settings = {
            "DATABASE_URL": f"postgresql://hs:{self._password}@127.0.0.1:{self._database_port}/hs",
            "LLM_PROVIDER": "none",
            "RERANKER_PROVIDER": "rrf",
            "MCP_ENABLED": "false",
            "EMBEDDINGS_PROVIDER": "onnx",
            "EMBEDDINGS_ONNX_MODEL_PATH": str(model / WEIGHTS),
            "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": str(model),
            "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
            "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
            "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
            "TENANT_API_KEY": self.api_key,
        }
        env = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
        env |= _NO_TELEMETRY | {"HF_HUB_OFFLINE": "1"}
        argv = [
            f"{self._folder}/venv/bin/hindsight-api",
            "--host=127.0.0.1",
            f"--port={self._port}",
        ]
        # Else it would obey the first such file in any folder above.
        (self._scratch / ".env").touch()
        process = self._spawn(self._api, _API_UNTIL_INPUT_ENDS, argv, self._scratch, env)
        self._wait_for(process, self._answers)

    def stop(self) -> None:
        """As abruptly as in an outage. Its database stays."""
        self._api.close()

    def _start_database(self, stack: ExitStack) -> None:
        home = self._scratch / "database"
        home.mkdir(mode=0o700)
        shutil.copy(next(self._folder.glob("venv/lib/*/site-packages/pg0/bin/pg0")), home)
        # PostgreSQL does not run as root.
        user = NOBODY if os.geteuid() == 0 else None
        if user:
            self._scratch.chmod(0o711)
            for path in home, home / "pg0":
                os.chown(path, user, user)
        argv = ["-p", str(self._database_port), "-u", "hs", "-P", self._password, "-n", "hs"]
        argv += ["-c", "listen_addresses=127.0.0.1", "-c", "fsync=off"]
        process = self._spawn(stack, _DATABASE_UNTIL_INPUT_ENDS, argv, home, {}, user)
        self._wait_for(process, (home / "ready").exists)

    def _spawn(
        self,
        stack: ExitStack,
        script: str,
        argv: Sequence[str],
        home: Path,
        env: dict[str, str],
        user: int | None = None,
    ) -> subprocess.Popen[bytes]:
        with open(self._scratch / "log", "ab", opener=partial(os.open, mode=0o600)) as log:
            process = subprocess.Popen(
                ["/bin/sh", "-c", script, "hindsight", *argv],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=home,
                env=env | {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home)},
                user=user,
                group=user,
                extra_groups=[] if user else None,
                start_new_session=True,
            )
        stack.callback(process.communicate, timeout=STOP_SECONDS)
        return process

    def _wait_for(self, process: subprocess.Popen[bytes], ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                said = (self._scratch / "log").read_text(errors="replace")
                raise UnavailableError(f"Hindsight did not start: {said[-1500:].strip()}")
            time.sleep(0.1)

    def _answers(self) -> bool:
        connection = HTTPConnection("127.0.0.1", self._port, timeout=5)
        with closing(connection), suppress(OSError, HTTPException):
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        return False


def _run(*argv: str | Path) -> None:
    # uv otherwise ignores the machine's certificate authorities, which company mirrors rely on.
    env = {"UV_SYSTEM_CERTS": "1"} | os.environ | _NO_TELEMETRY
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        said = (done.stdout + done.stderr)[-1500:].strip()
        raise UnavailableError(f"Hindsight could not be installed: {said}")


def _free_ports(number: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(number)]
        return [each.getsockname()[1] for each in held]
