"""What the engine runs as a plugin: it asks the daemon for a port, and lives as long as the engine does.

It runs as a script, once for each provider of each engine run, so it imports next to nothing.
"""

import marshal
import os
import select
import socket
import sys

SOCKET_NAME = "providers.sock"


def main(directory: str, package: str) -> None:
    engine = os.getppid()
    greeting = marshal.dumps((package, os.getcwd(), dict(os.environ)))  # noqa: PTH109
    os.chdir(directory)  # A socket's path is limited to about 100 bytes, so use a relative one.
    with socket.socket(socket.AF_UNIX) as daemon:
        try:
            daemon.connect(SOCKET_NAME)
        except OSError as error:
            sys.exit(f"The sandbox that this plugin belongs to has ended ({error}).")
        daemon.sendall(greeting)
        os.write(sys.stdout.fileno(), daemon.recv(64))
        # A killed engine cannot end its plugins, but its end of their stdin closes.
        watched = [daemon.fileno(), sys.stdin.fileno()]
        while os.getppid() == engine and not select.select(watched, [], [], 1)[0]:
            pass


if __name__ == "__main__":
    main(*sys.argv[1:3])
