"""`fetch`: the rules for every request to the web, and the text of a page."""
