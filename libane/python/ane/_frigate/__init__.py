# SPDX-License-Identifier: MIT
"""ane-frigate: serves Frigate's ZMQ detector protocol. Documentation/frigate.md is its manual."""
