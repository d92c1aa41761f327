"""Tells Assay's files from a server's, when a workspace lies among the server's sources.

Names are relative to the workspace. Both may have a `cache/`, `logs/`, `results/` or `studies/`.
"""

import re
from collections.abc import Callable, Collection
from enum import Enum, auto
from pathlib import PurePath

import yaml

from assay.base.paths import GENERATED
from assay.spec.config import Config

SETTINGS = ("config.yaml", "corpus.json")
SHARED = (*GENERATED, *SETTINGS, "studies", ".schemas")
CODE_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".rs"}
# Where Assay writes. What is missing here is reported as unclear, which a test would notice.
WRITTEN = re.compile(
    r"""(
        \.snakemake | \.schemas
      | cache/(artifacts|jobs|programs|releases|runtimes|progress\.txt|run\.lock|run\.pickle)
      | logs/(compare_cohort|fetch_artifact|find_facts|finish_cohort|freeze_runtime|grade_cohort)
      | logs/(compare_suites|copy_results|find_study_facts|finish_lone_cohort|grade_study)
      | logs/(install_client|pick_part|run_block|run_lone_block|start_server|write_report)
      | receipts/[^/]+/(spending\.jsonl[^/]*|([^/]+/){3}[0-9a-f]{16})
      | results/(artifacts|blocks|clients|cohorts|facts|grades|kept|runtimes|studies|verdicts)
      | results/(assay\.xml|report\.(html|key|md)|summary\.json|trials\.csv|verdicts\.txt)
      | (cache|receipts|results)/\.draft-\w+
    )(/|$)""",
    re.VERBOSE,
)
STUDY_KEY = re.compile(r'^(question|arms|extends):|"arms"\s*:', re.MULTILINE)


class Owner(Enum):
    SERVER = auto()
    ASSAY = auto()
    UNCLEAR = auto()  # left out, with a warning


def owners(
    names: Collection[str], read: Callable[[str], str], tracked: Collection[str] = ()
) -> dict[str, Owner]:
    """Returns the owner of each file. `read` gives a file's text, and `tracked` are in git."""
    shared = [name for name in names if _top(name) in SHARED]
    packages = {top for top in SHARED if f"{top}/__init__.py" in shared}
    found = dict.fromkeys(names, Owner.SERVER)
    for name in shared:
        is_code = PurePath(name).suffix in CODE_SUFFIXES
        if name in SETTINGS:
            found[name] = Owner.ASSAY
        elif WRITTEN.match(name):
            found[name] = Owner.UNCLEAR if is_code and name in tracked else Owner.ASSAY
        elif _top(name) in GENERATED and not (is_code or name in tracked or _top(name) in packages):
            found[name] = Owner.UNCLEAR
    in_studies = [name for name in shared if _top(name) == "studies"]
    return found | _owners_in_studies(in_studies, read, is_package="studies" in packages)


def _owners_in_studies(
    names: list[str], read: Callable[[str], str], is_package: bool
) -> dict[str, Owner]:
    """The studies are Assay's, and so is what they name, such as oracles and tables of cases."""
    documents = {name: read(name) for name in names if name.endswith((".yaml", ".yml", ".json"))}
    studies = {name for name, text in documents.items() if STUDY_KEY.search(text)}
    if not studies:
        return {}
    words = {word for name in studies for word in re.findall(r"[\w./-]+", documents[name])}
    named = {PurePath(word).name for word in words} - {"studies"}
    found = {}
    for name in names:
        if name in studies or name.endswith(".md") or not named.isdisjoint(PurePath(name).parts):
            found[name] = Owner.ASSAY
        elif not is_package:
            found[name] = Owner.UNCLEAR
    return found


def are_assays_settings(name: str, text: str) -> bool:
    """Tells by its keys whose file this is. A revision may predate the workspace."""
    try:
        settings = yaml.safe_load(text)
    except yaml.YAMLError:
        return False
    if not isinstance(settings, dict):
        return False
    if name == "corpus.json":
        return settings.keys() <= {"$schema", "artifacts"}
    return settings.keys() <= Config.model_fields.keys()


def _top(name: str) -> str:
    return name.partition("/")[0]
