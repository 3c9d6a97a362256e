import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.support import generated
from tests.support.mirror import gadak


def test_the_page_is_up_to_date():
    assert generated.CLI.read_text("utf-8") == generated.cli_page(), "run `make examples`"


def test_the_page_has_every_option_that_help_shows():
    sections = generated.cli_page().split("\n## `")[1:]
    for (name, _), section in zip(generated.commands(), sections, strict=True):
        shown = gadak(*name.split()[1:], "--help").out
        flags = set(re.findall(r"^  (?:-\w+, )?(--[\w-]+)", shown, re.MULTILINE))
        assert {flag for flag in flags if flag not in section} == {"--help"}, name


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_installs_and_works_in_bash(tmp_path):
    script = """
        gadak --install-completion >&2 && source ~/.bashrc
        tab() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _gadak_completion gadak; }
        tab gadak sch; echo "${COMPREPLY[@]}"
        tab gadak sql --as; echo "${COMPREPLY[@]}"
    """
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    env = {"HOME": str(tmp_path), "PATH": path}
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["schema", "--as-of"], done.stderr
