import json
import struct

import pytest

import lightfield as lf
from lightfield.lytro import Container, container, spans, write_container
from tests import cameras


def test_written_bytes_follow_the_format(tmp_path):
    write_container(tmp_path / "a.lfp", {}, [])

    data = (tmp_path / "a.lfp").read_bytes()

    assert len(data) == 16 + 112
    assert data[32:77] == b"sha1-bf21a9e8fbc5a3846fb05b4fa0859e0917b2202f"
    assert data == cameras.container({}, [])


@pytest.mark.parametrize("named", [True, False])
def test_empty_sections_are_passed_with_or_without_a_name(tmp_path, named):
    data = cameras.container({"a": 1}, [b""], table_last=True)
    path = cameras.write(tmp_path, {"a.lfp": data if named else data[:32] + data[112:]})

    assert Container.open(path).table == {"a": 1}


def test_references_ignore_case(tmp_path):
    table = {"xRef": cameras.sha1(b"abc").upper()}
    opened = Container.open(cameras.write(tmp_path, {"a.lfp": cameras.container(table, [b"abc"])}))

    assert opened.section(opened.table, "xRef", "x").read() == b"abc"


def test_a_huge_declared_section_is_refused_unread(tmp_path):
    data = cameras.container({}, [])
    path = cameras.write(tmp_path, {"a.lfp": data[:24] + struct.pack(">Q", 1 << 62) + data[32:]})

    with pytest.raises(lf.InputError, match="cut short in section 1"):
        Container.open(path)


def test_section_count_is_limited(tmp_path):
    data = cameras.container({}, [])
    path = cameras.write(tmp_path, {"a.lfp": data + data[16:] * container.MAX_SECTIONS})

    with pytest.raises(lf.InputError, match="more sections than the limit"):
        Container.open(path)


def test_json_size_is_limited(tmp_path):
    data = cameras.container({"a": " " * spans.MAX_JSON_BYTES}, [])

    with pytest.raises(lf.InputError, match="JSON; the limit is"):
        Container.open(cameras.write(tmp_path, {"a.lfp": data}))


@pytest.mark.parametrize("text", ["[" * 100_000, json.dumps([1]), "{", ""])
def test_bad_json_is_named(tmp_path, text):
    with pytest.raises(lf.InputError, match=r"a\.TXT.*JSON"):
        spans.Span.of(cameras.write(tmp_path, {"a.TXT": text.encode()})).json()
