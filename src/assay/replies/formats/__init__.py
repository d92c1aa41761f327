"""One reader for each format. Each gives None unless the text is clearly in its format."""
