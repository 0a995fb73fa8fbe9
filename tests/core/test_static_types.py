"""A type checker sees the library's keywords, methods and results in a user's script."""

import sys

import write_types
from typed_script import check_script


def test_the_keywords_are_those_of_the_schemas():
    for path, source in write_types.sources().items():
        assert path.read_text("utf-8") == source, "Run `make types`."


def test_a_type_checker_passes_right_calls_and_names_each_mistake(tmp_path):
    check_script(sys.executable, tmp_path)
