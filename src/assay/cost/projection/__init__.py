"""Projects the requests that a client would make to its model, from calls that were made."""

from assay.cost.projection.conversation import Projection, project, would_clip
from assay.cost.projection.task import Task, Turn, task_of

__all__ = ["Projection", "Task", "Turn", "project", "task_of", "would_clip"]
