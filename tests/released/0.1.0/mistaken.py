from hubbub import Act, Robot


class Mistaken(Robot):
    def on_turn(self, turn):
        return Act(say=[b"\xff", {1: 2.5}]) if turn.time_s < 2 else None
