# SPDX-License-Identifier: MIT
"""Boots the emulated machine and talks to it."""
