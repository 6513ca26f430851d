"""One file at a time: read it as people save it, edit it in place, replace it atomically."""
