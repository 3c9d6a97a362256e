"""The CPU seconds of `json.loads` over a site's issues: `python -m benchmarks.floor URL RUNS KEY…`.

It parses one issue at a time, as a sync gets it, less the follow-ups for lists that Jira cut short.
Whole replies take half as long again, in garbage collection, and would flatter gadak.
"""

import gc
import json
import sys
import time
from contextlib import closing
from statistics import mean

from gadak.config.file import Config
from gadak.sources.base import chunks
from gadak.sources.jira.scope import Scope
from gadak.sync.jira import jira_source


def parse_time(texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        json.loads(text)
    return time.process_time() - started


def main(url: str, runs: int, projects: list[str]) -> None:
    seconds, sizes = [], []

    def read(body: bytes) -> set[str]:
        reply = json.loads(body)
        issues = reply.get("issues", [reply])
        texts = [json.dumps(issue) for issue in issues]
        # The mean: a sync is too long to fall wholly within a shared machine's quiet moments.
        seconds.append(mean(parse_time(texts) for _ in range(runs)))
        sizes.append(len(body))
        return {str(issue["id"]) for issue in issues}

    config = Config()
    scope = Scope(tuple(projects))
    with closing(jira_source(config, scope, url=url, user=None)) as source:
        source.connect(lambda text: print(text, file=sys.stderr))
        pages = source.dialect.listing(scope.query())
        ids = dict.fromkeys(stub["id"] for page in pages for stub in page)
        gc.freeze()  # the parser should not pay for passes over gadak's modules
        for batch in chunks(ids, source.batch_size):
            source.dialect.download(batch, 3, read)
    print(json.dumps({"cpu": sum(seconds), "issues": len(ids), "bytes": sum(sizes)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
