"""Each measure, on languages whose value is known."""

from math import log2

import pytest

from hubbub import Act, Robot, information_bits, topographic_similarity
from hubbub.agents.asrl.language import Language, phrase_of, words_of
from hubbub.scenarios.asrl import measures
from hubbub.scenarios.asrl.dialect import Dialect, Tables
from hubbub.scenarios.asrl.lexicon import faults, lexicon
from hubbub.scenarios.asrl.tasks import all_tasks

BASIC = Language((4,), (4,), (4,))
PHRASES = Language((1, 1), (1, 1), (1, 1))


def dialect(signals, actions, language=BASIC):
    """A leader that acts right and says `signals[order]`, and a follower that does `actions[signal]`."""

    def rows(outputs):
        return [(cue, 0, -1, output) for cue, output in enumerate(outputs)]

    leader = Tables.from_answer({"says": rows(signals), "obeys": rows(range(len(signals)))})
    return Dialect(language, [leader, Tables.from_answer({"hears": rows(actions)})])


def talk(of):
    return measures.exchanges(of, all_tasks(of.language))


def replays(of):
    return of.replay(all_tasks(of.language))


@pytest.mark.parametrize(
    ("signals", "actions", "accuracy", "bits", "homonyms", "synonyms"),
    [
        ([1, 2, 3, 0], [3, 0, 1, 2], 1, 2, 0, 0),
        ([0, 0, 1, 1], [0, 2, 2, 2], 0.5, 1, 2, 2),
        ([0, 0, 0, 1], [1, 3], 0.5, 2 - 0.75 * log2(3), 1, 0),
        ([2, 2, 2, 2], [0, 0, 0, 0], 0.25, 0, 1, 3),
    ],
)
def test_measures_of_a_basic_language(signals, actions, accuracy, bits, homonyms, synonyms):
    known = dialect(signals, actions)
    assert measures.accuracy(known, all_tasks(BASIC)) == accuracy
    assert information_bits(talk(known)) == pytest.approx(bits)
    assert len(measures.homonyms(replays(known))) == homonyms
    assert measures.synonyms(known) == synonyms


def test_a_signal_that_means_two_things_in_two_contexts_is_no_homonym(run):
    metrics = run(concepts=4, sensors=[2]).metrics
    assert (metrics["homonyms"], metrics["signals_used"], metrics["information_bits"]) == (0, 2, 1)


def test_renaming_words_keeps_topographic_similarity_at_1():
    language = Language((2, 2), (2, 2), (2, 2))
    renamed = [phrase_of([[1, 0, -1][word] for word in words_of(n, (2, 2))], (2, 2)) for n in range(8)]
    assert topographic_similarity(talk(dialect(renamed, [], language))) == 1


def test_swapping_a_word_with_a_phrase_turns_topographic_similarity_negative():
    # The pairs of (a _), (_ b) and (a b) differ in 2, 1, 1 slots, and their signals in 1, 1, 2.
    assert topographic_similarity(talk(dialect([2, 1, 0], [], PHRASES))) == -0.5


def test_cross_play_is_the_share_of_signals_that_two_dialects_have_in_common():
    plain, swapped = dialect([0, 1, 2, 3], [0, 1, 2, 3]), dialect([1, 0, 2, 3], [1, 0, 2, 3])
    shifted = dialect([1, 2, 3, 0], [3, 0, 1, 2])
    assert [measures.cross_play(plain, other) for other in (plain, swapped, shifted)] == [1, 0.5, 0]


def test_the_lexicon_and_its_faults_spell_out_a_homonym():
    muddled = dialect([0, 0, 1], [1, 2], PHRASES)
    assert lexicon(muddled, all_tasks(PHRASES)).rows == [
        ["0 _", "0 _", "0 _", "_ 0", "no"],
        ["_ 0", "0 _", "_ 0", "_ 0", "yes"],
        ["0 0", "_ 0", "0 0", "0 0", "yes"],
    ]
    assert "Tasks 0 _ and _ 0 share signal 0 _." in faults(muddled, all_tasks(PHRASES))


@pytest.mark.parametrize(
    "noise",
    [{"sensors": [2], "context_mismatch": 0.5}, {"watch": "current", "watch_error": 1}],
    ids=["context", "sight"],
)
def test_a_followers_mistaken_readings_do_not_depend_on_the_other_followers(run, noise):
    def readings(robots):
        senses = []

        class Witness(Robot):
            def on_turn(self, turn):
                if self.id == 1:
                    senses.append(turn.senses)
                return Act()

        run(robot=Witness, robots=robots, concepts=4, max_iterations=30, test_rounds=0, **noise)
        return senses

    assert readings(2) == readings(4)
    assert len(set(readings(2))) > 1
