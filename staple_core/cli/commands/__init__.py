"""One file per command, holding the function of its name: parse, call the API, print."""
