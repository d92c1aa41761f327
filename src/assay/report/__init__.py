"""What is said to the reader, and its layout for a terminal, Markdown and a page."""
