"""An array robot that takes whatever noise makes of its senses and messages."""

import numpy as np

import hubbub


class Roamers(hubbub.ArrayRobot):
    body_width = 0

    def on_turns(self, turns):
        heard = np.bincount(turns.heard.row, np.isfinite(turns.heard.body), len(turns.rows))
        sensed = sum(np.nan_to_num(each).reshape(len(heard), -1)[:, 0] for each in turns.senses.values())
        self.log("heard", heard)
        return hubbub.Acts(do=self.random(2), say=(heard + sensed).astype(float), speaks=self.random() < 0.7)
