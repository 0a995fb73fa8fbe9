"""How soon input past each limit is refused, and how much memory the server spends on it.

Linux only: it reads and resets the server's peak memory through /proc.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import past_limits
import servers


def peak_mb(process: Path) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) / 1024


def main() -> None:
    settings = {"workers": 1, "max_upload_mb": past_limits.MAX_UPLOAD_MB}
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.local_service(folder, **settings) as service,
    ):
        ids, process = past_limits.prepare(service), Path(f"/proc/{service.server.pid}")
        print(f"{'Limit':<20}{'Status':>7}{'Seconds':>9}{'More MB':>9}")
        for name, (make, _) in past_limits.CASES.items():
            path, options = make(ids)
            (process / "clear_refs").write_text("5")
            before, seconds = peak_mb(process), []
            for _ in range(2):
                started = time.perf_counter()
                status = service.api.post(path, **options).status_code
                seconds.append(time.perf_counter() - started)
            print(f"{name:<20}{status:>7}{min(seconds):>9.3f}{peak_mb(process) - before:>9.0f}")


if __name__ == "__main__":
    main()
