package load

import (
	"errors"
	"io/fs"
	"testing"
)

// Linux answers EINVAL for the folders of /proc, as it does for those of some network mounts.
func TestAFolderThatCannotBeSyncedIsNoFailure(t *testing.T) {
	must(t, syncFolderOf("/proc/checkpoint"))
	if err := syncFolderOf(t.TempDir() + "/missing/checkpoint"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing folder, got %v", err)
	}
}
