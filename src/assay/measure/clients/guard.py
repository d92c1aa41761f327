"""The hook that an agent CLI runs before one of its own tools. It lets only one kind of call by.

Its arguments are the name of the tool that reads files, and the pattern of saved results' paths.
"""

import json
import os
import re
import sys

REFUSAL = "Refused. You may only use the MCP server's tools, and read results saved to a file."


def is_saved_result(path: str, pattern: str) -> bool:
    """A link could lead anywhere, so only a file's real path counts."""
    if not re.fullmatch(pattern, path):
        return False
    return os.path.isfile(path) and os.path.realpath(path) == path


if __name__ == "__main__":
    reader, pattern = sys.argv[1:]
    call = json.load(sys.stdin)
    if call["tool_name"] != reader or not is_saved_result(call["tool_input"]["file_path"], pattern):
        print(json.dumps({"decision": "block", "reason": REFUSAL}))
