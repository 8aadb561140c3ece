# SPDX-License-Identifier: MIT
"""libFuzzer targets for the parsers, and their seeds."""
