"""A TCP proxy on loopback that keeps breaking its connections."""

import selectors
import socket
import threading
from contextlib import suppress
from random import Random


class CuttingProxy(threading.Thread):
    """Cuts each connection, in mid-frame, after a random number of bytes, some even in the handshake."""

    def __init__(self, address, most_bytes, seed):
        super().__init__(daemon=True)
        self.target = "127.0.0.1", int(address.rpartition(":")[2])
        self.most_bytes, self.rng, self.cuts, self.is_open = most_bytes, Random(seed), 0, True
        self.door = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.door.getsockname()[1]}"
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.door, selectors.EVENT_READ)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.is_open = False
        self.join()
        for key in list(self.selector.get_map().values()):
            key.fileobj.close()
        self.selector.close()

    def run(self):
        while self.is_open:
            for key, _ in self.selector.select(0.05)[:1]:
                if key.fileobj is self.door:
                    self.admit()
                else:
                    self.relay(key.fileobj, *key.data)

    def admit(self):
        near, _ = self.door.accept()
        try:
            far = socket.create_connection(self.target)
        except OSError:
            near.close()
            return
        allowance = [self.rng.randrange(self.most_bytes)]
        for source, sink in (near, far), (far, near):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.selector.register(source, selectors.EVENT_READ, (sink, allowance))

    def relay(self, source, sink, allowance):
        with suppress(OSError):
            data = source.recv(65536)
            sink.sendall(data[: allowance[0]])
            allowance[0] -= len(data)
            if data and allowance[0] > 0:
                return
        self.cuts += allowance[0] <= 0
        for end in source, sink:
            self.selector.unregister(end)
            end.close()
