//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// A publicLog is a line of public-data.jsonl. The data belongs to its publishers, so
// it stays outside the repository.
type publicLog struct {
	Name, Mode, DDL, Input string
	Table                  json.RawMessage
}

func publicLogs() (logs []publicLog, err error) {
	dir := cmp.Or(os.Getenv("STREAMSERDE_SHARED"), filepath.Join("..", "shared"))
	file, err := os.ReadFile(filepath.Join(dir, "conformance", "public-data.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		log.Printf("The pattern/ parts are left out: %v; set STREAMSERDE_SHARED to the folder that holds conformance/", err)
		return nil, nil
	}
	for line := range bytes.Lines(file) {
		var l publicLog
		if err := json.Unmarshal(line, &l); err != nil {
			return nil, fmt.Errorf("public-data.jsonl: %w", err)
		}
		if strings.HasPrefix(l.Name, "loghub-") || l.Name == "aws-alb-access-log" {
			logs = append(logs, l)
		}
	}
	return logs, err
}

// onPublicLog repeats the log's lines up to a fifth of a workload's length, as regexp is slow on them.
func (r *harness) onPublicLog(l publicLog) ([]candidate, error) {
	path, config, mode := r.path("log.hql"), l.DDL, serde.Strict
	if l.DDL == "" {
		path, config = r.path("log.yaml"), fmt.Sprintf("tables: {log: %s}", l.Table)
	}
	if l.Mode == "hive" {
		mode = serde.Hive
	}
	if err := os.WriteFile(path, []byte(config), 0o644); err != nil {
		return nil, err
	}
	j, err := newJob(decode, path, "", mode)
	if err != nil {
		return nil, err
	}
	text := []byte(strings.TrimSuffix(l.Input, "\n") + "\n")
	return r.onText(j, bytes.Repeat(text, 1+r.records/5/lineCount(text)), ours, plainGo)
}
