"""`linkscope record`: run a build and keep its links."""

RECORD_FOLDER = ".linkscope"  # made in the folder where `record` runs
