"""The versions and fingerprints behind a cohort, for reports."""

import json
from contextlib import suppress
from pathlib import Path

from assay.receipts import store
from assay.receipts.format import Receipt


def of_trial(receipt: Receipt) -> dict[str, str]:
    origin = receipt.origin
    found = origin.versions | {"platform": origin.platform, "host": origin.host}
    found |= {"protocol revision": receipt.protocol} if receipt.protocol else {}
    found |= {
        f"requested {key}": str(it)
        for key, it in receipt.requested.items()
        if it and key != "prompt"
    }
    found |= {"resource method": receipt.resources.cpu_seconds.method} if receipt.resources else {}
    return found


def of_runtimes(cohort: Path) -> dict[str, str]:
    found = {}
    with suppress(OSError, ValueError, LookupError):  # `assay verify` names a damaged file
        recorded = json.loads((cohort / store.PARTS).read_bytes())
        found["driver"] = recorded["driver"]
        for arm, runtime in recorded["runtimes"].items():
            found[f"runtime of {arm}"] = runtime["fingerprint"]
            found |= {f"commit of {arm}": runtime["commit"]} if runtime["commit"] else {}
            found |= {
                f"{name} for {arm}": it["version"] for name, it in runtime["programs"].items()
            }
    return found
