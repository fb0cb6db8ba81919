package registry

// builtIn returns the drivers that need no import, best first.
func builtIn() []driver { return nil }
