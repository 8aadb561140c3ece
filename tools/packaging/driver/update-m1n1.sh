# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# After `ane-dt apply`, update-m1n1's settings source this. It must never fail a kernel's update.

# shellcheck disable=SC2086 # update-m1n1 splits and expands it too.
if ane_dt_trees=$(/usr/bin/ane-dt trees -- ${DTBS-}) && [ -n "$ane_dt_trees" ]; then
    DTBS=$ane_dt_trees
else
    echo "ane-dt: using the stock device trees, without adding the Neural Engine" >&2
fi
