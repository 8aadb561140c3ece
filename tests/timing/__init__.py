# SPDX-License-Identifier: MIT
"""Checks the cost model against times that others have measured on silicon."""
