# SPDX-License-Identifier: MIT
"""Usage: download_file.py MODEL FILE FOLDER. This runs in the `export` environment."""

import os
import shutil
import sys

from huggingface_hub import hf_hub_download

model, file, folder = sys.argv[1:]
try:
    shutil.copy(hf_hub_download(model, file), folder)
except OSError as error:
    print(error, file=sys.stderr)
    sys.exit(os.EX_UNAVAILABLE)
