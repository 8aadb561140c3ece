# SPDX-License-Identifier: MIT
from .command import main

main()
