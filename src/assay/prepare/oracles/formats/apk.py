"""An Android package's identity, and the classes that match a text with their onCreate methods."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from pathlib import Path

from assay.base.schema import Json, Schema
from assay.prepare.oracles.formats.android_resources import (
    Element,
    Reference,
    ResourceTable,
    read_xml,
)
from assay.prepare.oracles.formats.archive import Archive, open_archive
from assay.prepare.oracles.formats.byte_view import ByteView
from assay.prepare.oracles.formats.dex import Dex

MAX_EXPANDED = 8 * 2**30  # Mostly assets, which are never inflated.
MAX_MEMBER_BYTES = 128 * 2**20
MAX_MANIFEST_BYTES = 8 * 2**20
MAX_DEX_FILES = 256
MAX_MATCH_CHARACTERS = 64 * 2**20
MAX_REFERENCE_DEPTH = 20

# Attributes, by their ids in android.R.attr.
NAME = 0x01010003
ENABLED = 0x0101000E
VERSION_CODE = 0x0101021B
VERSION_NAME = 0x0101021C
MIN_SDK = 0x0101020C
TARGET_SDK = 0x01010270
LAUNCHER = {"android.intent.action.MAIN", "android.intent.category.LAUNCHER"}


class Parameters(Schema):
    class_contains: str | None = None
    """Text to find in class descriptors, such as `app/MainActivity`. Letter case counts."""


def read(path: Path, parameters: Parameters) -> Json:
    """Returns the facts of the APK at `path`. With no text to find, no class matches."""
    with open_archive(path, MAX_EXPANDED) as archive:
        package = _Package(archive)
        return package.identity() | package.classes(parameters.class_contains)


class _Package:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._members = {member.filename: member for member in archive.members}
        self._copies = Counter(member.filename for member in archive.members)

    def identity(self) -> Json:
        file = self._open("AndroidManifest.xml", MAX_MANIFEST_BYTES)
        manifest = next(iter(read_xml(file).children_named("manifest")), Element(""))
        package = manifest.attributes.get("package")
        if not isinstance(package, str):
            file.refuse("there is no manifest element that names a package")
        sdk = next(iter(manifest.children_named("uses-sdk")), Element(""))
        version_name = self._value(manifest, VERSION_NAME)
        return {
            "package": package,
            "version_name": None if version_name is None else str(version_name),
            "version_code": self._value(manifest, VERSION_CODE),
            "min_sdk": self._value(sdk, MIN_SDK),
            "target_sdk": self._value(sdk, TARGET_SDK),
            "launchable_activity": next(self._launchable(manifest, package), None),
        }

    def classes(self, text: str | None) -> Json:
        names = list(self._dex_names())
        total = 0
        size = 0
        matches: list[Json] = []
        for name in names:
            dex = Dex(self._open(name))
            for descriptor, members in dex.classes():
                total += 1
                if text is not None and text in descriptor:
                    methods = list(dex.methods(members, "onCreate"))
                    matches.append({"descriptor": descriptor, "dex": name, "on_create": methods})
                    # Each entry will repeat its class's descriptor.
                    size += len(str(matches[-1])) + len(descriptor) * len(methods)
                    if size > MAX_MATCH_CHARACTERS:
                        limit = MAX_MATCH_CHARACTERS >> 20
                        self._archive.refuse(f"the matches pass the limit of {limit} MiB")
        matches.sort(key=lambda match: match["descriptor"])
        return {
            "dex_files": len(names),
            "class_count": total,
            "match_count": len(matches),
            "matches": matches,
            "on_create_entries": [
                {"class_descriptor": match["descriptor"], "overload_index": index, **method}
                for match in matches
                for index, method in enumerate(match["on_create"])
            ],
        }

    def _open(self, name: str, limit: int = MAX_MEMBER_BYTES) -> ByteView:
        if self._copies[name] != 1:
            self._archive.refuse(f"an APK needs one {name}, and this has {self._copies[name]}")
        data = self._archive.read(self._members[name], limit)
        return ByteView.of(f"{self._archive.name}: {name}", data)

    def _dex_names(self) -> Iterator[str]:
        """Yields the DEX files as Android loads them: in numeric order, up to the first gap."""
        for number in count(1):
            name = f"classes{number if number > 1 else ''}.dex"
            if name not in self._members:
                return
            if number > MAX_DEX_FILES:
                self._archive.refuse(f"it passes the limit of {MAX_DEX_FILES} DEX files")
            yield name

    @cached_property
    def _resources(self) -> ResourceTable:
        return ResourceTable(self._open("resources.arsc"))

    def _value(self, element: Element, attribute: int) -> str | int | None:
        value = element.attributes.get(attribute)
        for _ in range(MAX_REFERENCE_DEPTH):
            if not isinstance(value, Reference):
                return value
            value = self._resources.get(value)
        return self._archive.refuse(
            f"resources refer to each other past {MAX_REFERENCE_DEPTH} deep"
        )

    def _launchable(self, manifest: Element, package: str) -> Iterator[str]:
        for application in manifest.children_named("application"):
            for activity in application.children_named("activity", "activity-alias"):
                if _has_launcher_filter(activity) and self._value(activity, ENABLED) != 0:
                    name = str(self._value(activity, NAME))
                    yield name if name.find(".") > 0 else f"{package}.{name.removeprefix('.')}"


def _has_launcher_filter(activity: Element) -> bool:
    return any(
        LAUNCHER.issubset(child.attributes.get(NAME) for child in intent_filter.children)
        for intent_filter in activity.children_named("intent-filter")
    )
