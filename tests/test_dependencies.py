"""The versions of libraries that an install may pick. `make lowest` runs the lowest of them."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_every_library_has_a_lower_bound():
    assert [name for name, allowed in ALLOWED.items() if allowed.contains("0.0.1")] == []


@pytest.mark.parametrize(
    ("name", "version"),
    [("truststore", "0.10.4"), ("brotli", "1.1.0"), ("httpx", "1.0"), ("holidays", "0.70")],
)
def test_a_version_with_a_known_fault_is_not_allowed(name, version):
    assert not ALLOWED[name].contains(version)
