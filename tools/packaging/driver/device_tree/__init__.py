# SPDX-License-Identifier: MIT
"""What ane-overlay and ane-dt are made of."""
