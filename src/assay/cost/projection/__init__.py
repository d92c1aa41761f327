"""Projects the requests that a client would make to its model, from calls that were made."""
