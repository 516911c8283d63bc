package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A patch adds a line to a file, after an anchor.
type patch struct{ file, anchor, line string }

var (
	// earlyCommit commits all that was polled, with the output unacknowledged and outside
	// any transaction. Both modes come to the anchor right after converting a poll.
	earlyCommit = patch{
		file:   "consumer/fetcherrors.go",
		anchor: "func (c *Consumer) handleFetchErrors(fetches kgo.Fetches) {\n",
		line:   "\t_ = c.client.CommitUncommittedOffsets(c.pollCtx)\n",
	}
	// skipRecoveryCheck finds no hidden batch at risk. Otherwise a build that commits early would stop before it lost a file's rows.
	skipRecoveryCheck = patch{
		file:   "consumer/recovery.go",
		anchor: "func (r *recoveryState) atRisk(first, end int64, isServed bool) error {\n",
		line:   "\tend = first\n",
	}
	// earlyPublish shows a batch's files as soon as they are sealed, before their commit.
	earlyPublish = patch{
		file:   "sink/directory/committer.go",
		anchor: "\ttoken.Batch, token.Pipelines = c.batch, append(token.Pipelines, s.cfg.Pipeline)\n",
		line:   "\t_ = s.publish(c.batch)\n",
	}
	// sharedKey leaves a redriven row's key in the buffer that the next dead letter's key overwrites.
	sharedKey = patch{
		file:   "internal/redrive/classify.go",
		anchor: "s.messages = append(s.messages, m.Clone())",
		line:   "; s.messages[len(s.messages)-1].Key = m.Key",
	}
)

// Build compiles the streamserde of a repository into dir, and returns its path.
func Build(repository, dir string) (string, error) {
	return build(repository, filepath.Join(dir, "streamserde"))
}

// BuildEarlyCommit is like [Build], for a streamserde that commits too early. The checker must fail it.
func BuildEarlyCommit(repository, dir string) (string, error) {
	return buildPatched(repository, dir, "early-commit", earlyCommit, skipRecoveryCheck)
}

// BuildEarlyPublish is like [Build], for a streamserde that renames files too early. The checker must fail it.
func BuildEarlyPublish(repository, dir string) (string, error) {
	return buildPatched(repository, dir, "early-publish", earlyPublish)
}

// BuildSharedKey is like [Build], for a streamserde whose redrive overwrites keys. The checker must fail it.
func BuildSharedKey(repository, dir string) (string, error) {
	return buildPatched(repository, dir, "shared-key", sharedKey)
}

func buildPatched(repository, dir, name string, patches ...patch) (string, error) {
	replaced := map[string]string{}
	for _, p := range patches {
		original, err := filepath.Abs(filepath.Join(repository, p.file))
		if err != nil {
			return "", err
		}
		source, err := os.ReadFile(original)
		if err != nil {
			return "", err
		}
		if n := strings.Count(string(source), p.anchor); n != 1 {
			return "", fmt.Errorf("the %s patch no longer applies: %s has %q %d times, not once; mend its anchor", name, p.file, p.anchor, n)
		}
		replaced[original] = filepath.Join(dir, filepath.Base(p.file))
		if err := os.WriteFile(replaced[original], []byte(strings.Replace(string(source), p.anchor, p.anchor+p.line, 1)), 0o644); err != nil {
			return "", err
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(overlay, replacements, 0o644); err != nil {
		return "", err
	}
	return build(repository, filepath.Join(dir, "streamserde-"+name), "-overlay", overlay)
}

func build(repository, binary string, flags ...string) (string, error) {
	args := append([]string{"-C", repository, "build", "-buildvcs=false", "-ldflags=-w", "-o", binary}, flags...)
	if out, err := exec.Command("go", append(args, "./cmd/streamserde")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", filepath.Base(binary), err, out)
	}
	return binary, nil
}
