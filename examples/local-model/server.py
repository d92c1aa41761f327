"""A stock list with one tool. With `--brief`, a reply holds the count and little else."""

import json
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

STOCK = {"kettle": 37, "lamp": 112}
DETAILS = {
    "warehouse": "North depot",
    "aisle": "C",
    "supplier": "Harbour Household Goods",
    "packaging": "single cardboard box",
    "status": "active",
    "note": "Counted at the last inventory. Keep dry, and do not stack.",
}

server = MCPServer("shop")


# No output schema and a short description: the model reads about 20 tokens a second.
@server.tool(structured_output=False)
def get_stock(product: str) -> str:
    """Get the stock of a product."""
    if product not in STOCK:
        raise ToolError(f"Choose from: {', '.join(STOCK)}.")
    record = {"product": product, "stock": STOCK[product]}
    return json.dumps(record if "--brief" in sys.argv else record | DETAILS)


if __name__ == "__main__":
    server.run()
