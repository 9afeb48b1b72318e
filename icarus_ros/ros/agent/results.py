"""Reads an action's result, or a service's response, of any type: whether it succeeded, and why not."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from icarus_ros.actuation.outlet import Judge, ServersWord
from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.robot.bindings import Binding, Kind
from icarus_ros.robot.replies import Reply
from icarus_ros.ros.message_fields import fields_of_class

_EXPLAINING = re.compile("message|msg|error|reason|status")
_LONGEST_WORDS = 500


def make_judge(binding: Binding, result_type: Any) -> Judge:
    """The judge of a binding's results. Raises `InputError` if one of its tests cannot read them."""
    for test in binding.tests:
        test.check(fields_of_class(result_type, "the result"), "the result")
    if binding.kind is Kind.SERVICE:
        return partial(_judge_response, binding)
    return partial(_judge_result, binding, result_type())


def replying(judge: Judge, reply: Reply | None, start: Start) -> Judge:
    """The judge for one attempt. Only a success answers, since an abort may leave its result blank."""
    if reply is None:
        return judge

    def judge_and_reply(status: Status, result: Any, called_off: bool) -> ServersWord:
        word = judge(status, result, called_off)
        if word.status is not Status.SUCCEEDED:
            return word
        return word._replace(facts=reply.facts(start.arguments, result))

    return judge_and_reply


def result_words(result: Any) -> str:
    """A result's error codes and explanations, under the names that servers commonly give them."""
    return ", ".join(_explanations(result, prefix=""))


def _judge_response(
    binding: Binding, status: Status, response: Any, called_off: bool
) -> ServersWord:
    """A service has no status. With no test and no reply, a field called `success` decides."""
    if binding.succeeded:
        passes = binding.succeeded.passes(response)
    else:
        passes = binding.reply is not None or getattr(response, "success", True)
    return ServersWord(Status.SUCCEEDED if passes else Status.ABORTED, result_words(response))


def _judge_result(
    binding: Binding, blank: Any, status: Status, result: Any, called_off: bool
) -> ServersWord:
    """Only what a server has filled in can make a success of an abort, and nothing can of a cancel."""
    words = result_words(result)
    outage = binding.outage
    if outage and status is Status.ABORTED and not called_off and outage.passes(result):
        cause = f"the server aborted, and its result passes the test for an outage, {outage.test}"
        return ServersWord(Status.UNKNOWN, f"{words}; {cause}" if words else cause)
    test = binding.succeeded
    if test is None or status is Status.CANCELED:
        return ServersWord(status, words)
    if not test.passes(result):
        cause = f"its result fails the test {test.test}"
        return ServersWord(Status.ABORTED, f"{words}; {cause}" if words else cause)
    if called_off or test.passes(blank):
        return ServersWord(status, words)
    return ServersWord(Status.SUCCEEDED, words)


def _explanations(result: Any, prefix: str) -> Iterator[str]:
    for name in result.get_fields_and_field_types():
        value = getattr(result, name)
        path = prefix + name
        if not _EXPLAINING.search(path):
            continue
        if hasattr(value, "get_fields_and_field_types"):
            yield from _explanations(value, f"{path}.")
        elif isinstance(value, str) and value:
            yield value[:_LONGEST_WORDS]
        elif isinstance(value, int) and not isinstance(value, bool) and value != 0:
            yield f"{path} {value}"
