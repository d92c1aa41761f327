"""The tree that paths form, with the total of each branch."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from assay.cost.fields.field import ROW, Field, Fields, path_of
from assay.replies.paths import Steps


@dataclass
class Node:
    name: str
    """The last step of the path. A list and its rows are one node, such as `issues[]`."""
    path: str
    total: Field
    """With all that is below it."""
    used: bool = False
    """Whether a value here or below was seen used."""
    children: list["Node"] = field(default_factory=list)
    """The largest comes first."""

    @property
    def tokens(self) -> int:
        return self.total.tokens

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def tree_of(fields: Fields, used: Container[str] = ()) -> Node:
    """Returns the root, whose tokens are those of all the fields."""
    nodes: dict[Steps, Node] = {(): Node("", path_of(()), Field(()))}
    for path, one in fields.items():
        for depth in range(len(one.steps) + 1):
            steps = one.steps[:depth]
            if steps not in nodes:
                name = "[]" if steps[-1] == ROW else str(steps[-1])
                nodes[steps] = Node(name, path_of(steps), Field(steps))
                nodes[steps[:-1]].children.append(nodes[steps])
            nodes[steps].total.add(one)
            nodes[steps].used |= path in used
    for steps, node in nodes.items():
        while steps and len(node.children) == 1 and node.children[0].total.steps[-1] == ROW:
            node.name += "[]"
            node.children = node.children[0].children
        node.children.sort(key=lambda child: -child.tokens)
    return nodes[()]
