package llvm

// IsInstruction lets tests see which operations are printed as calls.
var IsInstruction = isInstruction
