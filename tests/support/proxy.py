"""A loopback link that can go dead without closing, as a cut cable does."""

import contextlib
import select
import socket
import threading


class Cable:
    def __init__(self, to_port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cut = False
        self._to_port, self._done = to_port, False
        self._thread = threading.Thread(target=self._carry, daemon=True)

    def _carry(self):
        other_end, dead = {}, []
        while not self._done:
            if self.cut:  # what was under way is lost, and neither side is told
                dead += other_end
                other_end = {}
            for ready in select.select([self._listener, *other_end], [], [], 0.02)[0]:
                if ready is self._listener:
                    near, far = ready.accept()[0], socket.create_connection(("127.0.0.1", self._to_port))
                    other_end |= {near: far, far: near}
                elif ready in other_end:
                    with contextlib.suppress(OSError):
                        if data := ready.recv(65536):
                            other_end[ready].sendall(data)
                            continue
                    for end in (other_end.pop(other_end[ready]), other_end.pop(ready)):
                        end.close()
        for end in (*other_end, *dead, self._listener):
            end.close()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done = True
        self._thread.join()
