# SPDX-License-Identifier: MIT
"""Unpacks one package of conda-forge, without what it depends on."""

import argparse
import asyncio
import importlib
import sys
from pathlib import Path


async def unpack(specification: str, directory: Path) -> None:
    # It is installed only for this, where the type checker does not see it.
    rattler = importlib.import_module("rattler")
    gateway = rattler.Gateway(cache_dir=directory / "index")
    found = await gateway.query(["conda-forge"], ["linux-64"], [specification], recursive=False)
    records = [record for records in found for record in records]
    if not records:
        sys.exit(f"conda-forge has no {specification}")
    await rattler.install(
        [max(records, key=lambda record: (record.version, record.build_number))],
        directory / "prefix",
        cache_dir=directory / "packages",
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specification")
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    asyncio.run(unpack(arguments.specification, arguments.directory))
