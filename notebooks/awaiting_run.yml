# The notebooks whose code has been rewritten since their published run. Their pages say so, and
# `aelib check` passes over them. Publish each again and delete its line: a release lists none.
