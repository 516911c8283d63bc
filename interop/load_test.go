package interop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestLoadSetsAsideTheTimesThatATopicWouldRefuseOrDelete(t *testing.T) {
	k := newKafka(t)
	now := time.Now().UTC()
	old, present, ahead := "2001-02-03 04:05:06", now.Format(time.DateTime), now.Add(2*time.Hour).Format(time.DateTime)
	file := filepath.Join(t.TempDir(), "times")
	must(t, os.WriteFile(file, []byte(strings.Join([]string{old, ahead, present}, "\n")), 0o600))
	load := func(topic string) *process {
		return start(t, binary, "load", "-c", k.config("loads", "tables: {t: {columns: at timestamp}}"), "--topic", k.prefix+topic, "--timestamp", "at", file)
	}

	load("created").wantExit(1, "times:2: ", "message.timestamp.after.max.ms", "retention.ms=-1")
	k.wantValues("created", old, present)
	k.create("brief", 1, "retention.ms=86400000")
	load("brief").wantExit(1, "times:1: ", "--expired allow")
	k.wantValues("brief", present)
}
