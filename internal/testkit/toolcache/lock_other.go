//go:build !unix

package toolcache

import "os"

func lock(*os.File) error { return nil }
