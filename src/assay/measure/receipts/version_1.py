"""Works out what the first release, whose receipts have version 1, did not record."""

import os
from collections.abc import Iterable
from pathlib import Path

from assay.base.secrets import MASK, REFERENCE, Place
from assay.measure.receipts.format import Receipt
from assay.measure.receipts.masking import place_of
from assay.measure.receipts.store import load_payload
from assay.spec.config import Agent, Server
from assay.spec.variables import KEY_NAME


def masked_in(
    servers: Iterable[Server], agent: Agent | None, folder: Path, receipt: Receipt
) -> dict[Place, list[str]]:
    """It says neither where nor what, so this looks for masks and names each suspect."""
    recorded = [(place_of(each), load_payload(folder, each)) for each in receipt.payloads()]
    recorded += [("state", file.path.encode()) for file in receipt.state]
    if receipt.ending and receipt.ending.text:
        recorded.append(("final_message", receipt.ending.text.encode()))
    suspects = [name for server in servers for name in server.possible_secrets()]
    if agent:
        suspects.append(agent.key_variable)
    return {place: suspects for place, data in recorded if data and MASK.search(data)}


def first_release_variables(server: Server) -> dict[str, str | None]:
    """Returns the variables that its fingerprints held, by which its cohorts are found."""
    texts = [value for name, value in server.env.items() if not KEY_NAME.search(name)]
    names = REFERENCE.findall(" ".join([*texts, *server.args, server.url or ""]))
    return {name: os.environ.get(name) for name in names if not KEY_NAME.search(name)}
