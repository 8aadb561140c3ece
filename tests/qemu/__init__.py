# SPDX-License-Identifier: MIT
"""The module, tested in an emulated machine."""
