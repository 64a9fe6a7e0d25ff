"""The disk space that `install.sh` takes."""

import subprocess
from pathlib import Path

from benchmarks.scratch import scratch_home
from hook_plugin.home import Home


def main() -> None:
    with scratch_home():
        installer = Path(__file__).parent.parent / "install.sh"
        subprocess.run([installer, "--yes"], check=True, stdout=subprocess.DEVNULL)
        home = Home.locate()
        for folder in (home.venv, home.models):
            used = sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))
            print(f"{folder.name:<8} {used / 10**6:.0f} MB")


if __name__ == "__main__":
    main()
