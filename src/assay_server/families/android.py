"""Android packages, as androguard reads them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from io import BytesIO
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pydantic import Field
from typing_extensions import TypedDict

from assay_server.artifacts import read_artifact
from assay_server.errors import ToolError
from assay_server.evidence import Evidence, Json, Provider, Store
from assay_server.tool import Arguments, Tool

PACKAGE, CLASSES, METHODS = (
    "inspect_android_package",
    "list_android_classes",
    "list_android_methods",
)
MAX_MEMBER_BYTES = 64 * 2**20
MAX_CODE_BYTES = 256 * 2**20
ANDROID = "{http://schemas.android.com/apk/res/android}"
LAUNCHER = {"android.intent.action.MAIN", "android.intent.category.LAUNCHER"}
# From the lowest bit up, as dexdump spells them. androguard gives two flags one name.
ACCESS = (
    "PUBLIC PRIVATE PROTECTED STATIC FINAL SYNCHRONIZED BRIDGE VARARGS NATIVE ? ABSTRACT STRICT "
    "SYNTHETIC ? ? ? CONSTRUCTOR DECLARED_SYNCHRONIZED"
)
LIMITATIONS = [
    "This is static analysis: the package was not installed or executed.",
    "Signatures were not verified. Split packages and code loaded at run time were not read.",
]

Result = TypeVar("Result", bound=Json)


class Package(TypedDict):
    package: str
    version_name: str | None
    version_code: int | str | None
    min_sdk: int | str | None
    target_sdk: int | str | None
    launchable_activity: str | None
    dex_files: int


class Class(TypedDict):
    descriptor: str
    dex: str


class Classes(TypedDict):
    class_count: int
    classes: list[Class]


class Method(TypedDict):
    class_descriptor: str
    name: str
    overload_index: int
    descriptor: str
    access: str


class Methods(TypedDict):
    methods: list[Method]


class Inspect(Arguments):
    path: str = Field(description="A local .apk file.")


class ListClasses(Inspect):
    class_contains: str = Field(
        default="",
        description=(
            "Only classes whose descriptor, such as Lcom/example/Main;, holds this text. Letter "
            "case counts. By default all classes, often thousands."
        ),
    )


class ListMethods(Inspect):
    classes: list[str] = Field(description=f"Whole descriptors, from {CLASSES}.")
    name: str | None = Field(default=None, description="Only methods of exactly this name.")


def _inspect(arguments: Inspect, store: Store) -> Evidence[Package]:
    binary = read_artifact(arguments.path)
    with _opened(binary) as archive:
        result = _package(archive)
    return _retain(store, PACKAGE, binary, arguments, result)


def _list_classes(arguments: ListClasses, store: Store) -> Evidence[Classes]:
    binary = read_artifact(arguments.path)
    code = _code(binary)
    found = [it for it, _ in code if arguments.class_contains in it["descriptor"]]
    return _retain(store, CLASSES, binary, arguments, Classes(class_count=len(code), classes=found))


def _list_methods(arguments: ListMethods, store: Store) -> Evidence[Methods]:
    binary = read_artifact(arguments.path)
    code, wanted = _code(binary), set(arguments.classes)
    for missing in sorted(wanted - {it["descriptor"] for it, _ in code}):
        raise ToolError("unknown_class", f"The package defines no {missing!r}. Use {CLASSES}.")
    found = [
        method
        for it, methods in code
        if it["descriptor"] in wanted
        for method in methods
        if arguments.name in (None, method["name"])
    ]
    return _retain(store, METHODS, binary, arguments, Methods(methods=found))


def _retain(
    store: Store, operation: str, binary: bytes, arguments: Inspect, result: Result
) -> Evidence[Result]:
    return store.retain(
        operation=operation,
        artifact=binary,
        parameters=arguments.model_dump(exclude={"path"}),
        provider=Provider(name="androguard", version=version("androguard")),
        result=result,
        limitations=LIMITATIONS,
    )


@contextmanager
def _opened(binary: bytes) -> Iterator[ZipFile]:
    """Guards the use of androguard, which can raise anything on a damaged file."""
    try:
        import androguard
        from loguru import logger
    except ImportError:
        raise ToolError(
            "provider_missing",
            "androguard is not installed. Install the server as assay-server[android].",
        ) from None
    logger.disable(androguard.__name__)  # It logs every item that it reads.
    try:
        # androguard's own ZIP reader inflates without a bound.
        with ZipFile(BytesIO(binary)) as archive:
            archive.getinfo("AndroidManifest.xml")
            yield archive
    except ToolError:
        raise
    except Exception:
        raise ToolError(
            "invalid_format", "androguard cannot read the file: it is no whole APK."
        ) from None


def _member(archive: ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ToolError("invalid_format", f"{name} is neither stored nor deflated.")
    if member.file_size > MAX_MEMBER_BYTES:
        raise ToolError("artifact_too_large", f"{name} passes {MAX_MEMBER_BYTES >> 20} MiB.")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _dex_names(archive: ZipFile) -> list[str]:
    """Those that Android loads: in numeric order, up to the first gap."""
    present, name = set(archive.namelist()), "classes.dex"
    names = []
    while name in present:
        names.append(name)
        name = f"classes{len(names) + 1}.dex"
    return names


def _package(archive: ZipFile) -> Package:
    from androguard.core.axml import ARSCParser, ARSCResTableConfig, AXMLPrinter

    def text(element: Any, attribute: str) -> str | None:
        value: str | None = None if element is None else element.get(ANDROID + attribute)
        if value and value.startswith("@"):
            resources = ARSCParser(_member(archive, "resources.arsc"))
            default = ARSCResTableConfig.default_config()
            found = resources.get_resolved_res_configs(resources.parse_id(value)[0], default)
            return str(found[0][1]) if found else None
        return value

    def number(element: Any, attribute: str) -> int | str | None:
        """A preview's SDK level is a code name."""
        value = text(element, attribute)
        return int(value, 0) if value and value[0].isdigit() else value

    manifest = AXMLPrinter(_member(archive, "AndroidManifest.xml")).get_xml_obj()
    package, sdk = manifest.attrib["package"], manifest.find("uses-sdk")
    launchable = (
        text(intent.getparent(), "name") or ""
        for intent in manifest.xpath("application/*[self::activity or self::activity-alias]/*")
        if {it.get(ANDROID + "name") for it in intent} >= LAUNCHER
        and text(intent.getparent(), "enabled") != "false"
    )
    activity = next(launchable, None)
    if activity and activity.find(".") <= 0:
        activity = f"{package}.{activity.removeprefix('.')}"
    return Package(
        package=package,
        version_name=text(manifest, "versionName"),
        version_code=number(manifest, "versionCode"),
        min_sdk=number(sdk, "minSdkVersion"),
        target_sdk=number(sdk, "targetSdkVersion"),
        launchable_activity=activity,
        dex_files=len(_dex_names(archive)),
    )


@lru_cache(maxsize=1)  # Parsing takes seconds, and one question needs it more than once.
def _code(binary: bytes) -> list[tuple[Class, list[Method]]]:
    with _opened(binary) as archive:
        from androguard.core.dex import DEX

        names = _dex_names(archive)
        if sum(archive.getinfo(name).file_size for name in names) > MAX_CODE_BYTES:
            raise ToolError("artifact_too_large", f"Its code passes {MAX_CODE_BYTES >> 20} MiB.")
        code = [
            (Class(descriptor=str(it.get_name()), dex=name), list(_methods(it)))
            for name in names
            for it in DEX(_member(archive, name)).get_classes()
        ]
    return sorted(code, key=lambda entry: entry[0]["descriptor"])


def _methods(definition: Any) -> Iterator[Method]:
    earlier: Counter[str] = Counter()
    for method in definition.get_methods():
        name, flags = str(method.get_name()), method.get_access_flags()
        yield Method(
            class_descriptor=str(definition.get_name()),
            name=name,
            overload_index=earlier[name],
            descriptor=method.get_descriptor().replace(" ", ""),
            access=" ".join(word for bit, word in enumerate(ACCESS.split()) if flags >> bit & 1),
        )
        earlier[name] += 1


TOOLS: list[Tool[Any]] = [
    Tool(
        name=PACKAGE,
        description=(
            "Read an APK's package name, version, SDK levels and launchable activity from its "
            "manifest. Nothing is installed or executed."
        ),
        arguments=Inspect,
        reply=Evidence[Package],
        run=_inspect,
    ),
    Tool(
        name=CLASSES,
        description="List the classes that an APK's DEX files define, in descriptor order.",
        arguments=ListClasses,
        reply=Evidence[Classes],
        run=_list_classes,
    ),
    Tool(
        name=METHODS,
        description=(
            "List the methods that some classes of an APK declare, with signatures and access "
            "flags. overload_index counts, from 0, a class's methods of one name."
        ),
        arguments=ListMethods,
        reply=Evidence[Methods],
        run=_list_methods,
    ),
]
