# SPDX-License-Identifier: MIT
"""Measurements. Nothing here passes or fails."""
