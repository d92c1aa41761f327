"""A profile as one page that needs no network."""

from assay.base.words import plural
from assay.cost.profile.figures import ClippedReplies, Cut, Profile, ToolProfile
from assay.report.icicle import chart_of, parts_of
from assay.report.render import render

MAX_PARTS = 5000
MAX_ROWS = 200  # of a table


def profile_html(profile: Profile) -> str:
    has_servers = len({tool.server for tool in profile.tools}) > 1

    def name_of(row: ToolProfile | ClippedReplies | Cut) -> str:
        return f"{row.server}/{row.tool}" if has_servers else row.tool

    whole = parts_of([{name_of(tool): tool.tree for tool in profile.tools}])
    # A tool's fields are seen only in the transcripts that call it.
    seen_in = {name_of(tool): plural(tool.transcripts, "transcript") for tool in profile.tools}
    whole.seen_in = plural(profile.transcripts, "transcript")
    for part in whole.children:
        part.seen_in = seen_in[part.name]
    return render(
        "profile.html",
        scripts=["icicle.js"],
        profile=profile,
        chart=chart_of(whole, ["Replies"], MAX_PARTS) if whole.children else None,
        calls={name_of(tool): tool.calls for tool in profile.tools},
        name_of=name_of,
        max_rows=MAX_ROWS,
    )
