"""Of a topic that is subscribed to twice, what is kept is what was sent."""

import random

from icarus_ros.ros.agent.echoes import Echoes


def kept(copies, echoes=None):
    echoes = echoes or Echoes()
    return [data for data, reliable in copies if not echoes.is_echo(data, reliable)]


def test_each_message_is_kept_once_whichever_copy_comes_first_even_if_it_repeats_the_last():
    rng = random.Random(0)
    sent = rng.choices([b"open", b"shut"], k=200)
    copies = [(data, reliable) for data in sent for reliable in rng.sample([True, False], 2)]
    assert kept(copies) == sent


def test_the_last_message_has_the_last_word_however_the_copies_are_mixed_or_lost():
    rng = random.Random(0)
    for _ in range(2000):
        sent = rng.choices([b"open", b"shut", b"ajar"], k=rng.randint(1, 6))
        queues = [
            [(data, True) for data in sent],
            [(data, False) for data in sent if rng.random() < 0.7],
        ]
        copies = []
        while any(queues):
            copies.append(rng.choice([queue for queue in queues if queue]).pop(0))
        assert kept(copies)[-1] == sent[-1], copies


def test_what_one_publisher_latched_does_not_hide_the_same_from_another():
    echoes = Echoes()
    assert kept([(b"open", True), (b"shut", True)], echoes) == [b"open", b"shut"]
    echoes.stop_awaiting()
    assert kept([(b"open", False), (b"open", False)], echoes) == [b"open", b"open"]
