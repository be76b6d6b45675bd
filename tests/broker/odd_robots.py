import msgpack

from hubbub import Act, Robot


class Sayer(Robot):
    """Robot 1 says the extension type that its brief names, or a 7 inside that many dicts."""

    def on_turn(self, turn):
        extensions = {"empty": msgpack.ExtType(1, b""), "full": msgpack.ExtType(1, b"x")}
        body = (extensions | {"time": msgpack.Timestamp(1)}).get(self.brief["body"], 7)
        for _ in range(self.brief["body"] if body == 7 else 0):
            body = {0: body}
        return Act(say=[body] if self.id else [])
