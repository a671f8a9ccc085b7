"""`linkscope record`: run a build and keep its links."""
