# SPDX-License-Identifier: MIT
"""Compares our compiler with Apple's, on the graphs of Apple's programs."""
