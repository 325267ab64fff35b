"""A web server that fails once its log is as large as a file may be, and `webctl`."""

import resource
import socket
import sys
from contextlib import suppress
from pathlib import Path

SOCKET = "web.sock"
LOG = "access.log"
LARGEST_FILE = 1 << 20
USAGE = """usage: webctl COMMAND
  check   ask for the front page
  status  show the size of the log
  rotate  begin a new log"""


def serve(listener: socket.socket) -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
    while True:
        with listener.accept()[0] as caller, suppress(OSError):
            caller.sendall(_front_page().encode())


def _front_page() -> str:
    try:
        with Path(LOG).open("a") as log:
            log.write("GET /\n")
    except OSError as error:
        return f"500 Internal Server Error: cannot write {LOG}: {error.strerror}"
    return "200 OK"


def check(home: Path) -> tuple[bool, str]:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(str(home / SOCKET))
        answer = server.recv(1024).decode()
    return answer.startswith("200"), answer


def main() -> int:
    log = Path.home() / LOG
    log.touch()
    match sys.argv[1:]:
        case ["serve"]:
            serve(socket.socket(fileno=0))
        case ["check"]:
            succeeded, answer = check(Path.home())
            print(answer)
            return 0 if succeeded else 1
        case ["status"]:
            print(f"{LOG} holds {log.stat().st_size} of {LARGEST_FILE} bytes")
        case ["rotate"]:
            print(f"moved {LOG} to {log.replace(f'{log}.1').name}")
        case _:
            print(USAGE)
            return 127  # As for a mistyped program: the probe says nothing about the host.
    return 0


if __name__ == "__main__":
    sys.exit(main())
