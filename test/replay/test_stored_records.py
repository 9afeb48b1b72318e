from dataclasses import fields, is_dataclass

import pytest

from icarus_ros.replay.stored_records import KEYS

MADE_ANEW = {"Activity": {"_paths"}, "Planning": {"wanted"}}


@pytest.mark.parametrize("record", KEYS, ids=lambda record: record.__name__)
def test_every_field_of_a_stored_record_has_a_key(record):
    names = [field.name for field in fields(record)] if is_dataclass(record) else record._fields
    assert set(names) - set(KEYS[record]) == MADE_ANEW.get(record.__name__, set())
