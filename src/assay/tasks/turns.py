"""Sorts a client's messages, in the order of its file, into tasks and responses."""

from dataclasses import dataclass, field

from assay.tasks.task import ModelResponse, Task


@dataclass
class Turns:
    tasks: list[Task] = field(default_factory=list)
    # These three wait for the next response.
    prompt: str | None = None
    told: list[str] = field(default_factory=list)
    starts_anew: bool = False

    def task(self) -> Task:
        """Returns the task at hand, which is a new one if a prompt is waiting."""
        if self.prompt is not None or not self.tasks:
            self.tasks.append(Task(self.prompt or ""))
            self.prompt = None
        return self.tasks[-1]

    def respond(self, model: str | None) -> ModelResponse:
        """Adds an empty response to the task at hand."""
        told = "\n".join(filter(None, self.told))
        response = ModelResponse(model, told=told, starts_anew=self.starts_anew)
        self.task().responses.append(response)
        self.told = []
        self.starts_anew = False
        return response

    def without(self, repeats: list[ModelResponse]) -> list[Task]:
        """Returns the tasks without these responses, and without those left with none."""
        left_out = set(map(id, repeats))
        for task in self.tasks:
            task.responses = [each for each in task.responses if id(each) not in left_out]
        return [task for task in self.tasks if task.responses]


def string(value: object) -> str:
    """Returns a value that must be text, so that a record with another type counts as broken."""
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value


def text_in(content: object) -> str:
    """Returns the text of a message, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    texts = []
    for part in parts:
        match part:
            case {"thought": True}:
                pass
            case str(text) | {"text": str(text)}:
                texts.append(text)
    return "\n".join(texts)
