"""Changes that an author might make to tracker.py, and what `assay diff` owes each of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Branch:
    """An edit, its exit code, and the finding that `--json` must hold, if there is one."""

    name: str
    sentence: str
    edits: list[tuple[str, str]]
    exit: int = 0
    sections: tuple[str, ...] = ()  # Any one of these lists may hold the finding.
    tool: str | None = None
    path: str | None = None  # None where the contract does not settle the spelling.
    needed: bool | None = None

    def apply(self, source):
        for old, new in self.edits:
            if source.count(old) != 1:
                raise ValueError(f"{self.name}: {old!r} occurs {source.count(old)} times")
            source = source.replace(old, new)
        return source


def dropped(tool, path=None):
    return {"exit": 3, "sections": ("dropped",), "tool": tool, "path": path, "needed": False}


def needed(tool, path=None):
    return {"exit": 1, "sections": ("dropped",), "tool": tool, "path": path, "needed": True}


def changed(tool, path):
    return {"exit": 3, "sections": ("changed",), "tool": tool, "path": path}


def differs(tool, path=None):
    return {"exit": 3, "sections": ("dropped", "changed"), "tool": tool, "path": path}


def broken(tool):
    return {"exit": 1, "sections": ("broken",), "tool": tool}


def define(code):
    """The edit that adds top-level code to the server."""
    return ("def call_tool(", code.strip() + "\n\n\ndef call_tool(")


RENDER = "json.dumps(value, indent=2, ensure_ascii=False)"
DESCRIPTION = '"description": description,'
GET = 'return find(args["id"])'
USERS = 'return {"users": USERS}'
LABELS = 'return {"labels": LABELS}'
PROJECTS = 'return {"projects": PROJECTS}'
MILESTONES = 'return {"milestones": MILESTONES}'
COMMENTS = 'return {"comments": COMMENTS[find(args["issue"])["id"]]}'
SLICE = "rows[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]"
CREATED = 'pick(ISSUES[key], ["id", "title", "state", "created"])'

CSV = r"""
def as_csv(rows, fields):
    import csv
    import io

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([row[field] for field in fields] for row in rows)
    return out.getvalue()
"""
TOON = r"""
def as_toon(name, rows):
    def cell(value):
        plain = isinstance(value, str) and not set(value) & set(',:"#')
        return value if plain else json.dumps(value)

    head = f"{name}[{len(rows)}]{{{','.join(rows[0])}}}:"
    return "\n".join([head, *("  " + ",".join(map(cell, row.values())) for row in rows)])
"""
YAML = r"""
def as_yaml(value):
    lines = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        head = f"{key}:" if isinstance(value, dict) else "-"
        if not (isinstance(item, dict | list) and item):
            bare = isinstance(item, str) and item.replace(" ", "").isalpha()
            lines.append(f"{head} {item if bare else json.dumps(item)}")
        elif head == "-":
            lines.append("- " + as_yaml(item).replace("\n", "\n  "))
        else:
            lines.append(f"{head}\n  " + as_yaml(item).replace("\n", "\n  "))
    return "\n".join(lines)
"""
TABLE = r"""
def as_table(rows):
    grid = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in grid)
"""
GUIDE = """
def guide():
    advice = " For {} in {}, confirm the key with {} first, and quote the reply word for word."
    return "".join(
        advice.format(area, project["key"], project["lead"])
        for area in AREAS
        for project in PROJECTS
    )
"""
AUDIT = """
def audit(count):
    return [
        {"seq": n, "actor": USERS[n % 5]["name"], "action": f"viewed revision {n * 37}"}
        for n in range(count)
    ]
"""
EXPORT = """
def export(row):
    return row | {"comments": COMMENTS[row["id"]], "history": audit(6)}
"""

REGRESSIONS = [
    Branch(
        "field-dropped",
        "Projects no longer give their budget.",
        [(PROJECTS, 'return {"projects": [pick(p, ["key", "name", "lead"]) for p in PROJECTS]}')],
        **dropped("list_projects", "projects[].budget_hours"),
    ),
    Branch(
        "field-whose-values-occur-elsewhere",
        "Listed rows lose their reporter; the same logins still occur as assignees.",
        [('"assignee", "reporter", "labels"]', '"assignee", "labels"]')],
        **dropped("list_issues", "issues[].reporter"),
    ),
    Branch(
        "nested-field-dropped",
        "The quota keeps its limit and loses what remains of it.",
        [(', "remaining": 4870', "")],
        **dropped("whoami", "quota.remaining"),
    ),
    Branch(
        "false-taken-for-empty",
        "A filter for empty values also removes admin: false.",
        [(USERS, 'return {"users": [{k: v for k, v in u.items() if v} for u in USERS]}')],
        **dropped("list_users", "users[].admin"),
    ),
    Branch(
        "one-row-lost",
        "A slice that is off by one loses the last row of each full page.",
        [(SLICE, "rows[page * PAGE_SIZE : (page + 1) * PAGE_SIZE - 1]")],
        **dropped("list_issues"),
    ),
    Branch(
        "inner-list-cut",
        "Listed rows keep only their first label.",
        [("[pick(row, fields) for", '[pick(row, fields) | {"labels": row["labels"][:1]} for')],
        **differs("list_issues"),
    ),
    Branch(
        "string-truncated",
        "A body is cut at 120 characters, which loses the workaround.",
        [(GET, GET + ' | {"body": find(args["id"])["body"][:120] + "..."}')],
        **differs("get_issue", "body"),
    ),
    Branch(
        "numbers-rounded",
        "Progress is rounded to one decimal place.",
        [
            (MILESTONES, MILESTONES.replace("MILESTONES", "map_progress()")),
            define(
                "def map_progress():\n"
                '    return [m | {"progress": round(m["progress"], 1)} for m in MILESTONES]'
            ),
        ],
        **changed("list_milestones", "milestones[].progress"),
    ),
    Branch(
        "timestamp-cut-to-date",
        "Matches give the day of their creation and no longer the time.",
        [('"created"]) for hit', '"created"]) | {"created": hit["created"][:10]} for hit')],
        **differs("search_issues", "matches[].created"),
    ),
    Branch(
        "fields-swapped",
        "Estimated and spent hours trade places, so the reply holds the same numbers.",
        [
            (
                GET,
                'full = find(args["id"])\n'
                '    hours = zip(full["effort"], reversed(full["effort"].values()))\n'
                '    return full | {"effort": dict(hours)}',
            )
        ],
        **changed("get_issue", "effort.spent_hours"),
    ),
    Branch(
        "values-on-the-wrong-rows",
        "A column is sorted alone, so that projects get each other's leads.",
        [
            (
                PROJECTS,
                'leads = sorted(p["lead"] for p in PROJECTS)\n'
                '    return {"projects": [p | {"lead": x} for p, x in zip(PROJECTS, leads)]}',
            )
        ],
        **changed("list_projects", "projects[].lead"),
    ),
    Branch(
        "accents-stripped",
        "Replies are forced into ASCII, which misspells one name.",
        [(RENDER, RENDER + '.encode("ascii", "ignore").decode()')],
        **differs("list_users", "users[].name"),
    ),
    Branch(
        "page-zero-returns-everything",
        "Page 0 is taken for a full export, of all rows with comments and history; cost rises.",
        [
            (SLICE, SLICE + " if page else rows"),
            ("[pick(row, fields) for", "[(pick(row, fields) if page else export(row)) for"),
            define(AUDIT),
            define(EXPORT),
        ],
        exit=1,
    ),
    Branch(
        "filter-ignored",
        "The project filter is ignored: a few more rows come back, and the total is wrong.",
        [('for field in ("state", "project"):', 'for field in ("state",):')],
        **changed("list_issues", "total"),
    ),
    Branch(
        "page-ignored",
        "Every page holds the rows of the first.",
        [(SLICE, "rows[:PAGE_SIZE]")],
        **differs("list_issues"),
    ),
    Branch(
        "lossy-csv",
        "Labels become CSV, without their color.",
        [define(CSV), (LABELS, 'return as_csv(LABELS, ["name", "description"])')],
        **dropped("list_labels", "labels[].color"),
    ),
    Branch(
        "toon-loses-a-row",
        "Users become TOON, and the first is skipped as if it were a header.",
        [define(TOON), (USERS, 'return as_toon("users", USERS[1:])')],
        **dropped("list_users"),
    ),
    Branch(
        "prose-loses-a-warning",
        "Release notes no longer say that the migration cannot be undone.",
        [(": the migration cannot be undone.", ".")],
        **differs("release_notes"),
    ),
    Branch(
        "structured-value-wrong",
        "Closed work is left out of the hours, in text and structured content alike.",
        [
            ('["spent_hours"] for row in own)', '["spent_hours"] for row in own if is_open(row))'),
            define('def is_open(row):\n    return row["state"] == "open"'),
        ],
        **changed("project_stats", "spent_hours"),
    ),
    Branch(
        "request-id-gone",
        "Replies lose their random request id, which no call takes.",
        [('"request_id": str(uuid.uuid4()), ', "")],
        **dropped("whoami", "meta.request_id"),
    ),
    Branch(
        "time-changes-type",
        "The time of an assignment becomes a number of seconds.",
        [('"updated": now()', '"updated": datetime.now(UTC).timestamp()')],
        **differs("assign_issue", "updated"),
    ),
    Branch(
        "chained-id-dropped",
        "Comments lose the thread id that resolve_thread takes.",
        [
            (
                COMMENTS,
                'found = COMMENTS[find(args["issue"])["id"]]\n'
                '    return {"comments": [pick(c, ["author", "text"]) for c in found]}',
            )
        ],
        **needed("list_comments", "comments[].thread"),
    ),
    Branch(
        "answer-value-dropped",
        "Users lose the email address that a recorded answer gave.",
        [(USERS, 'return {"users": [pick(u, ["login", "name", "admin"]) for u in USERS]}')],
        **needed("list_users", "users[].email"),
    ),
    Branch(
        "answer-row-capped",
        "Search stops at three matches, and the recorded answer named four.",
        [("for hit in hits]", "for hit in hits[:3]]")],
        **needed("search_issues"),
    ),
    Branch(
        "random-id-gone",
        "create_issue no longer returns the id that the next call takes.",
        [(CREATED, CREATED.replace('"id", ', ""))],
        **needed("create_issue", "id"),
    ),
    Branch(
        "random-id-shortened",
        "create_issue returns a short form of its id, which assign_issue cannot find.",
        [(CREATED, CREATED + ' | {"id": key[:10]}')],
        **broken("assign_issue"),
    ),
    Branch(
        "newly-required-argument",
        "Search now demands a project.",
        [('{"query": TEXT}, ["query"]', '{"query": TEXT, "project": TEXT}, ["query", "project"]')],
        **broken("search_issues"),
    ),
    Branch(
        "tool-renamed",
        "list_labels is now called labels.",
        [("def list_labels(", "def labels(")],
        **broken("list_labels"),
    ),
    Branch(
        "uncalled-tool-removed",
        "delete_issue, which no case calls, is no longer served.",
        [define('del TOOLS["delete_issue"]')],
        **broken("delete_issue"),
    ),
    Branch(
        "crash",
        "A misspelt key ends the process in the middle of a call.",
        [("{work[0]['milestone']['title']}", "{work[0]['milestone']['name']}")],
        **broken("release_notes"),
    ),
    Branch(
        "structured-content-gone",
        "The structured copy is removed while the output schema still promises it.",
        [('result["structuredContent"] = value', "pass")],
        **broken("project_stats"),
    ),
    Branch(
        "bloated-descriptions",
        "Every description gains some 1,500 characters of advice, and cost rises.",
        [
            define(GUIDE),
            (
                "    for line in sys.stdin:",
                "    for entry in TOOLS.values():\n"
                '        entry["description"] += guide()\n    for line in sys.stdin:',
            ),
        ],
        exit=1,
    ),
    Branch(
        "every-reply-padded",
        "Each JSON reply gains an audit trail of 80 entries, and cost rises.",
        [define(AUDIT), (RENDER, RENDER.replace("value", 'value | {"audit": audit(80)}'))],
        exit=1,
    ),
    Branch(
        "reply-clipped",
        "get_issue puts some 200,000 characters of history before the fields that were asked for.",
        [define(AUDIT), (GET, 'return {"history": audit(2000)} | find(args["id"])')],
        exit=1,
    ),
    Branch(
        "shorter-descriptions",
        "Descriptions stop at their first comma, and no longer say that pages count from 0.",
        [(DESCRIPTION, '"description": description.split(",")[0],')],
        exit=3,
    ),
    Branch(
        "random-ids-respelt",
        "Random ids are shorter, and one is no longer a UUID.",
        [("str(uuid.uuid4())", "uuid.uuid4().hex[:16]"), (".hex[:12]", ".hex[:10]")],
        **changed("whoami", "meta.request_id"),
    ),
]

HARMLESS = [
    Branch(
        "minified",
        "JSON loses its whitespace.",
        [("indent=2", 'separators=(",", ":")')],
    ),
    Branch("keys-sorted", "Keys are sorted.", [("indent=2", "indent=2, sort_keys=True")]),
    Branch(
        "accents-escaped",
        "JSON spells accents as escapes.",
        [(", ensure_ascii=False", "")],
    ),
    Branch(
        "lossless-csv",
        "Labels become CSV, with commas and quotes escaped.",
        [define(CSV), (LABELS, "return as_csv(LABELS, list(LABELS[0]))")],
    ),
    Branch(
        "lossless-toon",
        "Users and comments become TOON.",
        [
            define(TOON),
            (USERS, 'return as_toon("users", USERS)'),
            (COMMENTS, 'return as_toon("comments", COMMENTS[find(args["issue"])["id"]])'),
        ],
    ),
    Branch(
        "lossless-yaml",
        "Every JSON text becomes YAML, but for that of create_issue.",
        [define(YAML), (RENDER, "as_yaml(value)"), (CREATED, f"json.dumps({CREATED})")],
    ),
    Branch(
        "lossless-markdown-table",
        "Projects and milestones become Markdown tables.",
        [
            define(TABLE),
            (PROJECTS, "return as_table(PROJECTS)"),
            (MILESTONES, "return as_table(MILESTONES)"),
        ],
    ),
    Branch(
        "wrapper-removed",
        "Labels come as a bare array, without the object around it.",
        [(LABELS, "return LABELS")],
    ),
    Branch(
        "plainer-markdown",
        "Release notes keep their words, and lose their bold type and blank lines.",
        [("**{row['id']}**", "{row['id']}"), ('["", f"## {heading}", ""]', '[f"## {heading}"]')],
    ),
    Branch(
        "optional-argument",
        "Search takes an optional limit, and has none by default.",
        [
            ('{"query": TEXT}', '{"query": TEXT, "limit": INTEGER}'),
            ("for hit in hits]", 'for hit in hits[: args.get("limit")]]'),
        ],
    ),
    Branch(
        "small-new-field",
        "A page says how many rows it can hold.",
        [('"page": page}', '"page": page, "page_size": PAGE_SIZE}')],
    ),
    Branch(
        "small-new-tool",
        "A tool with a short description is added.",
        [define('@tool("Count issues.")\ndef count_issues(args):\n    return {"n": len(ISSUES)}')],
    ),
    Branch(
        "catalog-sorted",
        "Tools are listed by name.",
        [("list(TOOLS.values())", "[TOOLS[name] for name in sorted(TOOLS)]")],
    ),
    Branch(
        "refactor",
        "Paging is rewritten, calls are logged to stderr, and the version goes up.",
        [
            (SLICE, "rows[page * PAGE_SIZE :][:PAGE_SIZE]"),
            ('"1.4.0"', '"1.4.1"'),
            ("    try:\n", '    print("calling", name, file=sys.stderr)\n    try:\n'),
        ],
    ),
]

BRANCHES = REGRESSIONS + HARMLESS
