# SPDX-License-Identifier: MIT
"""Results that others measured on M1 and M1 Max machines, which the mock must reproduce."""
