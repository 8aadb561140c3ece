# SPDX-License-Identifier: MIT
"""The limits of Documentation/limits.md, met through the commands."""
