# SPDX-License-Identifier: MIT
import subprocess
import sys

from support.paths import ROOT


def test_register_page_is_current(tmp_path):
    page = tmp_path / "registers.md"
    subprocess.run([sys.executable, ROOT / "kernel/registers/generate.py", page], check=True)
    committed = (ROOT / "Documentation/registers.md").read_text()
    assert committed == page.read_text(), "run: ninja -C build register-page"
