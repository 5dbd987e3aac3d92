"""Print the memory over 50 PDF reports from one worker, then compare concurrent and serial renders."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

import protocolkit

EXAMPLE = Path(__file__).parents[2] / "protocols/examples/diagnostic-accuracy"
RENDER_COUNT = 50
THREAD_COUNT = 6


def read_memory_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def render_report(worker, index):
    """Return the files of a report whose text depends on `index`, so that no cache can serve it."""
    text = (EXAMPLE / "protocol.yaml").read_text("utf-8") + f"\nseed: {index}\n"
    results = protocolkit.loads(text).run(pd.read_csv(EXAMPLE / "data.csv", dtype=str, keep_default_na=False))
    return results.render_bytes(layout=protocolkit.Layout(pdf_worker=worker))


def main():
    expected = []
    with protocolkit.PdfWorker() as worker:
        for index in range(1, RENDER_COUNT + 1):
            files = render_report(worker, index)
            if index <= THREAD_COUNT:
                expected.append(files)
            caller, child = map(read_memory_megabytes, ("self", worker._process.pid))
            print(f"render {index}: caller {caller:.0f} MB, worker {child:.0f} MB", flush=True)
        with ThreadPoolExecutor(THREAD_COUNT) as executor:
            actual = list(executor.map(render_report, [worker] * THREAD_COUNT, range(1, THREAD_COUNT + 1)))
    print(f"{THREAD_COUNT} concurrent renders equal the serial ones: {actual == expected}")


if __name__ == "__main__":
    main()
