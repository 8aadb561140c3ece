# SPDX-License-Identifier: MIT
"""What every later version has to keep: the binary interfaces, and stored programs."""
