"""Words for the commands that gadak prints for people to paste."""

import os
import shlex
import subprocess


def quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)
