"""A task as the requests that a client makes to its model, which is what a provider bills."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelRequest:
    """The size of one request. Text is counted with o200k, and images by the vendor's formula."""

    input_tokens: int
    """All that the request puts before the model."""
    resent_tokens: int
    """The part of that which the prompt cache holds from the request before."""
    new_image_tokens: int = 0
    """The part of the rest that is images, and so is in the vendor's own tokens already."""
    output_tokens: int = 0
    """The model's response: its tool calls, or its last message."""
    calls: int = 0
    """How many tool calls that response makes, a search for tools included."""
