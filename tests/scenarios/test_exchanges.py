"""The measures from behaviour, each on a language whose value is known."""

from itertools import product
from math import log2
from random import Random

import numpy as np
import pytest
from pytest import approx

from hubbub import Exchange, influence, information_bits, topographic_similarity


def talk(say, do, meanings=4, rounds=50):
    rng = Random(0)
    said = [(meaning, say(meaning, rng)) for meaning in [*range(meanings)] * rounds]
    return [Exchange(meaning, message, {1: do(message, rng)}) for meaning, message in said]


def blurred(word, rng):
    return [rng.gauss(place == word, 0.1) for place in range(4)]


def loudest(vector, _):
    return int(np.argmax(vector))


@pytest.mark.parametrize(
    ("say", "do", "bits", "swayed"),
    [
        (lambda meaning, _: meaning, lambda signal, _: signal, 2, 1),
        (lambda meaning, _: {"word": "abcd"[meaning]}, lambda signal, _: signal, 2, 1),
        (lambda meaning, _: meaning or None, lambda signal, _: signal, 2, 1),
        (lambda meaning, _: meaning // 2, lambda signal, _: signal, 1, 1),
        (lambda meaning, _: meaning, lambda signal, _: signal // 2, 2, 2 / 3),
        (lambda meaning, _: meaning, lambda *_: 0, 2, 0),
        (lambda *_: 7, lambda signal, _: signal, 0, 0),
        (blurred, loudest, 2, 1),
        (lambda meaning, rng: np.array(blurred(meaning, rng)) * 1e-9, loudest, 2, 1),
    ],
    ids=[
        "fluent",
        "text",
        "silence",
        "homonyms",
        "half deaf",
        "deaf",
        "one word",
        "vectors",
        "faint vectors",
    ],
)
def test_a_fixed_code_has_its_exact_values(say, do, bits, swayed):
    exchanges = talk(say, do)
    assert (information_bits(exchanges), influence(exchanges)) == approx((bits, swayed))


@pytest.mark.parametrize(
    ("say", "do"),
    [
        (lambda _, rng: rng.randrange(4), lambda signal, _: signal),
        (lambda _, rng: blurred(rng.randrange(4), rng), loudest),
    ],
)
def test_babble_carries_nothing_and_yet_sways_a_listener_who_obeys_it(say, do):
    exchanges = talk(say, do)
    assert (information_bits(exchanges), influence(exchanges)) == approx((0, 1), abs=0.06)


def test_a_listener_who_acts_at_random_is_not_swayed():
    assert influence(talk(lambda meaning, _: meaning, lambda _, rng: rng.randrange(4))) < 0.03


@pytest.mark.parametrize("signals", [50, 10**9])
def test_a_small_sample_of_a_large_random_language_shows_no_information(signals):
    exchanges = talk(lambda _, rng: rng.randrange(signals), lambda *_: 0, meanings=50, rounds=10)
    assert information_bits(exchanges) < 0.1


def test_a_channel_that_flips_a_tenth_of_its_bits_carries_what_shannon_says():
    exchanges = talk(lambda bit, rng: bit ^ (rng.random() < 0.1), lambda *_: 0, meanings=2, rounds=3000)
    assert information_bits(exchanges) == approx(1 + 0.1 * log2(0.1) + 0.9 * log2(0.9), abs=0.03)


def test_what_the_situation_gives_away_is_neither_information_nor_influence():
    exchanges = [Exchange(place, place, {1: place}, situation=place) for place in [0, 1] * 5]
    assert (information_bits(exchanges), influence(exchanges)) == (0, 0)


@pytest.mark.parametrize(
    "spell",
    [lambda a, b: (b + 5, a), lambda a, b: "xyz"[a] + "pqr"[b], lambda a, b: [*np.eye(3)[a], *np.eye(3)[b]]],
    ids=["numbers", "letters", "vectors"],
)
def test_a_word_for_each_part_of_a_meaning_has_a_topographic_similarity_of_1(spell):
    assert topographic_similarity(Exchange(pair, spell(*pair)) for pair in product(range(3), repeat=2)) == 1


def test_phrases_that_are_dealt_out_at_random_have_next_to_none():
    phrases = list(product(range(5), repeat=3))
    assert abs(topographic_similarity(map(Exchange, phrases, Random(0).sample(phrases, 125)))) < 0.05


def test_no_talk_has_no_measure():
    assert (information_bits([]), influence([]), topographic_similarity([])) == (0, 0, None)
