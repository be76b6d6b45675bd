"""The radio: who can hear whom, who may send when, and what happens to a frame on its way."""
