# SPDX-License-Identifier: MIT
"""Whole networks: how they are obtained, and their tests."""
