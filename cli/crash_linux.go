package cli

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// abortOnCrash makes a panic or a fatal error of the runtime end the program with SIGABRT.
// Go would exit with 2, which a supervisor takes for a mistake in the config, and so
// would not start it again.
func abortOnCrash() {
	// A core dump would hold records and secrets. Lowering RLIMIT_CORE is not enough,
	// since the kernel ignores that where it pipes dumps to a program.
	if os.Getenv("GOTRACEBACK") == "crash" || unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) == nil {
		debug.SetTraceback("crash")
	}
}
